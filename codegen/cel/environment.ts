import type { Schema } from "../schema/types.ts";
import { AUTHORIZER, RESOURCE_CHECK } from "./library/authorizer.ts";
import { schemaType } from "./shape.ts";
import {
  BOOL,
  DYN,
  INT,
  listOf,
  makeType,
  mapOf,
  objectType,
  optionalOf,
  STRING,
  TIMESTAMP,
  type Type,
} from "./types.ts";

export interface Environment {
  /** The server, such as "1.31", that is to take this as a new expression. Left out: a stored one, which gets all. */
  version?: string;
  variables: ReadonlyMap<string, Type>;
}

/** The minor version of the server; infinite for a stored expression. */
export function minorVersion({ version }: Environment): number {
  if (version === undefined) return Infinity;
  const minor = /^v?1\.(\d+)(\.|$)/.exec(version)?.[1];
  if (minor === undefined) throw new Error(`"${version}" is not a Kubernetes version such as 1.31`);
  return Number(minor);
}

export interface RuleOptions {
  version?: string;
  /** Set at a CRD's root. An embedded resource is noticed by itself. */
  resourceRoot?: boolean;
  optionalOldSelf?: boolean;
}

/** `self` and `oldSelf`. Undefined when the schema has no CEL type. */
export function ruleEnvironment(schema: Schema, options: RuleOptions = {}): Environment | undefined {
  const self = schemaType(schema, { resourceRoot: options.resourceRoot });
  if (!self) return undefined;
  const oldSelf = options.optionalOldSelf ? optionalOf(self) : self;
  return { version: options.version, variables: new Map(Object.entries({ self, oldSelf })) };
}

const strings = (...names: string[]): Record<string, Type> => Object.fromEntries(names.map((name) => [name, STRING]));

const KIND = objectType("kubernetes.GroupVersionKind", strings("group", "version", "kind"));
const RESOURCE = objectType("kubernetes.GroupVersionResource", strings("group", "version", "resource"));

const REQUEST = objectType("kubernetes.AdmissionRequest", {
  ...strings("subResource", "requestSubResource", "name", "namespace", "operation"),
  kind: KIND,
  resource: RESOURCE,
  requestKind: KIND,
  requestResource: RESOURCE,
  userInfo: objectType("kubernetes.UserInfo", {
    ...strings("username", "uid"),
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  }),
  dryRun: BOOL,
  options: DYN,
});

const NAMESPACE = objectType("kubernetes.Namespace", {
  metadata: objectType("kubernetes.NamespaceMetadata", {
    ...strings("name", "generateName", "namespace", "UID", "resourceVersion"),
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    creationTimestamp: TIMESTAMP,
    deletionTimestamp: TIMESTAMP,
    deletionGracePeriodSeconds: INT,
    generation: INT,
    finalizers: listOf(STRING),
  }),
  spec: objectType("kubernetes.NamespaceSpec", { finalizers: listOf(STRING) }),
  status: objectType("kubernetes.NamespaceStatus", {
    phase: STRING,
    conditions: listOf(
      objectType("kubernetes.NamespaceCondition", {
        ...strings("status", "type", "message", "reason"),
        lastTransitionTime: TIMESTAMP,
      }),
    ),
  }),
});

/** A variable keeps scalar, list and map types. Anything else is dyn to the expressions that use it. */
function variableType(type: Type = DYN): Type {
  const { kind, name, parameters } = type;
  if (kind === "object" || kind === "opaque" || kind === "type") return DYN;
  return makeType(kind, name, parameters.map(variableType));
}

export interface PolicyOptions {
  version?: string;
  /** Of `object` and `oldObject`; dyn unless given. */
  object?: Type;
  /** `params` is undeclared unless this is given. */
  params?: Type;
  /** False for a `messageExpression`, which may not ask it. */
  authorizer?: boolean;
  /** The result types of the variables so far; undefined for one that failed to compile. */
  variables?: ReadonlyMap<string, Type | undefined>;
}

export function policyEnvironment(options: PolicyOptions = {}): Environment {
  const { version, object = DYN, params, authorizer = true, variables } = options;
  const composed = Array.from(variables ?? [], ([name, type]): [string, Type] => [name, variableType(type)]);
  const declared = {
    object,
    oldObject: object,
    request: REQUEST,
    namespaceObject: NAMESPACE,
    ...(params && { params }),
    ...(authorizer && { authorizer: AUTHORIZER, "authorizer.requestResource": RESOURCE_CHECK }),
    ...(variables && { variables: objectType("kubernetes.variables", Object.fromEntries(composed)) }),
  };
  return { version, variables: new Map(Object.entries(declared)) };
}
