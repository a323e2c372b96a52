import { getKey, setKey } from "../../json/access.ts";
import type { JsonObject } from "../../json/value.ts";
import { apiVersionOf } from "../../kubernetes/api-version.ts";
import type { ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding } from "../../kubernetes/definitions.ts";
import { goJson } from "../../schema/go-format.ts";
import { groupOf, type Kind } from "../kind.ts";
import type { State, View } from "../state.ts";
import type { AdmissionError } from "../types.ts";
import { CompiledPolicy, type Evaluation, type Inputs } from "./evaluate.ts";
import { policyInputs } from "./inputs.ts";
import { type Attributes, concerns, type GroupVersion, matchRequest } from "./match.ts";
import { collectParams } from "./params.ts";

const GROUP = "admissionregistration.k8s.io";
const FAILURE_ANNOTATION = "validation.policy.admission.k8s.io/validation_failure";

/** No policy applies to these, so that none can lock an administrator out of mending it. */
const EXEMPT = new Set([
  ...["validating", "mutating"].flatMap((stage) =>
    ["admissionpolicies", "admissionpolicybindings"].map((name) => `${GROUP}/${stage}${name}`),
  ),
  ...["selfsubjectreviews", "tokenreviews"].map((name) => `authentication.k8s.io/${name}`),
  ...["localsubjectaccess", "selfsubjectaccess", "selfsubjectrules", "subjectaccess"].map(
    (name) => `authorization.k8s.io/${name}reviews`,
  ),
]);

type Binding = { name: string } & ValidatingAdmissionPolicyBinding["spec"];

interface BoundPolicy {
  name: string;
  spec: ValidatingAdmissionPolicy["spec"];
  bindings: Binding[];
  compiled?: CompiledPolicy;
}

const POLICIES: View<BoundPolicy[]> = {
  kinds: [
    [GROUP, "ValidatingAdmissionPolicy"],
    [GROUP, "ValidatingAdmissionPolicyBinding"],
  ],
  build(state) {
    const policies = new Map<string, BoundPolicy>();
    for (const [name, { spec }] of state.named(GROUP, "ValidatingAdmissionPolicy")) {
      policies.set(name, { name, spec: (spec ?? {}) as BoundPolicy["spec"], bindings: [] });
    }
    for (const [name, { spec }] of state.named(GROUP, "ValidatingAdmissionPolicyBinding")) {
      const binding = { ...(spec as JsonObject), name } as unknown as Binding;
      policies.get(binding.policyName)?.bindings.push(binding);
    }
    return [...policies.values()].filter(({ bindings }) => bindings.length > 0);
  },
};

export interface Match {
  policy: BoundPolicy;
  version: GroupVersion;
}

const POLICIES_BY_KIND: View<Map<Kind, BoundPolicy[]>> = { kinds: POLICIES.kinds, build: () => new Map() };

function policiesFor(state: State, kind: Kind): BoundPolicy[] {
  const byKind = state.view(POLICIES_BY_KIND);
  let policies = byKind.get(kind);
  if (policies) return policies;
  const all = EXEMPT.has(`${kind.resource.group}/${kind.resource.resource}`) ? [] : state.view(POLICIES);
  policies = all.filter(({ spec }) => spec.matchConstraints && concerns(spec.matchConstraints, kind));
  byKind.set(kind, policies);
  return policies;
}

export function matchPolicies(state: State, attributes: Attributes): Match[] {
  return policiesFor(state, attributes.kind).flatMap((policy) => {
    const version = matchRequest(state, policy.spec.matchConstraints ?? {}, attributes);
    return version ? { policy, version } : [];
  });
}

export interface Notes {
  warnings: Set<string>;
  auditAnnotations: Record<string, string>;
}

class Dispatch {
  readonly denials = new Map<string, AdmissionError>();
  private readonly inputs = new Map<GroupVersion, Inputs | undefined>();
  private readonly state: State;
  private readonly attributes: Attributes;
  private readonly notes: Notes;

  constructor(state: State, attributes: Attributes, notes: Notes) {
    this.state = state;
    this.attributes = attributes;
    this.notes = notes;
  }

