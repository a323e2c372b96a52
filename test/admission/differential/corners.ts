import { eventually } from "../../testbed/process.ts";
import { inParallel, Judge, type Tally } from "./judge.ts";
import { policyAndBindings } from "./policy-generator.ts";

const GROUP = "corners.example.com";
const PATH = `/apis/${GROUP}/v1/namespaces/default/corners`;

const text = { type: "string", maxLength: 22_000 };
const ruled = (schema: object, ...rules: object[]) => ({ ...schema, "x-kubernetes-validations": rules });
const setOf = (items: object) => ({ type: "array", maxItems: 4, "x-kubernetes-list-type": "set", items });
// Quick to run, yet it costs fifty for each character searched.
const search = (name: string) => `!${name}.contains('${"b".repeat(5000)}')`;

const properties = {
  dear: ruled(text, { rule: search("self") }, { rule: "false" }),
  many: ruled(text, ...Array.from({ length: 13 }, (_, index) => ({ rule: `${search("self")} || ${index} < 0` }))),
  explained: ruled(text, { rule: "false", messageExpression: `${search("self")} ? 'a' : 'b'` }),
  wordy: ruled(text, { rule: "false", message: "too long to show", messageExpression: "self" }),
  numbers: ruled(setOf({ type: "number" }), { rule: "size(self + self) > 0" }, { rule: "self == self" }),
  letters: ruled(
    setOf({ type: "string", maxLength: 1 }),
    { rule: "size(self + ['x']) > 1" },
    { rule: "size(self + ['x']) == 2" },
    { rule: "self == ['x']" },
  ),
  records: ruled(
    setOf({ type: "object", "x-kubernetes-map-type": "atomic" }),
    { rule: "self + self == self" },
    { rule: "self == self" },
  ),
  closed: { type: "object", additionalProperties: false },
  open: { type: "object", additionalProperties: true },
  free: { "x-kubernetes-preserve-unknown-fields": true },
  defaulted: {
    type: "array",
    items: { type: "object", default: {}, properties: { a: { type: "string", default: "x" } } },
  },
  nulled: {
    type: "object",
    properties: {
      inner: {
        type: "object",
        default: { a: null },
        properties: { a: { "x-kubernetes-preserve-unknown-fields": true } },
      },
    },
  },
  template: {
    type: "object",
    "x-kubernetes-embedded-resource": true,
    properties: {
      kind: { type: "string", default: "Pod" },
      apiVersion: { type: "string", default: "v1" },
      metadata: { type: "object", default: {}, properties: { name: { type: "string", default: "inner" } } },
    },
  },
};

const status = { type: "object", additionalProperties: { type: "integer", minimum: 1 }, anyOf: [{ required: ["a"] }] };
const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties }, status } } };

const DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `corners.${GROUP}` },
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: { kind: "Corner", plural: "corners" },
    versions: [
      { name: "v1", served: true, storage: true, schema, subresources: { status: {} } },
      { name: "v1alpha1", served: true, storage: false, schema, deprecated: true },
      { name: "v1beta1", served: true, storage: false, schema, deprecated: true, deprecationWarning: "move on" },
      { name: "v2beta1", served: true, storage: false, schema },
      { name: "v2", served: false, storage: false, schema },
    ],
  },
};

const asking = (name: string, memory: string) => ({ name, image: "a", resources: { requests: { memory } } });
/** Its own request is a sum of quantities in two notations. */
const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "summed", namespace: "default" },
  spec: {
    automountServiceAccountToken: false,
    resources: { limits: { memory: "1Gi" } },
    initContainers: [{ ...asking("side", "1e3"), restartPolicy: "Always" }],
    containers: [asking("main", "500m")],
  },
};

function costlyPolicy(name: string, spec: object) {
  const resourceRules = [
    { apiGroups: [GROUP], apiVersions: ["v1"], resources: ["corners"], operations: ["CREATE"], resourceNames: [name] },
  ];
  return policyAndBindings(name, { matchConstraints: { resourceRules }, ...spec }, [{ validationActions: ["Deny"] }]);
}

const dear = search("string(object.spec.free)");
const repeated = (count: number, make: (index: number) => object) =>
  Array.from({ length: count }, (_, index) => make(index));
const POLICIES = {
  validations: { validations: repeated(13, () => ({ expression: dear })) },
  conditions: {
    matchConditions: repeated(4, (index) => ({ name: `c${index}`, expression: dear })),
    validations: [{ expression: "true" }],
  },
  messages: { validations: repeated(13, () => ({ expression: "true", messageExpression: `${dear} ? 'a' : 'b'` })) },
  variable: {
    variables: [{ name: "v", expression: dear }],
    validations: repeated(13, () => ({ expression: "variables.v" })),
  },
  ignored: {
    failurePolicy: "Ignore",
    validations: [{ expression: "false" }, ...repeated(13, () => ({ expression: dear }))],
  },
  last: { validations: [{ expression: "false" }] },
};

