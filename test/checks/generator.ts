import {
  binding,
  crd,
  EMBEDDED,
  INT_OR_STRING,
  LIST_KEYS,
  LIST_TYPE,
  MAP_TYPE,
  matching,
  PRESERVE,
  policy,
  RULES,
  version,
} from "./builders.ts";

const NAMES = ["a", "b", "c", "name", "kind", "metadata", "x-y", "namespace"];
const BOUNDS = [0, 1, 3, 16, 64, 253, 1000, 4096, 100_000];

/** Values for each keyword, most of them wrong in most places. */
const SLIPS = {
  type: ["", "object", "array", "string", "integer", "null", "text", null],
  default: [
    2 ** 31,
    1,
    "a",
    "",
    {},
    [],
    { a: 1 },
    { odd: true },
    [{}],
    null,
    true,
    1.5,
    { apiVersion: "v1", kind: "A" },
  ],
  nullable: [true, false],
  description: ["a", ""],
  title: ["a"],
  example: [1],
  format: ["int64", "date-time", "duration", "byte", "int32", "ipv4", "colour", "date"],
  pattern: ["^a+$", "(", "(?=a)", "\\pL", "a{1001}", "(?i)a", "\\1"],
  enum: [["a", "bb"], [1], [null], []],
  required: [["a"], ["nope"]],
  minimum: [2],
  maxLength: [-1, 0, 2],
  maxItems: [-1, 0, 2],
  uniqueItems: [true, false],
  items: [null, {}, [{}], { type: "string" }, { type: "object", nullable: true }],
  properties: [null, { a: {} }, { metadata: { type: "object" } }, { kind: { type: "integer" } }],
  additionalProperties: [true, false, {}, { type: "string", default: "a" }],
  anyOf: [
    [{ type: "integer" }, { type: "string" }],
    [{ required: ["a"] }],
    [{ type: "string" }],
    [{ additionalProperties: { type: "a" } }],
  ],
  allOf: [
    [{ anyOf: [{ type: "integer" }, { type: "string" }] }],
    [{ properties: { a: { maxLength: 1 } } }],
    [{ items: { default: 1 } }],
  ],
  oneOf: [[{ required: ["a"] }, { required: ["b"] }], [{ [RULES]: [{ rule: "" }] }], [{ [LIST_TYPE]: "set" }]],
  not: [{}, { nullable: true }, { properties: { metadata: {} } }, { additionalProperties: false }],
  $ref: ["#/a", ""],
  id: ["a"],
  dependencies: [{}, { a: { uniqueItems: true } }],
  [PRESERVE]: [true, true, false],
  [EMBEDDED]: [true],
  [INT_OR_STRING]: [true],
  [LIST_TYPE]: ["set", "map", "atomic", ""],
  [LIST_KEYS]: [["a"], ["a", "a"], ["name", "b"]],
  [MAP_TYPE]: ["atomic", "granular", "x"],
};

const STRAYS = [
  "",
  " ",
  "a",
  "A",
  "a b",
  "a\nb",
  "*",
  "*/*",
  "a/b",
  "v1",
  ".a",
  ".spec.a",
  "Deny",
  "Warn",
  "In",
  "Exists",
  "é",
];

