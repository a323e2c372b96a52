import type { Random } from "./random.ts";

export const GROUP = "policies.example.com";
const ADMISSION = "admissionregistration.k8s.io/v1";
const PODS = "(object.kind == 'Pod' ? object.spec : object.spec.template.spec)";

const CONDITIONS = [
  "true",
  "object.metadata.name != 'b'",
  "object == null || !has(object.metadata.labels) || object.metadata.labels['tier'] == 'x'",
  "object.?metadata.?labels.?tier.orValue('') != 'y'",
  "oldObject == null || object == null || object.metadata.generation == oldObject.metadata.generation",
  "object == null || (has(object.metadata.uid) && has(object.metadata.creationTimestamp))",
  "object.spec.replicas < 3",
  "object.apiVersion.endsWith('/v1')",
  "has(object.status)",
  `${PODS}.containers.all(c, c.imagePullPolicy != 'Always')`,
  `${PODS}.containers.all(c, has(c.resources) && !has(c.stdin) && !has(c.args))`,
  `${PODS}.containers.exists(c, c.resources.limits.cpu in ['1', '500m'])`,
  `${PODS}.containers.all(c, quantity(c.resources.?requests.?memory.orValue('0')).isLessThan(quantity('1Gi')))`,
  `has(${PODS}.hostNetwork) || size(${PODS}.volumes) > 1`,
  `${PODS}.serviceAccountName == 'default'`,
  "request.operation != 'DELETE'",
  "request.userInfo.username != 'alice' && !('devs' in request.userInfo.groups)",
  "request.kind.version == request.requestKind.version",
  "request.resource.version == 'v1' && request.kind.kind != 'Scale'",
  "request.subResource == ''",
  "has(request.namespace) && request.name == 'a'",
  "request.dryRun && request.options.kind == 'CreateOptions'",
  "namespaceObject == null || namespaceObject.metadata.labels['env'] == 'prod'",
  "namespaceObject.metadata.name == 'red' && namespaceObject.status.phase == 'Active'",
];

const AUTHORIZED = [
  "authorizer.group('').resource('secrets').namespace('red').check('get').allowed()",
  "authorizer.group('').resource('secrets').namespace('blue').name('one').check('get').allowed()",
  "authorizer.group('apps').resource('deployments').subresource('scale').check('patch').allowed()",
  "authorizer.requestResource.check('approve').allowed()",
  "authorizer.path('/custom/a').check('get').allowed()",
  "authorizer.serviceAccount('red', 'robot').group('').resource('secrets').namespace('red').check('get').allowed()",
  "authorizer.group('').resource('secrets').namespace('red').check('get').reason().contains('RoleBinding \"secrets/red\" of Role \"secrets\" to ')",
  "authorizer.group('').resource('nodes').namespace('blue').check('get').reason() == ''",
];

const WITH_PARAMS = [
  "params == null || params.metadata.name != 'two'",
  "object.metadata.name != params.data.banned",
  "params.kind == 'ConfigMap'",
];
const MESSAGES = [
  "'by ' + request.userInfo.username",
  "'name ' + string(object.metadata.name)",
  "''",
  String.raw`'a\nb'`,
];

function selector(random: Random, key: string, values: string[]) {
  const operator = random.pick(["In", "NotIn", "Exists", "DoesNotExist"]);
  const expression = { key, operator, ...(operator.endsWith("In") && { values: [random.pick(values)] }) };
  return random.pick([{}, { matchLabels: { [key]: random.pick(values) } }, { matchExpressions: [expression] }]);
}

