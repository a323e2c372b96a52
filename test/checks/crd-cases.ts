import {
  crd,
  EMBEDDED,
  INT_OR_STRING,
  integer,
  LIST_KEYS,
  LIST_TYPE,
  list,
  MAP_TYPE,
  map,
  object,
  PRESERVE,
  rules,
  string,
  version,
  withRoot,
  withSpec,
  withVersion,
} from "./builders.ts";

const webhook = (clientConfig, conversionReviewVersions = ["v1"]) =>
  crd({ conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions } } });
const service = (more) => webhook({ service: { name: "a", namespace: "b", ...more } });
const column = (more) =>
  withVersion({ additionalPrinterColumns: [{ name: "A", type: "string", jsonPath: ".a", ...more }] });
const scale = (more) =>
  withVersion({ subresources: { scale: { specReplicasPath: ".spec.n", statusReplicasPath: ".status.n", ...more } } });
const letters = "abcdefghi".split("");
const wide = object({
  metadata: object({ name: string() }),
  spec: object({
    ...Object.fromEntries(letters.map((name) => [name, string()])),
    all: list(string()),
    by: map(string()),
  }),
});
const selecting = (...paths) => ({ selectableFields: paths.map((jsonPath) => ({ jsonPath })) });
const selectable = (...paths) => withVersion(selecting(...paths), wide);
const withStatus = (root) => withVersion({ subresources: { status: {} } }, root);
const keyed = (items, keys = ["k"]) => list(items, { [LIST_TYPE]: "map", [LIST_KEYS]: keys });
const item = (more = {}) => object({ k: string({ maxLength: 9 }), n: integer(more) }, { required: ["k"] });
const resource = (properties, more = {}) => object(properties, { [EMBEDDED]: true, ...more });
const ruled = (...each) =>
  withSpec(object({ a: string({ maxLength: 9 }), n: integer(), m: map(string()) }, rules(...each)));
const intOrString = [{ type: "integer" }, { type: "string" }];
const pairs = "self.all(a, self.all(b, a == b))";
const squared = (maxItems, count = 1) => list(integer(), { maxItems, ...rules(...Array(count).fill(pairs)) });
const approved = (text) => crd({ group: "x.k8s.io" }, { annotations: { "api-approved.kubernetes.io": text } });

