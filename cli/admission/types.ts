import type { AdmissionError, Conversion, FieldValidation, Resource, UserInfo } from "../../codegen/admission/types.ts";
import type { JsonObject, JsonPath } from "../../codegen/json/value.ts";
import type { Operation } from "../../codegen/kubernetes/definitions.ts";
import type { Identity } from "./identity.ts";

/** An object to judge. It is never changed. */
export interface Input {
  value: JsonObject;
  /** Keys that its text gave twice. */
  duplicates?: readonly JsonPath[];
}

/**
 * The inputs of these kinds, in order. Inputs are found again on demand, so that they need not all be in memory.
 * With `keep`, each `value` is the very object that is later judged.
 */
export type Scan = (kinds: readonly string[], keep?: boolean) => Iterable<Input>;

/** An API that counts as installed. */
export interface Api {
  crds: readonly { group: string; kind: string; plural: string; load(): unknown }[];
  /** Policies and their bindings. */
  policies: readonly object[];
  conversions: Readonly<Record<string, Conversion>>;
}

/** A compiled spec. */
export interface Project extends Omit<Api, "policies"> {
  /** The chart that holds its policies. */
  chart: string | undefined;
  policies(values: object, release: { namespace?: string }): object[];
}

export interface DryRunOptions {
  /** What the cluster already holds. An input of the same kind and name is an update. */
  state?: Iterable<object>;
  /** The chart values that the policies are rendered with. */
  values?: object;
  /** The namespace that the chart is installed in. */
  releaseNamespace?: string;
  /** Its kinds and policies are installed too. */
  project?: Project;
  /** For objects that name none; an object that names another is refused, as by kubectl. */
  namespace?: string;
  /** A cluster administrator by default. */
  user?: UserInfo;
  /** What unknown and duplicate fields lead to: `Strict` by default. */
  validate?: FieldValidation;
  /** Skips an object whose kind has no definition, which is otherwise refused. */
  ignoreUnknownKinds?: boolean;
}

/** A warning. `message` is complete without the rest, which says where to look. */
export interface Warning extends Pick<AdmissionError, "path" | "knownFields" | "knownValues"> {
  message: string;
  hint?: string;
}

/** Warns about an allowed object, as it would be stored. */
export type Advice = (object: JsonObject, namespace: string) => Warning[] | Promise<Warning[]>;

export type Advisor = (resource: Resource) => Advice[];

export interface Result extends Identity {
  operation: Operation;
  allowed: boolean;
  /** It was refused because its kind has no definition. */
  unknownKind?: true;
  /** It was not judged, because of `ignoreUnknownKinds`. */
  skipped?: true;
  errors: AdmissionError[];
  warnings: Warning[];
  auditAnnotations?: Record<string, string>;
  /** What would be stored. */
  object?: JsonObject;
}
