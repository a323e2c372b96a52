import type { AccessRequest, Authorizer } from "../cel/index.ts";
import { listAt, stringAt } from "../json/access.ts";
import type { Json, JsonObject } from "../json/value.ts";
import type { LabelSelector } from "../kubernetes/definitions.ts";
import bootstrap from "../kubernetes/snapshot/rbac.json" with { type: "json" };
import { goQuote } from "../schema/go-format.ts";
import { selects } from "./policies/selector.ts";
import type { State, View } from "./state.ts";

const GROUP = "rbac.authorization.k8s.io";

/** By name, those that every cluster starts with, and over them those of the state. */
function clusterWide(state: State, kind: string): Map<string, JsonObject> {
  const first = Object.entries(bootstrap).flatMap(([key, text]) =>
    key.startsWith(`${kind}/`) ? [[key.slice(kind.length + 1), JSON.parse(text) as JsonObject] as const] : [],
  );
  return new Map([...first, ...state.named(GROUP, kind)]);
}

function ruleAllows(rule: Json, access: AccessRequest): boolean {
  const has = (key: string, ...values: string[]) => values.some((value) => listAt(rule, key).includes(value));
  if (!has("verbs", "*", access.verb)) return false;
  const { path, resource, subresource } = access;
  if (path !== undefined) {
    const covers = (url: Json) =>
      url === path || (typeof url === "string" && url.endsWith("*") && path.startsWith(url.replace(/\*+$/, "")));
    return listAt(rule, "nonResourceURLs").some(covers);
  }
  return (
    has("apiGroups", "*", access.group) &&
    has("resources", "*", ...(subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource])) &&
    (listAt(rule, "resourceNames").length === 0 || has("resourceNames", access.name))
  );
}

/** The subject as the server describes it, when it is this user. */
function matchSubject(subject: Json, { username, groups }: AccessRequest["user"], home: string): string | undefined {
  const [kind, name = ""] = [stringAt(subject, "kind"), stringAt(subject, "name")];
  if (kind === "User") return name === username ? `User ${goQuote(name)}` : undefined;
  if (kind === "Group") return groups.includes(name) ? `Group ${goQuote(name)}` : undefined;
  const namespace = stringAt(subject, "namespace") || home;
  const isUser = kind === "ServiceAccount" && username === `system:serviceaccount:${namespace}:${name}`;
  return isUser ? `ServiceAccount ${goQuote(`${name}/${namespace}`)}` : undefined;
}

class Rbac {
  private readonly clusterRoles: Map<string, JsonObject>;
  private readonly clusterBindings: JsonObject[];
  private readonly state: State;

  constructor(state: State) {
    this.state = state;
    this.clusterRoles = clusterWide(state, "ClusterRole");
    this.clusterBindings = [...clusterWide(state, "ClusterRoleBinding").values()];
  }

  /** A role's own rules, and those of every role that it aggregates. */
  private rulesOf(role: JsonObject): Json[] {
    const roles = new Set([role]);
    for (const each of roles) {
      for (const selector of listAt(each, "aggregationRule", "clusterRoleSelectors")) {
        for (const other of this.clusterRoles.values())
          if (selects((selector ?? {}) as LabelSelector, other)) roles.add(other);
      }
    }
    return [...roles].flatMap((each) => listAt(each, "rules"));
  }

  authorize(access: AccessRequest): ReturnType<Authorizer> {
    if (access.user.groups.includes("system:masters")) return { allowed: true, reason: "" };
    const missing = new Set<string>();
    const bindings = [
      ...this.clusterBindings,
      ...(access.namespace ? this.state.named(GROUP, "RoleBinding", access.namespace).values() : []),
    ];
    for (const binding of bindings) {
      const home = binding.kind === "RoleBinding" ? access.namespace : "";
      const subject = listAt(binding, "subjects")
        .map((each) => matchSubject(each, access.user, home))
        .find(Boolean);
      if (!subject) continue;
      const [kind = "", name = ""] = [stringAt(binding, "roleRef", "kind"), stringAt(binding, "roleRef", "name")];
      const role =
        kind === "Role" && home ? this.state.named(GROUP, kind, home).get(name) : this.clusterRoles.get(name);
      if (!role) missing.add(`${kind.toLowerCase()}.${GROUP} ${goQuote(name)} not found`);
      else if (this.rulesOf(role).some((rule) => ruleAllows(rule, access))) {
        const own = `${stringAt(binding, "metadata", "name")}${home && `/${home}`}`;
        const source = `${home ? "" : "Cluster"}RoleBinding ${goQuote(own)} of ${kind} ${goQuote(name)}`;
        return { allowed: true, reason: `RBAC: allowed by ${source} to ${subject}` };
      }
    }
    const errors = [...missing].join(", ");
    return { allowed: false, reason: errors && `RBAC: ${missing.size > 1 ? `[${errors}]` : errors}` };
  }
}

/** Answers CEL's `authorizer` from the roles and bindings in the state. */
export const AUTHORIZER: View<Authorizer> = {
  kinds: [
    [GROUP, "ClusterRole"],
    [GROUP, "ClusterRoleBinding"],
  ],
  build(state) {
    const rbac = new Rbac(state);
    return (access) => rbac.authorize(access);
  },
};
