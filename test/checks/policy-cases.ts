import { binding, crd, EMBEDDED, integer, matching, object, PRESERVE, policy, string, version } from "./builders.ts";

const validating = (validation, more = {}) =>
  policy({
    validations: [typeof validation === "string" ? { expression: validation } : { expression: "true", ...validation }],
    ...more,
  });
const constrained = (more) => policy({ matchConstraints: { resourceRules: [matching()], ...more } });
const ruled = (more) => constrained({ resourceRules: [matching(more)] });
const named = (name, expression = "true") => ({ name, expression });
const annotation = (key, valueExpression = "'a'") => ({ key, valueExpression });
const many = (count, make) => Array.from({ length: count }, (_, i) => make(`n${i}`));
const configMap = { paramKind: { apiVersion: "v1", kind: "ConfigMap" } };
const param = (more) => binding({ paramRef: { name: "a", parameterNotFoundAction: "Deny", ...more } });

/** By the code of the first error, or "accepted". */
export const POLICY_CASES = {
  accepted: {
    "a small policy": policy(),
    "a generated name": policy({ auditAnnotations: [annotation("a")] }, { name: "", generateName: "a-" }),
    "variables in order": validating("variables.b", { variables: [named("a", "1"), named("b", "variables.a > 0")] }),
    "a repeated variable": validating("variables.a", { variables: [named("a", "1"), named("a")] }),
    "params everywhere": validating(
      { messageExpression: "string(params.a)" },
      { ...configMap, matchConditions: [named("a", "params.a == 1")] },
    ),
    "only annotations": policy({ validations: [], auditAnnotations: [annotation("a", "null")] }),
    "a resource before a wildcard": ruled({ resources: ["pods", "*"] }),
    "a small binding": binding(),
    "a binding with everything": binding({
      validationActions: ["Warn", "Audit"],
      paramRef: { selector: {}, parameterNotFoundAction: "Allow" },
      matchResources: { objectSelector: { matchExpressions: [{ key: "a", operator: "Exists" }] } },
    }),
  },
  metadata: { "a bad policy name": policy({}, { name: "A" }), "a bad binding name": binding({}, { name: "a_b" }) },
  policy: {
    "an unknown failure policy": policy({ failurePolicy: "" }),
    "an empty paramKind": policy({ paramKind: {} }),
    "a paramKind with three parts": policy({ paramKind: { apiVersion: "a/b/c", kind: "a b" } }),
    "a paramKind without a version": policy({ paramKind: { apiVersion: "A/", kind: "A" } }),
    "nothing to do": policy({ validations: [] }),
    "an empty validation": validating({ expression: " ", message: " ", messageExpression: " " }),
    "a message of two lines": validating({ message: "a\nb" }),
    "the reason Unauthorized": validating({ reason: "Unauthorized" }),
    "bad conditions": policy({ matchConditions: [named("", ""), named("a b"), named("a"), named("a")] }),
    "65 conditions": policy({ matchConditions: many(65, (name) => named(name)) }),
    "bad variables": policy({ variables: [named(" ", ""), named("a-b"), named("namespace")] }),
    "bad annotations": policy({
      auditAnnotations: [annotation("a/b"), annotation("a", ""), annotation("a", `'${"a".repeat(5120)}'`)],
    }),
    "21 annotations": policy({ auditAnnotations: many(21, (key) => annotation(key)) }),
  },
  match: {
    "no constraints": policy({ matchConstraints: null }),
    "no rules": policy({ matchConstraints: {} }),
    "an empty rule": constrained({ excludeResourceRules: [{}] }),
    "an unknown match policy and scope": constrained({
      matchPolicy: "Near",
      resourceRules: [matching({ scope: "All" })],
    }),
    "wildcards with others": ruled({
      apiGroups: ["*", ""],
      apiVersions: ["*", ""],
      operations: ["*", "PATCH"],
      resources: ["*", "pods"],
    }),
    "covered subresources": ruled({ resources: ["pods/*", "*/log", "pods/log", "", "*/*"] }),
    "bad resource names": ruled({ resourceNames: ["a/b", "..", "a", "a"] }),
    "bad selectors": constrained({
      namespaceSelector: { matchLabels: { "a b": "c d" } },
      objectSelector: {
        matchExpressions: [
          { key: "", operator: "In" },
          { key: "a", operator: "Exists", values: ["-"] },
          { key: "a", operator: "Is" },
        ],
      },
    }),
    "a bad rule in a binding": binding({ matchResources: { resourceRules: [matching({ operations: [] })] } }),
  },
  cel: {
    "a syntax error": validating("object.("),
    "params without a paramKind": validating("params.a == 1"),
    "variables without any": validating("variables.a"),
    "a variable from later": policy({ variables: [named("a", "variables.b"), named("b")] }),
    "a variable in a condition": policy({ variables: [named("a")], matchConditions: [named("a", " variables.a")] }),
    "the authorizer in a message": validating({ messageExpression: "authorizer.path('/').check('get').reason()" }),
    "a misspelt request field": validating("request.user == 'a'"),
    "a constant that fails": validating("int('a') == 1"),
  },
  "cel-result": {
    "a validation of unknown type": validating("object.spec.paused"),
    "a condition that is text": policy({ matchConditions: [named("a", "'a'")] }),
    "a message that is a number": validating({ messageExpression: "1" }),
    "an annotation that is a number": policy({ auditAnnotations: [annotation("a", "1")] }),
  },
  binding: {
    "an empty binding": binding({ policyName: "", validationActions: [] }),
    "a bad policy reference": binding({ policyName: "A" }),
    "bad actions": binding({ validationActions: ["Deny", "Warn", "Warn", "Log"] }),
    "an empty paramRef": binding({ paramRef: {} }),
    "a name and a selector": param({ name: "a/b", selector: {} }),
    "an unknown not-found action": param({ parameterNotFoundAction: "Skip" }),
  },
};

