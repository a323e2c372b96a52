import { describe, expect, test } from "vitest";
import { describeError, dryRun, impersonate } from "../../../cli/admission/index.ts";
import { cloneJson } from "../../../codegen/json/index.ts";
import { policies } from "../../../generated/charts/actions-gateway/policies.ts";
import { object, ours, runnerSet, SIZED, widget, widgetCrd, widgetPolicy } from "./fixtures.ts";

const crd = widgetCrd(SIZED);
const verdicts = async (...args: Parameters<typeof dryRun>) =>
  (await dryRun(...args)).map(({ allowed, operation, errors }) =>
    allowed ? operation : errors.map(describeError).join("; "),
  );
const containing = (text: string) => expect.stringContaining(text);

describe("definitions", () => {
  const policy = widgetPolicy(
    "object.spec.size <= int(params.data.most) && namespaceObject.metadata.labels.tier == 'gold'",
    { paramKind: { apiVersion: "v1", kind: "ConfigMap" } },
    { paramRef: { name: "limits", parameterNotFoundAction: "Deny" } },
  );
  const definitions = [
    crd,
    ...policy,
    object("v1", "ConfigMap", "a/limits", { data: { most: "3" } }),
    object("v1", "Namespace", "a", {}, { labels: { tier: "gold" } }),
  ];
  const widgets = [widget("a/small", { size: 3 }), widget("a/large", { size: 4 })];

  test.each(["enum", "allOf", "anyOf", "oneOf", "dependencies"])(
    "are refused for an empty %s at the root",
    async (keyword) => {
      const given = cloneJson(crd);
      const [version] = given.spec.versions;
      version.subresources = { status: {} };
      expect(await verdicts([given])).toEqual(["CREATE"]);
      version.schema.openAPIV3Schema = {
        ...version.schema.openAPIV3Schema,
        [keyword]: keyword === "dependencies" ? {} : [],
      };
      expect(await verdicts([given])).toEqual([containing("openAPIV3Schema")]);
    },
  );

  test("count in any order among the inputs, as they do in the state", async () => {
    const expected = ["CREATE", containing("denied request: no")];
    expect(await verdicts(widgets, { state: definitions })).toEqual(expected);
    for (const order of [definitions, definitions.toReversed()])
      expect(await verdicts([...widgets, ...order])).toEqual([...expected, ...order.map(() => "CREATE")]);
  });

  test("an input CRD is an update of the stored one, and then judges the other inputs", async () => {
    const looser = widgetCrd({ properties: { size: { type: "integer" } } });
    expect(await verdicts([widget("w", { size: 50 }), looser], { state: [crd] })).toEqual(["CREATE", "UPDATE"]);
  });

  describe("a policy on pods", () => {
    const matchConstraints = {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    };
    const demanding = (expression: string) => widgetPolicy(expression, { matchConstraints });
    const pod = (spec = {}) =>
      object("v1", "Pod", "a/p", { spec: { containers: [{ name: "a", image: "a" }], ...spec } });
    const limits = (cpu) =>
      object("v1", "LimitRange", "a/l", { spec: { limits: [{ type: "Container", default: { cpu } }] } });

    test("sees what the server fills in from the other inputs", async () => {
      const state = demanding(
        "object.spec.priority == 10 && object.spec.containers[0].resources.limits.cpu == '1' && !has(object.spec.volumes)",
      );
      const others = [
        limits(1),
        object("scheduling.k8s.io/v1", "PriorityClass", "high", { value: 10 }),
        object("v1", "ServiceAccount", "a/default", { automountServiceAccountToken: false }),
      ];
      expect(await verdicts([pod({ priorityClassName: "high" }), ...others], { state })).toEqual(
        Array(4).fill("CREATE"),
      );
      expect(await verdicts([pod(), limits("lots")])).toEqual([
        containing("the stored LimitRange l cannot be read"),
        containing("quantities must match"),
      ]);
    });

    test.each([
      ["edit", "CREATE"],
      ["view", containing("denied request")],
    ])("knows what the role %s that every cluster has allows", async (name, verdict) => {
      const grant = { roleRef: { kind: "ClusterRole", name }, subjects: [{ kind: "User", name: "bob" }] };
      const state = [
        ...demanding(
          "authorizer.group('').resource('secrets').namespace('a').check('get').allowed() && authorizer.path('/version').check('get').allowed()",
        ),
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "a/bob", grant),
      ];
      expect(await verdicts([pod()], { state, user: impersonate("bob") })).toEqual([verdict]);
    });
  });

  test.each([
    ["extensions/v1beta1", "Ingress", 'did you mean "networking.k8s.io/v1"?'],
    ["v1", "Deployment", 'did you mean "apps/v1"?'],
    ["exmaple.com/v1", "Widget", 'did you mean "example.com/v1"?'],
    ["serving.knative.dev/v1", "Service", undefined],
  ])("%s %s is pointed to where that kind is served, if it is the same one", async (apiVersion, kind, hint) => {
    const [{ errors }] = await dryRun([object(apiVersion, kind, "a")], { state: [crd] });
    expect(errors.map((error) => error.hint)).toEqual([hint]);
  });

  test("a refused one does not count", async () => {
    const broken = widgetCrd({ properties: { size: {} } });
    expect(await verdicts([widget("w"), broken])).toEqual([
      containing("no matches for kind"),
      containing("type: Required value"),
    ]);
    expect((await verdicts([widget("w", { size: 50 }), broken], { state: [crd] }))[0]).toContain(
      "less than or equal to 10",
    );
  });

  test("a param of a custom kind is seen with its defaults", async () => {
    const own = widgetPolicy(
      "object.spec.size <= params.spec.size",
      { paramKind: { apiVersion: "example.com/v1", kind: "Widget" } },
      { paramRef: { name: "limit", parameterNotFoundAction: "Deny" } },
    );
    expect((await verdicts([widget("w", { size: 2 }), widget("limit"), ...own, crd])).slice(0, 2)).toEqual([
      containing("denied request: no"),
      "CREATE",
    ]);
  });

  test("roles among the inputs answer the authorizer", async () => {
    const rbac = "rbac.authorization.k8s.io";
    const state = [crd, ...widgetPolicy("authorizer.group('').resource('nodes').check('get').allowed()")];
    const roles = [
      object(`${rbac}/v1`, "ClusterRole", "reader", {
        rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get"] }],
      }),
      object(`${rbac}/v1`, "ClusterRoleBinding", "reader", {
        roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "reader" },
        subjects: [{ apiGroup: rbac, kind: "Group", name: "system:serviceaccounts:ci" }],
      }),
    ];
    const as = async (name: string) => (await verdicts([widget("w"), ...roles], { state, user: impersonate(name) }))[0];
    expect(await as("system:serviceaccount:ci:deployer")).toBe("CREATE");
    expect(await as("someone")).toContain("denied request");
  });
});