/** By the code of the first error, or "accepted". */
export const CRD_CASES = {
  accepted: {
    "a small CRD": crd(),
    "a namespace, which is ignored": crd({}, { namespace: "a" }),
    "nulls and empty values": withSpec(
      object({ a: string({ default: null, enum: [], pattern: "", nullable: false }) }),
    ),
    "an approved protected group": approved("https://example.com/pull/1"),
    "an unapproved protected group": approved("unapproved, for now"),
    "a webhook by URL": webhook({ url: "https://example.com:8443/convert", caBundle: "YQ==" }, ["v2", "v1"]),
    "a webhook by service": service({ path: "/a/b/", port: 1 }),
    "a malformed column path": column({ jsonPath: ".a[" }),
    "a scale subresource": scale({ labelSelectorPath: "" }),
    "selectable fields": selectable(".spec.a", ".spec.by.key"),
    "properties beside additionalProperties true": withSpec(object({ a: string() }, { additionalProperties: true })),
    "int-or-string in anyOf": withSpec({ [INT_OR_STRING]: true, anyOf: intOrString }),
    "int-or-string in allOf": withSpec({ [INT_OR_STRING]: true, allOf: [{ anyOf: intOrString }, { minimum: 1 }] }),
    "an undeclared field in a deep junctor": withSpec(object({}, { anyOf: [{ properties: { a: { minimum: 1 } } }] })),
    "a bad default below a map": withSpec(map(integer({ default: "a" }))),
    "unknown metadata in a default": withSpec(
      resource({}, { [PRESERVE]: true, default: { apiVersion: "v1", kind: "A", metadata: { odd: 1 } } }),
    ),
    "any default for int-or-string": withSpec({ [INT_OR_STRING]: true, default: true }),
    "a default too large for its format": withSpec(integer({ format: "int32", default: 2 ** 31 })),
    "a default that a junctor closes off": withSpec(
      map(string(), { allOf: [{ additionalProperties: false }], default: { a: "b" } }),
    ),
    "an unknown format": withSpec(string({ format: "colour" })),
    "keys that every object inherits": withSpec(
      object(
        JSON.parse('{"__proto__":{"type":"string"},"constructor":{"type":"string"}}'),
        rules("has(self.constructor)"),
      ),
    ),
    "a rule with everything": ruled({
      rule: "self.n > 0",
      messageExpression: "self.a",
      reason: "FieldValueForbidden",
      fieldPath: ".m['a.b']",
    }),
    "oldSelf in a map list": withSpec(keyed(item(rules("self >= oldSelf")))),
    "an optional oldSelf": ruled({ rule: "!oldSelf.hasValue() || oldSelf.value().n <= self.n", optionalOldSelf: true }),
    "a rule on the name": withRoot(object({}, rules("self.metadata.name.size() < 9"))),
    "a rule just within budget": withSpec(squared(1200)),
  },
  malformed: {
    "a wrong type below items": withSpec(list({ type: 3 })),
    "a string for additionalProperties": withSpec(map("string")),
  },
  metadata: {
    "a name that is not plural.group": crd({}, { name: "gadgets.example.com" }),
    "no name": crd({}, { name: "" }),
    "a bad label": crd({}, { labels: { "a b": "c d" } }),
  },
  names: {
    "a group without a dot": crd({ group: "example" }),
    "no scope": crd({ scope: "" }),
    "an unknown scope": crd({ scope: "Global" }),
    "no kind": crd({ names: { kind: "" } }),
    "a bad kind": crd({ names: { kind: "A_b" } }),
    "a list kind that is the kind": crd({ names: { listKind: "Widget" } }),
    "bad short names and categories": crd({ names: { shortNames: ["A"], categories: ["a", "1"] } }),
  },
  approval: { "a protected group": crd({ group: "x.kubernetes.io" }), "a bad approval": approved("yes") },
  versions: {
    "no versions": crd({ versions: [] }),
    "a null version": crd({ versions: [null] }),
    "no schema": withVersion({ schema: {} }),
    "a bad version name": withVersion({ name: "V1" }),
    "a repeated version": crd({ versions: [version(), version("v1", undefined, { storage: false })] }),
    "no storage version": withVersion({ storage: false }),
    "two storage versions": crd({ versions: [version(), version("v2", undefined, { storage: true })] }),
  },
  deprecation: {
    "a warning without deprecation": withVersion({ deprecationWarning: "old" }),
    "an empty warning": withVersion({ deprecated: true, deprecationWarning: "" }),
    "a long warning with a line break": withVersion({ deprecated: true, deprecationWarning: `${"é".repeat(200)}\n` }),
  },
  conversion: {
    "no strategy": crd({ conversion: {} }),
    "an unknown strategy": crd({ conversion: { strategy: "Magic" } }),
    "a webhook that is not used": crd({ conversion: { ...service({}).spec.conversion, strategy: "None" } }),
    "no webhook": crd({ conversion: { strategy: "Webhook" } }),
    "neither URL nor service": webhook({}),
    "a URL with too much": webhook({ url: "http://example.com/?a#b" }),
    "a URL that does not parse": webhook({ url: "https://a b/" }),
    "a service without a name": service({ name: "" }),
    "a bad port and path": service({ port: 0, path: "a//B" }),
    "bad review versions": webhook({ url: "https://a" }, ["v2", "v2", "V"]),
  },
  column: {
    "an empty column": column({ name: "", type: "", jsonPath: "" }),
    "a wrong column": column({ type: "text", format: "name", jsonPath: "a" }),
    "a wrong column in one version": crd({ versions: [version("v2"), column({ type: "text" }).spec.versions[0]] }),
  },
  subresource: {
    "scale without paths": scale({ specReplicasPath: "", statusReplicasPath: "" }),
    "scale paths elsewhere": scale({ specReplicasPath: ".status.n", statusReplicasPath: "n", labelSelectorPath: ".a" }),
  },
  "selectable-field": {
    "bad selectable paths": selectable("", ".spec.nope", ".spec['a']", "spec"),
    "selectable metadata, lists and repeats": selectable(".metadata.name", ".spec.all", ".spec.a", ".spec.a"),
    "nine selectable fields": selectable(...letters.map((name) => `.spec.${name}`)),
    "the same selectable fields over different schemas": crd({
      versions: [version("v1", wide, selecting(".spec.a")), version("v2", undefined, selecting(".spec.a"))],
    }),
    "different selectable fields over the same schema": crd({
      versions: [version("v1", wide, selecting(".spec.a")), version("v2", wide)],
    }),
  },
  keyword: {
    "preserveUnknownFields on the CRD": crd({ preserveUnknownFields: true }),
    "an unknown type": withSpec({ type: "text" }),
    "the null type": withSpec({ type: "null" }),
    "a reference": withSpec({ $ref: "#/a" }),
    "a $schema": withRoot(object({}, { $schema: "a" })),
    "unsupported keywords": withSpec(
      object(
        {},
        {
          id: "a",
          additionalItems: false,
          patternProperties: { a: {} },
          definitions: { a: { type: "x" } },
          dependencies: { a: ["b"] },
        },
      ),
    ),
    "a list of item schemas": withSpec(list([string({ uniqueItems: true })])),
    uniqueItems: withSpec(list(string(), { uniqueItems: true })),
    "a closed object": withSpec(object({ a: string() }, { additionalProperties: false })),
    "preserve-unknown-fields false": withSpec(object({}, { [PRESERVE]: false })),
    "a nullable root": withRoot(object({}, { nullable: true })),
    "a junctor at the root beside status": withStatus(object({}, { anyOf: [{ required: ["spec"] }] })),
    "an empty list at the root beside status": withStatus(object({}, { allOf: [] })),
    "a string root beside status": withStatus(string()),
    "a default for the name": withRoot(object({ metadata: object({ name: string({ default: "a" }) }) })),
    "a default for every embedded label": withSpec(
      resource({ metadata: object({ labels: map(string({ default: "a" })) }) }),
    ),
    "a resource inside metadata": withSpec(resource({ metadata: object({ a: resource({ b: string() }) }) })),
  },
  structural: {
    "no types": withRoot({ properties: { a: {}, b: list({}), c: null } }),
    "a list without items": withSpec({ type: "array" }),
    "a map at the root": withRoot(map(string())),
    "int-or-string with other extensions": withSpec({ [INT_OR_STRING]: true, [PRESERVE]: true, [EMBEDDED]: true }),
    "an embedded map": withSpec(map(string(), { [EMBEDDED]: true })),
    "mistyped type fields": withRoot(object({ kind: integer(), apiVersion: integer(), metadata: string() })),
    "restricted labels": withRoot(object({ metadata: object({ labels: map(string()) }) })),
    "a described metadata": withRoot(object({ metadata: object({}, { description: "a" }) })),
    "structure inside a junctor": withSpec(
      object(
        {},
        {
          oneOf: [string({ title: "a", default: "", nullable: true, ...rules("true") })],
          not: { properties: { metadata: {} }, additionalProperties: true },
        },
      ),
    ),
    "an undeclared field in a root junctor": withRoot(
      object({ a: string() }, { allOf: [{ properties: { a: { items: {} }, b: {} } }] }),
    ),
    "a fault in one version": crd({ versions: [version(), version("v2", object({ a: {} }))] }),
  },
  pattern: {
    lookahead: withSpec(string({ pattern: "^(?!a)" })),
    "a pattern in a junctor": withSpec(string({ not: { pattern: "(" } })),
  },
  "list-type": {
    "a map type on a string": withSpec(string({ [MAP_TYPE]: "loose" })),
    "a list type on a string": withSpec(string({ [LIST_TYPE]: "bag" })),
    "a set of objects": withSpec(list(item(), { [LIST_TYPE]: "set" })),
    "a set of sets": withSpec(list(list(string(), { [LIST_TYPE]: "set", nullable: true }), { [LIST_TYPE]: "set" })),
    "keys without a map list": withSpec(list(item(), { [LIST_KEYS]: ["k"] })),
    "a map list without keys": withSpec(keyed(string(), [])),
    "unknown and repeated keys": withSpec(keyed(item(), ["k", "k", "constructor"])),
    "an optional, nullable object as key": withSpec(keyed(object({ k: object({}, { nullable: true }) }))),
  },
  default: {
    "a default of the wrong type": withSpec(integer({ default: "a" })),
    "a default outside its enum": withSpec(object({ a: string({ enum: ["x"] }) }, { default: { a: "y" } })),
    "a default without a required field": withSpec({ ...item(), default: {} }),
    "a default with an unknown field": withSpec({ ...item(), default: { k: "a", odd: 1 } }),
    "a default with a stray kind": withSpec({ ...item(), default: { k: "a", kind: "A" } }),
    "a default that breaks a rule": withSpec(integer({ default: 1, ...rules("self > 1") })),
    "a default that fails only when new": withSpec(
      integer({ default: 1, ...rules({ rule: "oldSelf.hasValue()", optionalOldSelf: true }) }),
    ),
    "a default under a rule that does not compile": withSpec(integer({ default: 1, ...rules("self.a") })),
    "a default resource without a kind": withSpec(resource({}, { [PRESERVE]: true, default: { apiVersion: "v1" } })),
    "a default resource with malformed metadata": withSpec(
      resource({}, { [PRESERVE]: true, default: { metadata: { name: 1 } } }),
    ),
    "a default that makes bad metadata": withSpec(resource({ metadata: object({ name: string({ default: "a/b" }) }) })),
  },
  rule: {
    "an empty rule": ruled(" "),
    "blank parts": ruled({ rule: "true", message: " ", messageExpression: " ", fieldPath: " " }),
    "line breaks": ruled({ rule: "true", message: "a\nb" }, "true &&\ntrue"),
    "an unknown reason": ruled({ rule: "true", reason: "Because" }),
    "a field path to nowhere": ruled({ rule: "true", fieldPath: ".nope" }, "self.hidden"),
    "a rule on the items of an int-or-string": withSpec(
      list(string(rules("true")), { [INT_OR_STRING]: true, ...rules("true") }),
    ),
    "a rule on a typeless value": withSpec({ [PRESERVE]: true, ...rules("true") }),
    "a rule below a typeless value below a rule": withSpec(
      object({ a: { [PRESERVE]: true, properties: { b: string(rules("true")) } } }, rules("true")),
    ),
  },
  cel: {
    "a syntax error": ruled("self.n >"),
    "a misspelt field": ruled("self.nn > 0"),
    "mismatched types": ruled("self.n == self.a"),
    "a bad regex": ruled("self.a.matches('(')"),
    "a bad duration": ruled("duration('1 day') > duration('1s')"),
    "a bad message expression": ruled({ rule: "true", messageExpression: "self.nope" }),
    "a label at the root": withRoot(object({}, rules("has(self.metadata.labels)"))),
  },
  "cel-result": {
    "a rule that is a number": ruled("self.n"),
    "a message that is a number": ruled({ rule: "true", messageExpression: "self.n" }),
  },
  "old-self": {
    "oldSelf in a plain list": withSpec(list(item(rules("self >= oldSelf")))),
    "optionalOldSelf without oldSelf": ruled({ rule: "true", optionalOldSelf: false }),
  },
  "rule-cost": {
    "a rule just over budget": withSpec(squared(1500)),
    "a regex on unbounded items": withSpec(list(string(rules("self.matches('^[a-z]+$')")))),
    "a dear message": withSpec(
      list(
        string(),
        rules({ rule: "true", messageExpression: "self.join(',') + string(self.all(a, a.contains('b')))" }),
      ),
    ),
    "a name whose bound a root rule hides": withRoot(
      object({ metadata: object({ name: string({ maxLength: 9, ...rules("self.contains(self)") }) }) }, rules("true")),
    ),
  },
  "total-cost": { "many rules within budget": withSpec(squared(1200, 20)) },
};

const twoVersions = (storage) =>
  crd({ versions: ["v1", "v2"].map((name) => version(name, undefined, { storage: name === storage })) });

/** Changes to `crd()` once it is served. */
export const CRD_UPDATES = {
  accepted: { "a new storage version": twoVersions("v2"), "a new short name": crd({ names: { shortNames: ["w"] } }) },
  immutable: { "a new scope": crd({ scope: "Cluster" }), "a new kind": crd({ names: { kind: "Gadget" } }) },
  versions: { "a stored version removed": crd({ versions: [version("v2", undefined, { storage: true })] }) },
  conversion: { "a CA bundle without a certificate": webhook({ url: "https://example.com", caBundle: "YQ==" }) },
  "rule-cost": { "a rule over budget": withSpec(squared(1500)) },
};
