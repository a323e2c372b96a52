import { patchBetween } from "../json/merge-patch.ts";
import type {
  NamedExpression,
  ResourceRule,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../kubernetes/definitions.ts";
import { type Cel, cel } from "../spec/cel.ts";
import { compact } from "../spec/options.ts";
import { type BindingOptions, type Check, type PolicyOptions, policy, previewAs } from "../spec/policy.ts";
import { type Code, call, data } from "./code.ts";

const byName = (list: NamedExpression[] | undefined): Record<string, Cel> | undefined =>
  list && Object.fromEntries(list.map(({ name, expression }) => [name, cel.raw(expression)]));

function bindingOptions({ metadata, spec }: ValidatingAdmissionPolicyBinding): BindingOptions {
  return compact({
    name: metadata.name === `${spec.policyName}-binding` ? undefined : metadata.name,
    labels: metadata.labels,
    annotations: metadata.annotations,
    actions: spec.validationActions.join() === "Deny" ? undefined : spec.validationActions,
    params: spec.paramRef,
    match: spec.matchResources,
  });
}

function optionsOf({ metadata, spec }: ValidatingAdmissionPolicy): PolicyOptions {
  const { resourceRules = [], excludeResourceRules, ...selection } = spec.matchConstraints ?? {};
  return compact({
    name: metadata.name ?? "",
    labels: metadata.labels,
    annotations: metadata.annotations,
    failurePolicy: spec.failurePolicy,
    params: spec.paramKind,
    match: resourceRules,
    exclude: excludeResourceRules,
    ...selection,
    when: byName(spec.matchConditions),
    variables: byName(spec.variables),
    checks: spec.validations?.map(({ expression, messageExpression, ...rest }) => ({
      expression: cel.raw(expression),
      ...rest,
      ...(messageExpression !== undefined && { messageExpression: cel.raw(messageExpression) }),
    })),
    auditAnnotations: byName(
      spec.auditAnnotations?.map(({ key, valueExpression }) => ({ name: key, expression: valueExpression })),
    ),
  });
}

function ruleCode(rule: ResourceRule): Code {
  const { apiGroups, apiVersions, resources, operations, ...narrowing } = rule;
  if (apiGroups.length !== 1) return data(rule);
  const target = { group: apiGroups[0], versions: apiVersions.join() === "v1" ? undefined : apiVersions, resources };
  const rest =
    Object.keys(narrowing).length > 0
      ? [operations, narrowing]
      : operations.join() === "CREATE,UPDATE"
        ? []
        : [operations];
  return call("on", ...[target, ...rest].map(data));
}

function checkCode({ expression, ...details }: Check): Code {
  const [first, second] = Object.entries(details);
  return call(
    "check",
    data(expression),
    ...(first ? [data(!second && first[0] !== "reason" ? first[1] : details)] : []),
  );
}

/** The `policy(…)` call that gives exactly this policy and its bindings. */
export function policyCode(
  source: ValidatingAdmissionPolicy,
  sourceBindings: ValidatingAdmissionPolicyBinding[],
  typeErrors: PolicyOptions["typeErrors"],
): Code {
  const options = optionsOf(source);
  const plain = sourceBindings.map(bindingOptions);
  const [built = {}, ...builtBindings] = previewAs<object[]>(policy({ ...options, bindings: plain }).templates);
  const bindings = sourceBindings.map((binding, i) =>
    compact({ ...plain[i], override: patchBetween(builtBindings[i] ?? {}, binding) }),
  );
  return call(
    "policy",
    data({
      ...options,
      match: options.match.map(ruleCode),
      exclude: options.exclude?.map(ruleCode),
      checks: options.checks?.map(checkCode),
      bindings: bindings.length === 1 && Object.keys(bindings[0] ?? {}).length === 0 ? undefined : bindings,
      typeErrors,
      override: patchBetween(built, source),
    }),
  );
}
