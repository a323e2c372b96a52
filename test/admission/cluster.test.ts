import { describe, expect, test } from "vitest";
import { createCluster } from "../../codegen/admission/index.ts";
import { policyAndBindings } from "./differential/policy-generator.ts";

const version = (name: string, properties: object, rest = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } },
  ...rest,
});

const definition = (versions: object[], rest = {}) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: { group: "example.com", scope: "Namespaced", names: { kind: "Widget", plural: "widgets" }, versions, ...rest },
});

const SIZED = definition([version("v1", { size: { type: "integer", maximum: 5 } })]);
const widget = (spec: object, at = "v1") => ({
  apiVersion: `example.com/${at}`,
  kind: "Widget",
  metadata: { name: "a" },
  spec,
});

function policy(expression: string, validationActions = ["Deny"], spec = {}) {
  const resourceRules = [{ apiGroups: ["*"], apiVersions: ["v1"], resources: ["*"], operations: ["*"] }];
  return policyAndBindings("p", { matchConstraints: { resourceRules }, validations: [{ expression }], ...spec }, [
    { validationActions },
  ]);
}

function holding(objects: object[], options = {}) {
  const cluster = createCluster(options);
  for (const object of objects) cluster.add(object);
  return Object.assign(cluster, {
    create: (object, rest = {}) => cluster.admit({ operation: "CREATE", object, ...rest }),
  });
}

describe("the state", () => {
  test("a later definition replaces an earlier one, even after use", async () => {
    const cluster = holding([SIZED, ...policy("true")]);
    expect((await cluster.create(widget({ size: 9 }))).allowed).toBe(false);
    cluster.add(definition([version("v1", { size: { type: "integer" } })]));
    expect((await cluster.create(widget({ size: 9 }))).allowed).toBe(true);
    cluster.add(policy("false")[0]);
    expect((await cluster.create(widget({ size: 9 }))).errors).toMatchObject([{ policy: "p" }]);
  });

  test("an unknown kind is told apart from a version that is not served", async () => {
    const cluster = holding([SIZED]);
    expect(await cluster.create({ ...widget({}), kind: "Gadget" })).toMatchObject({
      allowed: false,
      unknownKind: true,
    });
    const verdict = await cluster.create(widget({}, "v9"));
    expect(verdict.unknownKind).toBeUndefined();
    expect(verdict.errors).toMatchObject([{ path: ["apiVersion"], knownValues: ["example.com/v1"] }]);
  });

  test("an update of nothing is refused", async () => {
    const { errors } = await holding([SIZED]).admit({ operation: "UPDATE", object: widget({}) });
    expect(errors).toEqual([{ field: "", message: 'widgets.example.com "a" not found' }]);
  });

  test.each([
    [
      "policy",
      [SIZED, ...policy("true", ["Deny"], { validations: "true" })],
      /^the stored ValidatingAdmissionPolicy p is not valid: .*validations/,
    ],
    [
      "CRD",
      [definition([version("v1", { size: { "x-kubernetes-validations": "self > 0", type: "integer" } })])],
      /^the stored CustomResourceDefinition widgets/,
    ],
  ])("a %s that no server would hold is named as the cause", async (_, state, message) => {
    const { allowed, errors } = await holding(state).create(widget({ size: 1 }));
    expect([allowed, errors[0].message]).toEqual([false, expect.stringMatching(message)]);
  });

  test("a definition given as input is checked", async () => {
    const broken = definition([
      version("v1", { size: { type: "integer", "x-kubernetes-validations": [{ rule: "self.nope" }] } }),
    ]);
    expect((await holding([]).create(SIZED)).allowed).toBe(true);
    expect((await holding([]).create(broken)).errors).toMatchObject([
      { message: expect.stringContaining("compilation failed") },
    ]);
    expect((await holding([]).create(policy("1 +")[0])).errors).toMatchObject([
      { field: "spec.validations[0].expression" },
    ]);
  });
});

describe("field validation", () => {
  const stray = { duplicateFields: [["spec", "size"]] };

  test("Strict gives each stray field its place", async () => {
    const { errors } = await holding([SIZED]).create(widget({ size: 1, sise: 1 }), stray);
    expect(errors).toMatchObject([{ path: ["spec", "size"] }, { path: ["spec", "sise"], knownFields: ["size"] }]);
  });

  test("Warn stores the object without them", async () => {
    expect(
      await holding([SIZED]).create(widget({ size: 1, sise: 1 }), { ...stray, fieldValidation: "Warn" }),
    ).toMatchObject({
      object: { spec: { size: 1 } },
      warnings: ['duplicate field "spec.size"', 'unknown field "spec.sise"'],
      fieldWarnings: [{ path: ["spec", "size"] }, { path: ["spec", "sise"] }],
    });
  });

  test("a built-in kind's wrong type is refused in Go's words, at its place", async () => {
    const { errors } = await holding([]).create({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "a" },
      spec: { replicas: "2" },
    });
    const cause = "json: cannot unmarshal string into Go struct field DeploymentSpec.spec.replicas of type int32";
    expect(errors).toEqual([
      {
        field: "",
        path: ["spec", "replicas"],
        message: `Deployment in version "v1" cannot be handled as a Deployment: ${cause}`,
      },
    ]);
  });
});