const corner = (fields: object, metadata: object = {}) => ({
  apiVersion: `${GROUP}/v1`,
  kind: "Corner",
  metadata: { name: "a", ...metadata },
  ...fields,
});

export async function compareCorners(api, tally: Tally) {
  const judge = new Judge(api, tally, "corners");
  const policies = Object.entries(POLICIES).flatMap(([name, spec]) => costlyPolicy(name, spec));
  await judge.install(DEFINITION, ...policies, { apiVersion: "v1", kind: "Namespace", metadata: { name: "ending" } });
  await eventually(
    async () => (await api.create(corner({}, { name: "last" }), { query: { dryRun: "All" } })).status === 422,
  );
  await judge.install({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "default", namespace: "default" },
  });
  judge.cluster.add((await api.send("DELETE", "/api/v1/namespaces/ending")).body);
  const [stored] = await Promise.all(
    ["stored", "leaving"].map((name) => judge.write("POST", PATH, corner({}, { name, finalizers: ["a.b/c"] }))),
  );
  const nulled = await judge.write("POST", PATH, corner({ spec: { nulled: {} } }, { name: "nulled" }));
  const leaving = (await api.send("DELETE", `${PATH}/leaving`)).body;
  judge.cluster.add(leaving);

  const create =
    (object, options = {}, request = {}) =>
    async () =>
      judge.compare(
        await api.collection({ ...object, metadata: object.metadata ?? {} }),
        { operation: "CREATE", object, ...request },
        options,
      );
  const update =
    (old, metadata: object, fields = {}, subResource?: string, options = {}) =>
    () => {
      const object = { ...old, ...fields, metadata: { ...old.metadata, ...metadata } };
      const path = `${PATH}/${object.metadata.name}${subResource ? `/${subResource}` : ""}`;
      return judge.compare(path, { operation: "UPDATE", object, subResource }, options);
    };
  const sized = [10, 5200, 19_000, 21_000].map((length) => "a".repeat(length));
  const twice = { text: JSON.stringify(corner({ spec: { free: 2, x: 1 } })).replace('"free"', '"free":1,"free"') };
  await inParallel(
    [
      ...["dear", "many", "explained", "wordy"].flatMap((key) =>
        sized.map((value) => create(corner({ spec: { [key]: value } }))),
      ),
      ...Object.keys(POLICIES).flatMap((name) =>
        sized.slice(1).map((free) => create(corner({ spec: { free } }, { name }))),
      ),
      ...[{ closed: { a: 1 } }, { open: { a: { b: 1 }, c: null } }, { defaulted: [null, {}] }, { template: {} }].map(
        (spec) => create(corner({ spec }), {}, { fieldValidation: "Warn" }),
      ),
      create(corner({ spec: { numbers: [0.5, 1] } })),
      create(corner({ spec: { records: [{}] } })),
      create(POD, { warnings: /^$/ }),
      create(corner({ spec: { letters: ["a"] } })),
      ...["Strict", "Warn", "Ignore"].map((fieldValidation) =>
        create(corner({ spec: { free: 2, x: 1 } }), twice, { fieldValidation, duplicateFields: [["spec", "free"]] }),
      ),
      ...["v1alpha1", "v1beta1", "v2beta1"].map((version) => create(corner({ apiVersion: `${GROUP}/${version}` }))),
      () =>
        judge.compare(
          PATH.replace("/v1/", "/v2/"),
          { operation: "CREATE", object: corner({ apiVersion: `${GROUP}/v2` }) },
          { verdictOnly: true },
        ),
      create(corner({ metadata: { generateName: "a".repeat(70) } })),
      create(corner({ metadata: undefined }), {}, { namespace: "default" }),
      create(corner({}, { namespace: "ending" })),
      create(corner({}, { annotations: { a: "é".repeat(140_000) } })),
      create(corner({ spec: { free: "a".repeat(3_200_000) } })),
      create(corner({ spec: { template: { metadata: { name: {}, labels: { a: {} } } } } })),
      create(corner({}, { labels: { a: {} }, annotations: { a: [] } })),
      update(nulled, {}, { spec: { nulled: {} } }),
      update(nulled, { labels: { a: "b" } }),
      update(stored, { resourceVersion: "1" }),
      update(stored, { uid: "another" }, {}, undefined, { verdictOnly: true }),
      update(stored, { name: "absent", uid: undefined }),
      update(stored, { deletionTimestamp: "2030-01-01T00:00:00Z", deletionGracePeriodSeconds: 5 }),
      update(stored, { labels: { ignored: "yes" } }, { status: { a: 1 }, spec: { free: 1 } }, "status"),
      update(stored, {}, { status: { b: 0 } }, "status"),
      update(leaving, { finalizers: ["a.b/c", "a.b/d"] }),
      update(leaving, { deletionTimestamp: undefined, labels: { a: "b" } }),
      () =>
        judge.compare("/api/v1/namespaces/default", {
          operation: "DELETE",
          name: "default",
          resource: { group: "", version: "v1", resource: "namespaces" },
        }),
    ],
    8,
  );
}
