import { createHash } from "node:crypto";
import type { AdmissionError } from "../admission/index.ts";
import { canonicalJson, stringifyJson } from "../json/index.ts";
import type { Json, JsonObject } from "../json/value.ts";
import type { MatchResources, Operation } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";

/**
 * `tightening` may refuse what was admitted, and is neither shown to nor shown not to. `review` changes behaviour
 * without refusing anything.
 */
export type Severity = "breaking" | "tightening" | "review" | "safe";

/** A request that the old API admits and the new one refuses. */
export interface Witness {
  operation: Operation;
  subResource?: "status";
  object?: JsonObject;
  oldObject?: JsonObject;
  /** The labels of the object's namespace, when they matter. */
  namespaceLabels?: Record<string, string>;
  errors: Pick<AdmissionError, "field" | "message">[];
}

/** Where in a schema to look for a witness, and how to know one. */
export interface ValueProbe {
  /** The old node. */
  schema: Schema;
  /** Whether this one change refuses a value of that node. */
  refuses(value: Json, old?: Json): boolean;
  /** Only an update can be refused. */
  isTransition?: boolean;
  /** Another schema whose bounds and values are worth trying. */
  other?: Schema;
  expressions?: string[];
  /** Fields of the node that matter. */
  fields?: string[];
}

export interface PolicyProbe {
  policy: string;
  matches: MatchResources[];
  expressions: string[];
  /** What the refusal must say, when that is known. */
  message?: string;
}

export interface Change {
  severity: Severity;
  /** The name of the CRD, policy or binding. */
  subject: string;
  version?: string;
  /** A field of the schema; `*` is a list's items or a map's values. */
  path?: string[];
  code: string;
  message: string;
  /** What sets this change apart from a later one that has the same words. */
  detail?: unknown;
  probe?: ValueProbe | PolicyProbe;
}

/** A change before it is placed in a definition. */
export type Finding = Omit<Change, "subject" | "version" | "path">;

export const finding = (
  severity: Severity,
  code: string,
  message: string,
  more?: Pick<Change, "detail" | "probe">,
): Finding => ({
  severity,
  code,
  message,
  ...more,
});

/** A value within a sentence. */
export function shown(value: unknown): string {
  if (value === "") return '""';
  const text = typeof value === "string" ? `\`${value.replace(/\s*\n\s*/g, " ").trim()}\`` : stringifyJson(value);
  return text.length > 240 ? `${text.slice(0, 238)}…${typeof value === "string" ? "`" : ""}` : text;
}

export const fieldName = (path: readonly string[]): string => path.join(".").replace(/(^|\.)\*/g, "[*]");

/** Two lists joined by a key: the old items in order, each with its new one, then the new items. */
export function pairs<T>(
  before: readonly T[],
  after: readonly T[],
  key: (item: T) => string | undefined,
): [T | undefined, T | undefined][] {
  const [olds, news] = [
    new Map(before.map((item) => [key(item), item])),
    new Map(after.map((item) => [key(item), item])),
  ];
  return [...new Set([...olds.keys(), ...news.keys()])].map((name) => [olds.get(name), news.get(name)]);
}

export const differs = (a: unknown, b: unknown): boolean =>
  a !== b && canonicalJson(a ?? null) !== canonicalJson(b ?? null);

export const digest = (value: unknown): string => createHash("sha256").update(canonicalJson(value)).digest("hex");