describe("our own API", () => {
  const tiered = runnerSet("a/linux", { priorityTiers: [{ priorityClassName: "high", threshold: 5 }] });

  test("its policies are rendered with the chart values", async () => {
    expect(await verdicts([tiered])).toEqual([containing("denied request")]);
    expect(await verdicts([tiered], { values: { allowedPriorityClasses: ["high"] } })).toEqual(["CREATE"]);
    expect(await verdicts([ours("EgressProxy", "home/p", {})], { releaseNamespace: "home" })).toEqual([
      containing("denied request"),
    ]);
    await expect(dryRun([tiered], { values: { allowedPriorityClass: [] } })).rejects.toThrow(
      "allowedPriorityClass is unknown",
    );
  });

  test("a definition of the same name replaces ours", async () => {
    expect(await verdicts([tiered], { state: policies({ allowedPriorityClasses: ["high"] }) })).toEqual(["CREATE"]);
    const other = widgetCrd(SIZED, { name: "egressproxies.actions-gateway.com" });
    Object.assign(other.spec, {
      group: "actions-gateway.com",
      names: { kind: "EgressProxy", plural: "egressproxies" },
    });
    const inputs = [ours("EgressProxy", "a/p", {}), object("actions-gateway.com/v1", "EgressProxy", "a/p"), other];
    expect(await verdicts(inputs)).toEqual([containing("no matches for kind"), "CREATE", "CREATE"]);
  });

  test("an object stored in one version is updated in another", async () => {
    const stored = runnerSet(
      "a/s",
      {},
      { annotations: { "conversion.actions-gateway.com/acquisition-protocol": "Classic" } },
    );
    const alpha = (acquisitionProtocol) => ({
      ...runnerSet("a/s", { acquisitionProtocol }),
      apiVersion: "actions-gateway.com/v2alpha1",
    });
    expect(await verdicts([alpha("Classic"), alpha("ScaleSet")], { state: [stored] })).toEqual([
      "UPDATE",
      containing("spec.acquisitionProtocol"),
    ]);
  });
});