/** A seeded source of CRDs, policies and bindings, about half of them broken. */
export function generator(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  function below(limit: number) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  }
  const chance = (percent) => below(100) < percent;
  const pick = (values) => structuredClone(values[below(values.length)]);
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, i) => make(i));
  const maybe = (percent, fields) => (chance(percent) ? fields : {});

  /** A condition on the value `x`, which has this schema. */
  function condition(x, schema, depth = 0) {
    if (chance(2)) return pick([x, `${x}.nope == 1`, `${x} ==`, `${x} == 1.5`, "nope(1)", `${x}.matches('(')`]);
    const v = `v${depth}`;
    if (schema[INT_OR_STRING]) return pick([`type(${x}) == int || ${x}.endsWith('%')`, `${x}.matches('^[0-9]+%$')`]);
    if (schema.type === "string") {
      const tests = [
        ".size() < 9",
        ".matches('^[a-z]+(-[a-z]+)*$')",
        ".startsWith('a')",
        " in ['a', 'b']",
        " != ''",
        ".lowerAscii() == 'a'",
        ".split('/').size() < 3",
        `.contains(${x})`,
        ".replace('a', 'bb') != 'c'",
      ];
      return chance(80) ? x + pick(tests) : `${pick(["isURL", "isIP", "isCIDR", "isQuantity", "isSemver"])}(${x})`;
    }
    if (schema.type === "array") {
      return pick([
        `${x}.${pick(["all", "exists", "exists_one"])}(${v}, ${condition(v, schema.items, depth + 1)})`,
        `${x}.all(${v}, ${x}.exists_one(w, w == ${v}))`,
        `${x}.filter(${v}, ${condition(v, schema.items, depth + 1)}).size() < 2`,
        `${x}.all(i, ${v}, ${condition(v, schema.items, depth + 1)})`,
        `size(${x}) == 0 || ${condition(`${x}[0]`, schema.items, depth + 1)}`,
        `sets.contains(${x}, ${x})`,
      ]);
    }
    if (schema.additionalProperties) {
      return `${x}.all(${v}, ${chance(40) ? `${v}.matches('^a')` : condition(`${x}[${v}]`, schema.additionalProperties, depth + 1)})`;
    }
    if (schema.type !== "object") return { integer: `${x} >= 1`, number: `${x} < 1.5`, boolean: `!${x}` }[schema.type];
    const name = pick(Object.keys(schema.properties));
    const field = `${x}.${{ "x-y": "x__dash__y", namespace: "__namespace__" }[name] ?? name}`;
    return `(!has(${field}) || ${condition(field, schema.properties[name], depth)})`;
  }

  function rule(schema) {
    const transition = chance(12);
    const optional = transition && chance(40);
    return {
      rule: optional
        ? "!oldSelf.hasValue() || oldSelf.value() == self"
        : transition
          ? "self == oldSelf"
          : condition("self", schema),
      ...maybe(optional ? 90 : 1, { optionalOldSelf: true }),
      ...maybe(20, { message: "no" }),
      ...maybe(12, {
        messageExpression: pick(["'no'", "'%s'.format([self])", `${condition("self", schema)} ? 'a' : 'b'`]),
      }),
      ...maybe(schema.properties ? 15 : 1, { fieldPath: `.${pick(Object.keys(schema.properties ?? { a: 1 }))}` }),
    };
  }

  function sample(schema) {
    if (schema.type === "array") return some(2, () => sample(schema.items));
    if (schema.additionalProperties) return { a: sample(schema.additionalProperties) };
    if (schema.type !== "object")
      return pick({ string: ["a", "", "B"], number: [1, 2.5], boolean: [true, false] }[schema.type] ?? [0, 1, 7]);
    return Object.fromEntries(
      Object.entries(schema.properties).flatMap(([name, each]) => (chance(70) ? [[name, sample(each)]] : [])),
    );
  }

  function shape(depth) {
    const bound = (keyword) => maybe(75, { [keyword]: pick(BOUNDS) });
    const kind = pick([
      "string",
      "string",
      "scalar",
      ...(depth > 0 ? ["object", "object", "list", "list", "keyed", "map"] : []),
    ]);
    if (kind === "string") return { type: "string", ...bound("maxLength") };
    if (kind === "scalar")
      return pick([
        { type: "integer" },
        { type: "number" },
        { type: "boolean" },
        { [INT_OR_STRING]: true, ...bound("maxLength") },
      ]);
    if (kind === "object") return fields(depth - 1);
    if (kind === "map") return { type: "object", additionalProperties: schema(depth - 1), ...bound("maxProperties") };
    if (kind === "list") return { type: "array", items: schema(depth - 1), ...bound("maxItems") };
    const items = { ...fields(depth - 1), required: ["name"] };
    items.properties.name = { type: "string", ...bound("maxLength") };
    return { type: "array", items, [LIST_TYPE]: "map", [LIST_KEYS]: ["name"], ...bound("maxItems") };
  }

  function fields(depth) {
    const names = [pick(NAMES), ...some(2, () => pick(NAMES))];
    const properties = Object.fromEntries(names.map((name) => [name, schema(depth)]));
    return { type: "object", properties, ...maybe(30, { required: [names[0]] }), ...maybe(4, { [EMBEDDED]: true }) };
  }

  function schema(depth) {
    const node = shape(depth);
    if (chance(30)) node[RULES] = [rule(node), ...some(1, () => rule(node))];
    if (chance(6)) node.default = sample(node);
    return node;
  }

  function nodes(node) {
    const children = [node.items, node.additionalProperties, ...Object.values(node.properties ?? {})].filter(Boolean);
    return [node, ...children.flatMap(nodes)];
  }

  function root() {
    const top = { type: "object", properties: { spec: schema(3), ...maybe(20, { metadata: { type: "object" } }) } };
    if (chance(20)) top[RULES] = [{ rule: condition("self.spec", top.properties.spec) }];
    const all = nodes(top);
    for (const keyword of chance(45) ? some(3, () => pick(Object.keys(SLIPS))) : [])
      all[below(all.length)][keyword] = pick(SLIPS[keyword]);
    return top;
  }

  /** Changes or removes one value outside the schemas, keeping its JSON type. */
  function damage(value) {
    const places = [];
    (function collect(holder) {
      for (const [key, each] of Object.entries(holder)) {
        places.push([holder, key]);
        if (each && typeof each === "object" && key !== "openAPIV3Schema") collect(each);
      }
    })(value);
    const [holder, key] = places[below(places.length)];
    const old = holder[key];
    if (chance(25)) holder[key] = null;
    else if (typeof old === "string") holder[key] = pick(STRAYS);
    else if (typeof old === "boolean") holder[key] = !old;
    else if (Array.isArray(old) && old.length > 0)
      old.push(typeof old[0] === "string" && chance(60) ? pick(STRAYS) : pick(old));
  }

  function damaged(object, percent) {
    while (chance(percent)) damage(object.spec);
    return object;
  }

  function anyCrd() {
    const first = root();
    const extras = () => ({
      ...maybe(40, {
        subresources: {
          status: {},
          ...maybe(30, { scale: { specReplicasPath: ".spec.a", statusReplicasPath: ".status.a" } }),
        },
      }),
      ...maybe(30, { additionalPrinterColumns: [{ name: "A", type: "string", jsonPath: ".spec.a" }] }),
      ...maybe(10, { deprecated: true, deprecationWarning: "old" }),
    });
    const versions = [
      version("v1", first, extras()),
      ...(chance(25) ? [version("v2", chance(50) ? first : root(), extras())] : []),
    ];
    const clientConfig = pick([
      { url: "https://example.com/a" },
      { service: { name: "a", namespace: "b", path: "/c" } },
    ]);
    const conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
    return damaged(crd({ versions, names: { shortNames: ["w"] }, ...maybe(15, { conversion }) }), 20);
  }

  const selector = () => ({ matchLabels: { a: "b" }, matchExpressions: [{ key: "a", operator: "In", values: ["b"] }] });
  const match = () => ({
    resourceRules: [matching(maybe(30, { resources: ["pods/*", "*"], resourceNames: ["a"], scope: "*" }))],
    ...maybe(20, { excludeResourceRules: [matching()], matchPolicy: "Exact" }),
    ...maybe(20, { [pick(["namespaceSelector", "objectSelector"])]: selector() }),
  });

  function anyPolicy() {
    const roots = [
      "object.spec",
      "object.spec",
      "oldObject.spec",
      "object.a",
      "params.data",
      "variables.v0",
      "request.userInfo.groups",
      "namespaceObject.metadata.labels",
    ];
    const test = () => condition(chance(75) ? "object.spec" : pick(roots), shape(1));
    const text = () =>
      pick(["'a'", "string(object.a)", "request.name", `${test()} ? 'a' : 'b'`, chance(20) ? "object.a" : "'b'"]);
    const spec = {
      matchConstraints: match(),
      ...maybe(60, { failurePolicy: "Fail", paramKind: { apiVersion: "example.com/v1", kind: "Limit" } }),
      matchConditions: some(1, (i) => ({ name: `c${i}`, expression: test() })),
      variables: some(2, (i) => ({
        name: `v${i}`,
        expression: pick([test(), text(), "object.spec", "[1]", "{'a': 'b'}"]),
      })),
      validations: [
        {
          expression: test(),
          ...maybe(30, { message: "no", reason: "Invalid" }),
          ...maybe(30, { messageExpression: text() }),
        },
      ],
      auditAnnotations: some(1, (i) => ({ key: `k${i}`, valueExpression: text() })),
    };
    return damaged(policy(spec), 35);
  }

  function anyBinding() {
    const paramRef = { ...pick([{ name: "a" }, { selector: selector() }]), parameterNotFoundAction: "Deny" };
    return damaged(binding({ ...maybe(50, { paramRef }), ...maybe(50, { matchResources: match() }) }), 55);
  }

  return () => (chance(70) ? anyCrd() : chance(75) ? anyPolicy() : anyBinding());
}