const spec = object({
  size: integer(),
  open: object({}, { [PRESERVE]: true }),
  inner: object({ a: string() }, { [EMBEDDED]: true }),
});
export const GADGETS = crd({
  names: { kind: "Gadget", plural: "gadgets" },
  versions: [version("v1", object({ spec }))],
});

const on = (expression, rule, more = {}) =>
  validating(expression, { matchConstraints: { resourceRules: [matching(rule)] }, ...more });
const gadgets = { apiGroups: ["example.com"], resources: ["gadgets"] };
const pods = { apiGroups: [""], resources: ["pods"] };

/** Policies that the server takes, by whether its type check then complains. */
export const TYPE_CASES = {
  quiet: {
    "a built-in field": validating("object.spec.replicas <= oldObject.spec.replicas"),
    "int-or-string and time": on(
      "object.spec.containers.all(c, c.livenessProbe.httpGet.port == 'a') && object.status.startTime > timestamp(0)",
      pods,
    ),
    "a misspelling in a variable": validating("variables.a == 1", { variables: [named("a", "object.nope")] }),
    "a wildcard version": on("object.nope == 1", { apiVersions: ["*"] }),
    "a subresource": on("object.nope == 1", { resources: ["deployments/scale"] }),
    "a CRD's metadata": on("object.metadata.labels['a'] == object.spec.inner.metadata.uid", gadgets),
    "a variable that holds an object": validating("variables.a.nope == 1", { variables: [named("a", "object.spec")] }),
    "a CRD as the object": on("object.spec.versions.all(v, has(v.schema.openAPIV3Schema.type))", {
      apiGroups: ["apiextensions.k8s.io"],
      resources: ["customresourcedefinitions"],
    }),
  },
  warned: {
    "a misspelt field": validating("object.spec.replica > 1"),
    "a wrong type": validating({ messageExpression: "'a' + object.spec.replicas" }),
    "a field of only one kind": on("object.spec.replicas > 1", { resources: ["deployments", "daemonsets"] }),
    "a quantity": on("object.spec.containers.all(c, has(c.resources.limits))", pods),
    "a typed variable": validating("variables.a == 'a'", { variables: [named("a", "object.spec.replicas")] }),
    "a misspelt parameter": validating("params.dta.a == 'a'", configMap),
    "a CRD's field": on("object.spec.sise > 1", gadgets),
    "a CRD's unknown field": on("object.spec.open.a == 1", gadgets),
    "a kind by the empty group": on("object.nope == 1", { apiGroups: [""] }),
    "the authorizer for the request": validating("authorizer.requestResource.check('get').allowed()"),
  },
};
