import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { collectDefinitions } from "../../../codegen/definitions/index.ts";
import { diffDefinitions, sidesOf } from "../../../codegen/diff/index.ts";
import { eventually } from "../../testbed/process.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../../testbed/suite.ts";
import { crd, HARMLESS, int, obj, PROVABLE, rules, str } from "./cases.ts";

function compare(before, after) {
  const [from, to] = [before, after].map((objects) => ({
    definitions: collectDefinitions([objects].flat().map((value) => ({ value, where: () => "test" }))),
    state: [],
  }));
  const sides = sidesOf(from, to);
  return Object.assign(diffDefinitions(from.definitions, to.definitions, sides), { sides });
}

const summary = async (before, after) =>
  (await compare(before, after)).map(({ severity, code }) => `${severity} ${code}`);

describe("a schema's changes", () => {
  it.each(HARMLESS)("are safe: %s", async (_, before, after, count) => {
    const changes = await compare(crd(before), crd(after));
    expect(changes.filter(({ severity }) => severity !== "safe")).toEqual([]);
    expect(changes).toHaveLength(count);
  });

  it.each([
    ["a changed default", int({ default: 1 }), int({ default: 2 }), ["breaking default"]],
    ["a new default", int(), int({ default: 2 }), ["review default"]],
    ["no more nulls", str({ nullable: true }), str(), ["breaking nullable"]],
    ["a wider type", int(), { type: "number" }, ["review type"]],
    [
      "a new field with a default that a new rule refuses",
      obj({}),
      obj({ b: int({ default: 1 }) }, rules("!has(self.b)")),
      ["breaking rule-added", "safe field-added"],
    ],
  ])("are classified: %s", async (_, before, after, expected) => {
    expect(await summary(crd(before), crd(after))).toEqual(expected);
  });

  it("fail when a tightening can be neither shown nor ruled out", async () => {
    const [change] = await compare(crd(str({ pattern: "^a+$" })), crd(str({ pattern: "^a+b?$" })));
    expect(change).toMatchObject({ severity: "review", fails: true, witness: undefined });
  });

  it("are never called safe when some object is newly refused", async () => {
    const term = fc.constantFrom("self.a", "self.b");
    const atom = fc.oneof(
      fc
        .tuple(term, fc.constantFrom("<", "<=", ">", ">=", "==", "!="), fc.oneof(term, fc.integer({ min: 0, max: 3 })))
        .map((parts) => parts.join(" ")),
      fc.constantFrom("has(self.a)", "has(self.b)", "!has(self.b)", "has(self.c)", "!has(self.c)", "self.a in [1, 2]"),
    );
    const { rule } = fc.letrec<{ rule: string }>((tie) => ({
      rule: fc.oneof(
        { maxDepth: 2 },
        atom,
        fc
          .tuple(tie("rule"), fc.constantFrom("&&", "||", "=="), tie("rule"))
          .map(([a, op, b]) => `(${a}) ${op} (${b})`),
        tie("rule").map((a) => `!(${a})`),
      ),
    }));
    const values = [undefined, -1, 0, 1, 2, 3, 4];
    let proofs = 0;
    await fc.assert(
      fc.property(
        rule,
        rule,
        fc.constantFrom("", "&&", "||"),
        fc.subarray(["a", "b"]),
        async (first, second, joint, required) => {
          const fields = { a: int({ minimum: 0, maximum: 2 }), b: int() };
          const old = first.replaceAll("self.c", "self.b");
          const pending = compare(
            crd(obj(fields, { required, ...rules(old) })),
            crd(obj({ ...fields, c: int() }, { required, ...rules(joint ? `(${old}) ${joint} (${second})` : second) })),
          );
          if ((await pending).some(({ fails }) => fails)) return;
          proofs++;
          for (const [a, b] of values.flatMap((a) => values.map((b) => [a, b]))) {
            const x = JSON.parse(JSON.stringify({ a, b }));
            const request = {
              operation: "CREATE" as const,
              object: { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, spec: { x } },
            };
            if ((await pending.sides.before.admit(request)).allowed)
              expect((await pending.sides.after.admit(request)).errors).toEqual([]);
          }
        },
      ),
      { seed: 4, numRuns: Number(process.env.DIFF_RUNS ?? 120) },
    );
    expect(proofs).toBeGreaterThan(30);
  });
});