function resourceRule(random: Random) {
  const target = random.pick([
    {
      apiGroups: [GROUP],
      apiVersions: [random.pick(["v1", "v2", "*"])],
      resources: random.pick([["*"], ["widgets"], ["widgets/*"], ["*/status", "widgets"], ["*/*"]]),
    },
    {
      apiGroups: ["", "apps"],
      apiVersions: ["v1"],
      resources: random.pick([["pods", "deployments"], ["pods"], ["deployments/*"], ["namespaces"]]),
    },
  ]);
  const operations = random.pick([["*"], ["CREATE"], ["CREATE", "UPDATE"], ["UPDATE", "DELETE"]]);
  return {
    ...target,
    operations,
    ...random.maybe({ scope: random.pick(["Cluster", "Namespaced", "*"]), resourceNames: ["a", "stored"] }, 0.15),
  };
}

function narrowing(random: Random) {
  const namespaceSelector = random.chance(0.7)
    ? selector(random, "env", ["prod", "dev"])
    : selector(random, "kubernetes.io/metadata.name", ["red", "a"]);
  const matchPolicy = random.pick(["Exact", "Equivalent"]);
  return random.maybe(
    {
      namespaceSelector,
      matchPolicy,
      objectSelector: selector(random, "tier", ["x", "y"]),
      excludeResourceRules: [resourceRule(random)],
    },
    0.2,
  );
}

export function policyAndBindings(name: string, spec: object, bindings: object[]) {
  return [
    { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec },
    ...bindings.map((binding, index) => ({
      apiVersion: ADMISSION,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name: `${name}-${index}` },
      spec: { policyName: name, ...binding },
    })),
  ];
}

export const PARAM_KINDS = [
  { apiVersion: "v1", kind: "ConfigMap" },
  { apiVersion: `${GROUP}/v1`, kind: "Gadget" },
];

export function randomPolicy(random: Random, name: string) {
  const paramKind = random.chance(0.35) ? random.pick(PARAM_KINDS) : undefined;
  const plain = [...CONDITIONS, ...(paramKind ? [...WITH_PARAMS, ...WITH_PARAMS] : [])];
  const condition = () => random.pick(random.chance(0.2) ? AUTHORIZED : plain);
  const variables = random.times(0, 2, (index) => ({
    name: `v${index}`,
    expression: index > 0 ? `variables.v0 || (${condition()})` : condition(),
  }));
  const messages = [...MESSAGES, ...(variables.length > 0 ? ["'v0 is ' + string(variables.v0)"] : [])];
  const validations = random.times(1, 2, () => ({
    expression: variables.length > 0 && random.chance(0.6) ? `variables.${random.pick(variables).name}` : condition(),
    ...random.maybe({ message: " refused ", messageExpression: random.pick(messages), reason: "Forbidden" }, 0.4),
  }));
  const optional = {
    matchConditions: random.times(1, 2, (index) => ({ name: `c${index}`, expression: condition() })),
    auditAnnotations: [{ key: "note", valueExpression: random.pick([...MESSAGES, "null"]) }],
    failurePolicy: "Ignore",
  };
  const matchConstraints = { resourceRules: random.times(1, 2, () => resourceRule(random)), ...narrowing(random) };
  const bindings = random.times(1, 2, () => {
    const which = random.pick([
      { name: "one" },
      { name: "two" },
      { name: "absent" },
      { selector: { matchLabels: { param: "yes" } } },
    ]);
    const paramRef = {
      ...which,
      ...random.maybe({ namespace: "red" }, 0.3),
      parameterNotFoundAction: random.pick(["Allow", "Allow", "Deny"]),
    };
    return {
      validationActions: random.pick([["Deny"], ["Warn"], ["Warn"], ["Warn", "Audit"], ["Audit"], ["Deny", "Audit"]]),
      ...random.maybe({ paramRef }, paramKind ? 0.9 : 0.1),
      ...random.maybe(
        { matchResources: { ...narrowing(random), ...random.maybe({ resourceRules: [resourceRule(random)] }) } },
        0.3,
      ),
    };
  });
  return policyAndBindings(
    name,
    { paramKind, matchConstraints, variables, validations, ...random.maybe(optional, 0.35) },
    bindings,
  );
}
