import type { JsonObject, JsonPath } from "../json/value.ts";
import type { ScaleSubresource } from "../kubernetes/definitions.ts";
import type { FieldError } from "../schema/field-error.ts";
import type { UnknownField } from "../schema/go-decode.ts";
import type { Metadata } from "../schema/metadata.ts";
import type { AdmissionError, Resource } from "./types.ts";

/** An object after decoding. */
export type Decoded = JsonObject & { metadata: Metadata };

export interface Write {
  object: Decoded;
  /** The object as the request holds it. */
  given?: JsonObject | null;
  /** Absent on a create. */
  old: Decoded | undefined;
  isStatus: boolean;
  warnings: Set<string>;
  /** The places of those warnings that have one. */
  placed: AdmissionError[];
}

/** The steps of the path that differ between custom and built-in kinds. */
export interface Kind {
  readonly resource: Resource;
  readonly apiVersion: string;
  readonly subresources: readonly string[];
  readonly scale: ScaleSubresource | undefined;
  readonly deprecation: string | undefined;
  /** The other versions that a policy can match this one by. */
  readonly equivalents: readonly { group: string; version: string }[];
  /** A pruned and defaulted copy. Throws a `Malformed`. */
  decode(object: JsonObject): { object: Decoded; unknown: UnknownField[] };
  /** What a read in this version gives of a stored object in any version. */
  read(stored: JsonObject): Decoded;
  /** Undefined when only the cluster's webhook could do it. */
  convert(object: JsonObject, apiVersion: string): JsonObject | undefined;
  /** Sets what the server owns, such as status and generation. */
  prepare(write: Write): void;
  validate(write: Write): FieldError[];
  /** For a write that is valid. */
  warnings?(write: Write): string[];
  /** What a read gives after the write. */
  stored(write: Write): Decoded;
}

export function countGeneration({ object, old }: Write, changed: boolean): void {
  object.metadata.generation = (old ? (old.metadata.generation ?? 1) : 0) + Number(changed);
}

const clock = { second: 0, text: "" };

/** The time, as the server writes it. */
export function now(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== clock.second)
    Object.assign(clock, { second, text: `${new Date(second * 1000).toISOString().slice(0, -5)}Z` });
  return clock.text;
}

/** Ends a request with these errors. */
export class Refusal extends Error {
  readonly errors: AdmissionError[];

  constructor(errors: AdmissionError[]) {
    // It is an answer and not a fault, and a stack trace would cost more than the check did.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(errors.map(({ message }) => message).join("; "));
    Error.stackTraceLimit = stackTraceLimit;
    this.errors = errors;
  }
}

export function refuse(message: string, path?: JsonPath): never {
  throw new Refusal([{ field: "", message, ...(path && { path }) }]);
}

/** An object that cannot be decoded. */
export class Malformed extends Error {
  readonly path: JsonPath;

  constructor(message: string, path: JsonPath) {
    super(message);
    this.path = path;
  }
}

export const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

/** Such as `deployments.apps`. */
export const qualifiedName = ({ group, resource }: Resource): string => (group ? `${resource}.${group}` : resource);