describe("a kind with a conversion webhook", () => {
  const versions = [
    version("v1", { size: { type: "integer" } }),
    version("v2", { count: { type: "integer" }, note: { type: "string" } }),
  ];
  const converting = definition(versions, { conversion: { strategy: "Webhook" } });
  const convert = ({ spec, ...rest }, apiVersion: string) => ({
    ...rest,
    apiVersion,
    spec: apiVersion.endsWith("v1") ? { size: spec.count } : { count: spec.size },
  });
  const options = { conversions: { "widgets.example.com": convert } };

  test("is shown to a policy in the version the policy names", async () => {
    const cluster = holding([converting, ...policy("object.spec.size < 3")], options);
    expect((await cluster.create(widget({ count: 2 }, "v2"))).allowed).toBe(true);
    expect((await cluster.create(widget({ count: 3 }, "v2"))).allowed).toBe(false);
  });

  test("keeps only what survives the storage version", async () => {
    const { object } = await holding([converting], options).create(widget({ count: 2, note: "lost" }, "v2"));
    expect(object.spec).toEqual({ count: 2 });
  });

  test("is read in any version", async () => {
    const cluster = holding([converting, widget({ size: 4 })], options);
    expect(cluster.get(await cluster.resource("example.com/v2", "Widget"), "default", "a").spec).toEqual({ count: 4 });
  });

  test("says so when a policy cannot be run for want of a conversion", async () => {
    const { warnings } = await holding([converting, ...policy("false")]).create(widget({ count: 2 }, "v2"));
    expect(warnings).toEqual([expect.stringContaining("'p' was not evaluated")]);
  });
});

describe("policies", () => {
  test("Audit records the failure and lets the request through", async () => {
    const auditAnnotations = [{ key: "size", valueExpression: "string(object.spec.size)" }];
    const verdict = await holding([SIZED, ...policy("false", ["Audit"], { auditAnnotations })]).create(
      widget({ size: 1 }),
    );
    expect(verdict.allowed).toBe(true);
    expect(verdict.auditAnnotations).toEqual({
      "p/size": "1",
      "validation.policy.admission.k8s.io/validation_failure":
        '[{"message":"failed expression: false","policy":"p","binding":"p-0","expressionIndex":0,"validationActions":["Audit"]}]',
    });
  });

  test("a param kind that the cluster lacks fails closed", async () => {
    const paramKind = { apiVersion: "example.com/v1", kind: "Absent" };
    const { errors } = await holding([SIZED, ...policy("true", ["Warn"], { paramKind })]).create(widget({}));
    expect(errors[0].message).toBe(
      "ValidatingAdmissionPolicy 'p' denied request: failed to configure policy: failed to find resource referenced by paramKind: 'example.com/v1, Kind=Absent'",
    );
  });

  test("no policy applies to policies", async () => {
    expect((await holding(policy("false")).create(policy("true")[0])).allowed).toBe(true);
  });

  test("the authorizer follows aggregated roles, through a cycle too", async () => {
    const apiVersion = "rbac.authorization.k8s.io/v1";
    const role = (name: string, into: string, rules = []) => ({
      apiVersion,
      kind: "ClusterRole",
      metadata: { name, labels: { into } },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: name } }] },
      rules,
    });
    const cluster = holding([
      SIZED,
      ...policy("authorizer.requestResource.check('approve').allowed()"),
      role("top", "leaf"),
      role("middle", "top"),
      role("leaf", "middle", [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["approve"] }]),
      {
        apiVersion,
        kind: "RoleBinding",
        metadata: { name: "b" },
        roleRef: { kind: "ClusterRole", name: "top" },
        subjects: [{ kind: "User", name: "ann" }],
      },
    ]);
    const allowed = async (username: string, namespace: string) =>
      (await cluster.create(widget({}), { namespace, userInfo: { username } })).allowed;
    expect([await allowed("ann", "default"), await allowed("ann", "other"), await allowed("bob", "default")]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("a review of a scale or an exec is judged from the review alone", async () => {
    const resourceRules = [{ apiGroups: ["*"], apiVersions: ["v1"], resources: ["*/*"], operations: ["*"] }];
    const cluster = holding(
      policy("request.kind.kind == 'Scale' && object.spec.replicas > oldObject.spec.replicas", ["Deny"], {
        matchConstraints: { resourceRules },
      }),
    );
    const scale = (replicas: number) => ({
      apiVersion: "autoscaling/v1",
      kind: "Scale",
      metadata: { name: "a" },
      spec: { replicas },
    });
    const resource = { group: "apps", version: "v1", resource: "deployments" };
    const scaled = (to: number) =>
      cluster.admit({ operation: "UPDATE", resource, subResource: "scale", object: scale(to), oldObject: scale(2) });
    const exec = {
      operation: "CONNECT",
      resource: { group: "", version: "v1", resource: "pods" },
      subResource: "exec",
      name: "a",
    };
    const verdicts = [
      await scaled(3),
      await scaled(1),
      await cluster.admit({ ...exec, object: { apiVersion: "v1", kind: "PodExecOptions" } }),
    ];
    expect(verdicts.map(({ errors }) => errors[0]?.policy)).toEqual([undefined, "p", "p"]);
  });
});