describe("a CRD's changes", () => {
  const base = crd(str());
  const [v1] = base.spec.versions;
  const withSpec = (spec: object, more = {}) => ({ ...base, ...more, spec: { ...base.spec, ...spec } });
  const retired = { ...v1, name: "v0", served: false, storage: false };
  const stored = (...storedVersions: string[]) => withSpec({ versions: [retired, v1] }, { status: { storedVersions } });

  it.each([
    ["a removed kind", [base, crd(str(), {}, "Gadget")], base, ["breaking kind-removed"]],
    ["another scope", base, withSpec({ scope: "Cluster" }), ["breaking scope"]],
    [
      "a removed version",
      withSpec({ versions: [{ ...retired, served: true }, v1] }),
      base,
      ["breaking version-removed"],
    ],
    ["a removed version that holds objects", stored("v0", "v1"), base, ["breaking stored-version-removed"]],
    ["a removed version that holds none", stored("v1"), base, ["safe version-removed"]],
    ["a removed version that may hold some", withSpec({ versions: [retired, v1] }), base, ["review version-removed"]],
    [
      "a new version",
      base,
      withSpec({ versions: [v1, { ...v1, name: "v2", storage: false }] }),
      ["safe version-added"],
    ],
    ["a version no longer served", base, crd(str(), { served: false }), ["breaking unserved"]],
    [
      "a lost selector",
      crd(str(), { selectableFields: [{ jsonPath: ".spec.x" }] }),
      base,
      ["breaking selectable-field"],
    ],
    [
      "what a cluster fills in",
      base,
      withSpec({
        conversion: { strategy: "None" },
        names: { ...base.spec.names, singular: "widget", listKind: "WidgetList" },
      }),
      [],
    ],
  ])("are classified: %s", async (_, before, after, expected) => {
    expect(await summary(before, after)).toEqual(expected);
  });

  it("in a status are shown by a status update", async () => {
    const reporting = (phase) =>
      crd({}, { subresources: { status: {} }, schema: { openAPIV3Schema: obj({ status: obj({ phase }) }) } });
    const [change] = await compare(reporting(str({ enum: ["A", "B"] })), reporting(str({ enum: ["A"] })));
    expect(change.witness).toMatchObject({
      operation: "UPDATE",
      subResource: "status",
      object: { status: { phase: "B" } },
    });
  });

  it("to the name's rules are shown by a name", async () => {
    const named = (more) => crd({}, { schema: { openAPIV3Schema: obj({ spec: obj({}) }, more) } });
    const [change] = await compare(named({}), named(rules("size(self.metadata.name) <= 20")));
    expect(change.witness.object.metadata.name).toHaveLength(21);
  });
});

describe("a policy's changes", () => {
  const widgets = { apiGroups: ["example.com"], apiVersions: ["v1"], resources: ["widgets"], operations: ["CREATE"] };
  const api = (spec = {}, binding = {}) => [
    crd(int()),
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicy",
      metadata: { name: "p" },
      spec: {
        matchConstraints: { resourceRules: [widgets] },
        validations: [{ expression: "object.spec.x <= 10", message: "big" }],
        ...spec,
      },
    },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name: "b" },
      spec: { policyName: "p", validationActions: ["Deny"], ...binding },
    },
  ];
  const checking = (expression: string, more = {}) => api({ validations: [{ expression, message: "big" }], ...more });
  const limited = (limit: number) =>
    checking("object.spec.x <= variables.limit", { variables: [{ name: "limit", expression: `${limit}` }] });
  const warn = { validationActions: ["Warn"] };

  it.each([
    ["a new policy", crd(int()), api(), ["breaking policy-added"]],
    ["a new policy that only warns", crd(int()), api({}, warn), ["safe policy-added"]],
    ["a removed policy", api(), crd(int()), ["review policy-removed"]],
    ["a stricter validation", api(), checking("object.spec.x <= 5"), ["breaking validation"]],
    ["a weaker validation", api(), checking("object.spec.x <= 50"), ["safe validation"]],
    ["a part moved into a variable", api(), limited(10), []],
    ["a changed variable", limited(10), limited(5), ["breaking validation"]],
    ["a binding that starts to deny", api({}, warn), api(), ["breaking binding"]],
    ["a binding that stops denying", api(), api({}, warn), ["review binding"]],
    [
      "a dropped selector",
      api({}, { matchResources: { objectSelector: { matchLabels: { a: "b" } } } }),
      api(),
      ["breaking binding"],
    ],
    [
      "a dropped match condition",
      api({ matchConditions: [{ name: "c", expression: "object.metadata.name == 'x'" }] }),
      api(),
      ["breaking match-conditions"],
    ],
    [
      "what a cluster fills in",
      api(),
      api({
        failurePolicy: "Fail",
        matchConstraints: {
          matchPolicy: "Equivalent",
          objectSelector: {},
          resourceRules: [{ ...widgets, scope: "*" }],
        },
      }),
      [],
    ],
  ])("are classified: %s", async (_, before, after, expected) => {
    expect(await summary(before, after)).toEqual(expected);
  });

  it("over pods are shown by a pod", async () => {
    const matchConstraints = {
      resourceRules: [{ ...widgets, apiGroups: [""], resources: ["pods"] }],
      namespaceSelector: { matchLabels: { tier: "prod" } },
    };
    const [change] = await compare(
      crd(int()),
      checking("!object.spec.?hostNetwork.orValue(false)", { matchConstraints }),
    );
    expect(change.witness).toMatchObject({
      namespaceLabels: { tier: "prod" },
      object: { kind: "Pod", spec: { hostNetwork: true } },
    });
  });
});

describeWith(CONTROL_PLANE, "a witness, on a real API server", () => {
  const cluster = useControlPlane();
  const query = { dryRun: "All", fieldValidation: "Strict" };

  it.concurrent.each(PROVABLE.map((each, i) => [...each, i] as const))(
    "is admitted, then refused: %s",
    async (_, before, after, code, i) => {
      const [from, to] = [before, after].map((field) => crd(field, {}, `Case${i}`));
      const change = (await compare(from, to)).find((each) => each.code === code);
      expect(change).toMatchObject({ severity: "breaking", witness: expect.anything() });
      const { object, oldObject, errors } = change.witness;
      expect(JSON.stringify(object).length).toBeLessThan(250);

      const { api } = cluster;
      await api.apply(from);
      const created = oldObject && (await api.create(oldObject)).body;
      const send = () =>
        created ? api.replace({ ...object, metadata: created.metadata }, { query }) : api.create(object, { query });
      expect((await send()).text).not.toContain('"Failure"');
      await api.apply(to);
      await eventually(async () => expect((await send()).body.message).toContain(errors[0].message));
    },
  );
});
