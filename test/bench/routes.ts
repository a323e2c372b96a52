const text = (maxLength: number, more = {}) => ({ type: "string", minLength: 1, maxLength, ...more });
const oneOf = (...values: string[]) => ({ type: "string", enum: values, default: values[0] });
const list = (items: object, maxItems: number, more = {}) => ({ type: "array", items, maxItems, ...more });
const object = (properties: object, more = {}) => ({
  type: "object",
  description: "What this part of a route is for, told at the length that real APIs tell it.\n".repeat(40),
  properties,
  ...more,
});
const rules = (...expressions: string[]) => ({ "x-kubernetes-validations": expressions.map((rule) => ({ rule })) });

const DNS = String.raw`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`;
const port = { type: "integer", format: "int32", minimum: 1, maximum: 65535 };
const reference = (kind: string) => ({ name: text(253), namespace: text(63), kind: text(63, { default: kind }), port });
const headers = () =>
  list(
    object({ name: text(256, { pattern: "^[-A-Za-z0-9]+$" }), value: text(4096) }, { required: ["name", "value"] }),
    16,
    {
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
    },
  );
const FILTERS = ["RequestHeaderModifier", "ResponseHeaderModifier", "RequestMirror", "RequestRedirect", "URLRewrite"];
const member = (type: string) => type.replace(/^[A-Z]+?(?=[A-Z]?[a-z])/, (start) => start.toLowerCase());
const filters = () =>
  list(
    object(
      {
        type: oneOf(...FILTERS),
        ...Object.fromEntries(FILTERS.map((type) => [member(type), object({ add: headers(), set: headers() })])),
      },
      rules(...FILTERS.map((type) => `has(self.${member(type)}) == (self.type == '${type}')`)),
    ),
    16,
    rules(...FILTERS.map((type) => `self.filter(f, f.type == '${type}').size() <= 1`)),
  );
const path = () =>
  object(
    { type: oneOf("PathPrefix", "Exact"), value: text(1024, { default: "/" }) },
    rules(
      "self.value.startsWith('/')",
      "self.value.matches('^[-A-Za-z0-9/._~]+$')",
      ...["//", "/./", "/../", "%2f", "%2F", "#"].map(
        (part) => `self.type != 'PathPrefix' || !self.value.contains('${part}')`,
      ),
    ),
  );
const spec = () =>
  object({
    parentRefs: list(
      object(reference("Gateway"), { required: ["name"] }),
      32,
      rules("self.all(a, self.exists_one(b, a.kind == b.kind && a.name == b.name))"),
    ),
    hostnames: list(text(253, { pattern: DNS }), 16),
    rules: list(
      object(
        {
          matches: list(object({ path: path(), headers: headers() }), 8),
          filters: filters(),
          backendRefs: list(
            object(
              { ...reference("Service"), weight: { type: "integer", minimum: 0, default: 1 }, filters: filters() },
              rules("self.kind != 'Service' || has(self.port)"),
            ),
            16,
          ),
        },
        rules("!has(self.backendRefs) || !has(self.filters) || self.filters.all(f, !has(f.requestRedirect))"),
      ),
      16,
    ),
  });

/** A stand-in of our own for the Gateway API's HTTPRoute, with the fields that `route` uses and rules as many and as heavy. */
export const routeCrd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "httproutes.example.com" },
  spec: {
    group: "example.com",
    names: { kind: "HTTPRoute", plural: "httproutes" },
    scope: "Namespaced",
    versions: ["v1", "v1beta1"].map((name) => ({
      name,
      served: true,
      storage: name === "v1",
      schema: { openAPIV3Schema: object({ spec: spec() }) },
    })),
  },
};

export const route = (group: string, i: number) => `apiVersion: ${group}/v1
kind: HTTPRoute
metadata:
  name: route-${i}
  namespace: default
  labels:
    app: shop-${i % 97}
spec:
  parentRefs:
  - name: gateway-${i % 7}
  hostnames:
  - "shop-${i}.example.com"
  rules:
  - matches:
    - path:
        type: PathPrefix
        value: /api/v${i % 5}/items-${i}
${
  i % 2 === 0
    ? ""
    : `    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier:
        add:
        - name: x-route
          value: route-${i}
`
}    backendRefs:
    - name: service-${i}
      port: ${8000 + (i % 100)}
`;
