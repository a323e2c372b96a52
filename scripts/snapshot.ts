// Writes codegen/kubernetes/snapshot from the OpenAPI and discovery documents and the first roles of a real API server.
import { writeFileSync } from "node:fs";
import { shortNames } from "../codegen/kubernetes/short-names.ts";

interface Definition {
  description?: string;
  type?: string;
  $ref?: string;
  allOf?: Definition[];
  items?: Definition;
  properties?: Record<string, Definition>;
  additionalProperties?: Definition;
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-unions"?: unknown;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
}

interface Discovered {
  name: string;
  kind: string;
  namespaced: boolean;
}

interface Server {
  api: { send(method: "GET", path: string): Promise<{ ok: boolean; text: string }> };
  stop(): Promise<void>;
}

// The test bed is not annotated, so it stays out of the type-checked program.
const testbed = new URL("../test/testbed/control-plane.ts", import.meta.url).href;
const { startControlPlane } = (await import(testbed)) as { startControlPlane: () => Promise<Server> };
const server = await startControlPlane();

async function get<T>(path: string): Promise<T> {
  const { ok, text } = await server.api.send("GET", path);
  if (!ok) throw new Error(`GET ${path} failed: ${text}`);
  return JSON.parse(text) as T;
}

/** The definition without its prose, with `allOf: [{$ref}]` flattened to a `$ref` that holds a bare name. */
function structure(node: Definition): Definition {
  const fields = node.properties && Object.entries(node.properties);
  return {
    ...node,
    description: undefined,
    allOf: undefined,
    $ref: (node.allOf?.[0] ?? node).$ref?.split("/").at(-1),
    items: node.items && structure(node.items),
    properties: fields && Object.fromEntries(fields.map(([name, each]) => [name, structure(each)])),
    additionalProperties: node.additionalProperties && structure(node.additionalProperties),
    // A few fields that are not lists carry a list type by mistake.
    "x-kubernetes-list-type": node.type === "array" ? node["x-kubernetes-list-type"] : undefined,
    "x-kubernetes-group-version-kind": undefined,
    "x-kubernetes-unions": undefined,
  };
}

function descriptions({ description, properties = {} }: Definition): string {
  // The server appends a list of an enum's values to the field's own comment.
  const own = (text?: string) => text?.replace(/\s*Possible enum values:[\s\S]*/, "");
  const fields = Object.entries(properties).map(([name, each]) => [name, own(each.description)]);
  return JSON.stringify({ "": description, ...Object.fromEntries(fields) });
}

const write = (file: string, text: string) => writeFileSync(`codegen/kubernetes/snapshot/${file}`, `${text}\n`);

/** One line for each entry, so that a refresh shows as a readable diff. */
const writeTable = (file: string, rows: [string, string][]) =>
  write(file, JSON.stringify(Object.fromEntries(rows), null, 1));

interface RbacObject {
  metadata: { name: string; labels?: object };
}

/** The cluster roles and bindings that a server starts with, but for those of Kubernetes' own controllers. */
async function bootstrapRbac(plural: string, kind: string): Promise<[string, string][]> {
  const { items } = await get<{ items: RbacObject[] }>(`/apis/rbac.authorization.k8s.io/v1/${plural}`);
  return items
    .filter(({ metadata }) => !metadata.name.startsWith("system:controller:"))
    .map(({ metadata: { name, labels }, ...rest }) => [
      `${kind}/${name}`,
      JSON.stringify({ metadata: { name, labels }, ...rest }),
    ]);
}

try {
  writeTable("rbac.json", [
    ...(await bootstrapRbac("clusterroles", "ClusterRole")),
    ...(await bootstrapRbac("clusterrolebindings", "ClusterRoleBinding")),
  ]);
  const definitions = new Map<string, Definition>();
  const resources: unknown[] = [];
  const { paths } = await get<{ paths: object }>("/openapi/v3");
  for (const path of Object.keys(paths).sort()) {
    const match = /^(?:api|apis\/([^/]+))\/(v[^/]+)$/.exec(path);
    if (!match) continue;
    const [, group = "", version] = match;
    const { components } = await get<{ components: { schemas: Record<string, Definition> } }>(`/openapi/v3/${path}`);
    const schemas = Object.entries(components.schemas);
    for (const [name, definition] of schemas) definitions.set(name, definition);
    const discovered = (await get<{ resources: Discovered[] }>(`/${path}`)).resources;
    for (const { name: plural, kind, namespaced } of discovered.filter(({ name }) => !name.includes("/"))) {
      const [definition] = schemas.find(([, each]) =>
        each["x-kubernetes-group-version-kind"]?.some((gvk) => gvk.group === group && gvk.kind === kind),
      ) ?? [undefined];
      const subresources = discovered.flatMap(({ name }) => (name.startsWith(`${plural}/`) ? name.split("/")[1] : []));
      resources.push({ group, version, kind, plural, namespaced, subresources, definition });
    }
  }
  const isList = (name: string) => name.endsWith("List") && definitions.has(name.slice(0, -4));
  const kept = [...definitions].filter(([name]) => !isList(name)).sort(([a], [b]) => (a < b ? -1 : 1));
  const embeddable = kept.filter(([name]) => !name.includes(".pkg.apis.api"));
  writeTable(
    "structures.json",
    kept.map(([name, definition]) => [name, JSON.stringify(structure(definition))]),
  );
  writeTable(
    "descriptions.json",
    embeddable.map(([name, definition]) => [name, descriptions(definition)]),
  );
  write("resources.json", `[\n${resources.map((each) => JSON.stringify(each)).join(",\n")}\n]`);
  const names = [...shortNames(kept.map(([name]) => name)).keys()].sort().map((name) => `\n  | "${name}"`);
  const { gitVersion } = await get<{ gitVersion: string }>("/version");
  const origin = `// Written by \`make snapshot\` from kube-apiserver ${gitVersion}. Do not edit.`;
  write("names.ts", `${origin}\nexport type ShortName =${names.join("")};`);
} finally {
  await server.stop();
}