describe("writes", () => {
  test("an input replaces a stored object that was not applied, and the inputs are left as they are", async () => {
    const state = [crd, widget("a/w", { size: 5, colour: "green" })];
    const inputs = [
      widget("a/w", { colour: "green" }),
      widget("a/w", { colour: "purple" }),
      widget("b/w", { colour: "purple" }),
    ];
    const before = cloneJson([state, inputs]);
    expect(await verdicts(inputs, { state })).toEqual(["UPDATE", containing("is immutable"), "CREATE"]);
    expect((await dryRun(inputs, { state }))[0].object.spec).toEqual({ size: 1, colour: "green" });
    expect([state, inputs]).toEqual(before);
  });

  test("a stored object that cannot be used refuses only its own update", async () => {
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": '{"password": "hunter2' };
    const results = await verdicts([widget("w"), widget("x")], { state: [crd, widget("w", {}, { annotations })] });
    expect(results).toEqual([containing("annotation is not a JSON object"), "CREATE"]);
  });

  test("the namespace option places inputs and state that name none, and refuses another", async () => {
    const inputs = [widget("w"), widget("b/w"), object("v1", "Namespace", "ignored/c")];
    const options = { state: [crd, widget("w")], namespace: "a" };
    expect(await verdicts(inputs, options)).toEqual([
      "UPDATE",
      containing('"b" does not match the namespace "a"'),
      "CREATE",
    ]);
    expect((await dryRun(inputs, options)).map(({ namespace }) => namespace)).toEqual(["a", "b", ""]);
  });

  test("only a kind with no definition at all can be ignored", async () => {
    const inputs = [object("other.io/v1", "Thing", "t"), { ...widget("w"), apiVersion: "example.com/v9" }];
    expect(await dryRun(inputs, { state: [crd] })).toMatchObject([{ allowed: false }, { allowed: false }]);
    expect(await dryRun(inputs, { state: [crd], ignoreUnknownKinds: true })).toMatchObject([
      { allowed: true, skipped: true },
      { allowed: false },
    ]);
  });
});

describe("an AdmissionReview", () => {
  const review = (request) => ({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request });

  test("is judged as exactly its request, and changes nothing for the others", async () => {
    const state = [crd, widget("w", { colour: "green" }), ...widgetPolicy("request.userInfo.username != 'mallory'")];
    const inputs = [
      review({ operation: "CREATE", object: widget("w", { colour: "purple" }) }),
      review({
        operation: "UPDATE",
        object: widget("w", { colour: "green" }),
        oldObject: widget("w", { colour: "purple" }),
      }),
      review({ operation: "CREATE", object: widget("x"), userInfo: { username: "mallory" } }),
      review({ operation: "DELETE", object: null, oldObject: runnerSet("a/s") }),
      review({
        operation: "CREATE",
        object: widgetCrd({ required: ["absent"], properties: { absent: { type: "string" } } }),
      }),
      widget("x"),
    ];
    expect(await verdicts(inputs, { state })).toEqual([
      "CREATE",
      containing("is immutable"),
      containing("denied request"),
      "DELETE",
      "CREATE",
      "CREATE",
    ]);
  });

  test("that is malformed is refused by field", async () => {
    const inputs = [
      review(undefined),
      review({ operation: "CREATE", object: [] }),
      review({ operation: "CREATE", userInfo: { groups: "a" } }),
    ];
    expect(await verdicts(inputs)).toEqual([
      "request.operation: must be CREATE, UPDATE, DELETE or CONNECT",
      "request.object: must be an object",
      "request.userInfo.groups: must be a list of strings",
    ]);
  });
});
