import { dns1123LabelErrors, dns1123SubdomainErrors } from "../../text/names.ts";
import { CelError, Opaque, type Value } from "../run/values.ts";
import { BOOL, makeType, STRING, type Type } from "../types.ts";
import { method, type Overload, since } from "./overload.ts";
import { trim } from "./strings.ts";

export interface AccessRequest {
  user: { username: string; groups: readonly string[] };
  verb: string;
  /** Set for a non-resource request; the rest are then empty. */
  path?: string;
  group: string;
  resource: string;
  subresource: string;
  namespace: string;
  name: string;
  fieldSelector?: string;
  labelSelector?: string;
}

export interface AccessDecision {
  allowed: boolean;
  reason: string;
  error?: string;
}

export type Authorizer = (request: AccessRequest) => AccessDecision;

/** A question as far as the chain of calls has built it. */
type Question = Opaque<{ authorizer: Authorizer; request: Omit<AccessRequest, "verb"> }>;

const named = (name: string): Type => makeType("object", `kubernetes.authorization.${name}`);

export const AUTHORIZER = named("Authorizer");
export const RESOURCE_CHECK = named("ResourceCheck");
const PATH_CHECK = named("PathCheck");
const GROUP_CHECK = named("GroupCheck");
const DECISION = named("Decision");

const refined = ({ data }: Question, type: Type, change: Partial<AccessRequest>): Question =>
  new Opaque(type, { ...data, request: { ...data.request, ...change } });

function setter(field: keyof AccessRequest, from: Type, to: Type): Overload {
  const required = field === "path" || field === "resource";
  return method(field, [from, STRING], to, (question: Question, value: string) =>
    required && trim(value) === ""
      ? new CelError(`${field} must not be empty`)
      : refined(question, to, { [field]: value }),
  );
}

function serviceAccount(question: Question, namespace: string, name: string): Value {
  if (dns1123SubdomainErrors(name).length > 0) return new CelError("Invalid service account name");
  if (dns1123LabelErrors(namespace).length > 0) return new CelError("Invalid service account namespace");
  const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  return refined(question, AUTHORIZER, { user: { username: `system:serviceaccount:${namespace}:${name}`, groups } });
}

const check = ({ data }: Question, verb: string): Value =>
  new Opaque(DECISION, data.authorizer({ ...data.request, verb }));

export const AUTHORIZATION: Overload[] = [
  setter("path", AUTHORIZER, PATH_CHECK),
  setter("group", AUTHORIZER, GROUP_CHECK),
  setter("resource", GROUP_CHECK, RESOURCE_CHECK),
  ...(["subresource", "namespace", "name"] as const).map((field) => setter(field, RESOURCE_CHECK, RESOURCE_CHECK)),
  ...since(
    32,
    (["fieldSelector", "labelSelector"] as const).map((field) => setter(field, RESOURCE_CHECK, RESOURCE_CHECK)),
  ),
  method("serviceAccount", [AUTHORIZER, STRING, STRING], AUTHORIZER, serviceAccount),
  method("check", [PATH_CHECK, STRING], DECISION, check),
  method("check", [RESOURCE_CHECK, STRING], DECISION, check),
  method("allowed", [DECISION], BOOL, ({ data }: Opaque<AccessDecision>) => data.allowed),
  method("reason", [DECISION], STRING, ({ data }: Opaque<AccessDecision>) => data.reason),
  method("errored", [DECISION], BOOL, ({ data }: Opaque<AccessDecision>) => data.error !== undefined),
  method("error", [DECISION], STRING, ({ data }: Opaque<AccessDecision>) => data.error ?? ""),
];

/** The bindings `authorizer` and `authorizer.requestResource`, to spread among the others. */
export function authorizerBindings(
  authorizer: Authorizer,
  request: Pick<AccessRequest, "user" | "group" | "resource" | "subresource" | "namespace" | "name">,
): Record<string, Value> {
  const blank = { user: request.user, group: "", resource: "", subresource: "", namespace: "", name: "" };
  return {
    authorizer: new Opaque(AUTHORIZER, { authorizer, request: blank }),
    "authorizer.requestResource": new Opaque(RESOURCE_CHECK, { authorizer, request }),
  };
}