  apply({ policy, version }: Match, paramKind: Kind | undefined): void {
    const { state, attributes } = this;
    const wanted = policy.spec.paramKind;
    if (wanted && !paramKind) {
      const [group, name] = [groupOf(wanted.apiVersion), wanted.apiVersion.split("/").at(-1)];
      const why = `failed to find resource referenced by paramKind: '${group}/${name}, Kind=${wanted.kind}'`;
      this.misconfigured(policy, undefined, why);
      return;
    }
    const annotations = new Map<string, Set<string>>();
    for (const binding of policy.bindings) {
      const { matchResources, paramRef } = binding;
      if (matchResources && !matchRequest(state, matchResources, attributes)) continue;
      const params = paramKind && paramRef ? collectParams(state, paramKind, paramRef, attributes.namespace) : [null];
      if (typeof params === "string") {
        this.misconfigured(policy, binding, params);
        continue;
      }
      for (const param of params) {
        const evaluation = this.evaluate(policy, version, param);
        if (evaluation) this.act(policy, binding, evaluation);
        for (const { key, value } of evaluation?.annotations ?? []) {
          annotations.getOrInsert(key, new Set()).add(value);
        }
      }
    }
    for (const [key, values] of annotations) this.annotate(`${policy.name}/${key}`, [...values].join(", "));
  }

  private evaluate(policy: BoundPolicy, version: GroupVersion, params: JsonObject | null): Evaluation | undefined {
    if (!this.inputs.has(version)) this.inputs.set(version, policyInputs(this.state, this.attributes, version));
    const inputs = this.inputs.get(version);
    if (!inputs) {
      this.notes.warnings.add(
        `ValidatingAdmissionPolicy '${policy.name}' was not evaluated: it reads this object as ${apiVersionOf(version)}, and only the cluster can convert it`,
      );
      return undefined;
    }
    policy.compiled ??= new CompiledPolicy(policy.spec);
    return policy.compiled.evaluate(inputs, params);
  }

  private act(policy: BoundPolicy, binding: Binding, { failures, denials }: Evaluation): void {
    const actions = binding.validationActions ?? [];
    for (const { index, message } of failures) {
      if (actions.includes("Deny")) this.deny(policy, binding, message);
      if (actions.includes("Warn"))
        this.notes.warnings.add(`Validation failed for ${title(policy, binding)}: ${message}`);
      if (actions.includes("Audit")) {
        const names = `"policy":${goJson(policy.name)},"binding":${goJson(binding.name)}`;
        const rest = `"expressionIndex":${index},"validationActions":${goJson(actions)}`;
        this.annotate(FAILURE_ANNOTATION, `[{"message":${goJson(message)},${names},${rest}}]`);
      }
    }
    for (const message of denials) this.deny(policy, binding, message);
  }

  /** The first value for a key stays. */
  private annotate(key: string, value: string): void {
    const { auditAnnotations } = this.notes;
    setKey(auditAnnotations, key, getKey(auditAnnotations, key) ?? value);
  }

  private misconfigured(policy: BoundPolicy, binding: Binding | undefined, why: string): void {
    if (policy.spec.failurePolicy === "Ignore") return;
    this.deny(policy, binding, `failed to configure ${binding ? "binding" : "policy"}: ${why}`);
  }

  private deny(policy: BoundPolicy, binding: Binding | undefined, why: string): void {
    const message = `${title(policy, binding)} denied request: ${why}`;
    this.denials.set(message, { field: "", message, policy: policy.name });
  }
}

const title = (policy: BoundPolicy, binding: Binding | undefined): string =>
  `ValidatingAdmissionPolicy '${policy.name}'${binding ? ` with binding '${binding.name}'` : ""}`;

/** Gives every denial. The server reports one of them, and which one is chance when several policies deny. */
export async function applyPolicies(
  state: State,
  attributes: Attributes,
  matches: Match[],
  notes: Notes,
): Promise<AdmissionError[]> {
  const dispatch = new Dispatch(state, attributes, notes);
  for (const match of matches) {
    const { paramKind } = match.policy.spec;
    dispatch.apply(match, paramKind ? await state.kind(paramKind.apiVersion, paramKind.kind) : undefined);
  }
  return [...dispatch.denials.values()];
}
