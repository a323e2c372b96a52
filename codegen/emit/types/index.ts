import type { JSONSchema } from "json-schema-to-typescript";
import type { Model } from "../../compile/model.ts";
import { type ApiModule, apiModules, type VersionedKind } from "../api-modules.ts";
import type { Emitted, GeneratedFile } from "../emitter.ts";
import { docComment, literal } from "../typescript.ts";
import { conversionFiles } from "./conversions.ts";
import { declareType } from "./declare.ts";
import { defaultsOf } from "./defaults.ts";
import { SHAPES, Shapes } from "./shapes.ts";

const COMMON = `/** Where the API server serves objects of type \`T\`. */
export interface Resource<T extends { apiVersion: string; kind: string }> {
  readonly apiVersion: T["apiVersion"];
  readonly kind: T["kind"];
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Never set: it only carries the type. */
  readonly type?: T;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: unknown[];
}
`;

const RUNTIME_MODULES = { constants: "constants", names: "names", status: "conditions" };

async function kindSource(
  { kind, typeName, schema }: VersionedKind,
  module: ApiModule,
  shapes: Shapes,
): Promise<string[]> {
  const { apiVersion } = module;
  const { group, names, scope } = kind.crd.spec;
  const { apiVersion: _, kind: __, metadata: ___, ...own } = schema.properties ?? {};
  const parts: string[] = [];
  const properties: [string, JSONSchema][] = [
    ["apiVersion", { tsType: literal(apiVersion) }],
    ["kind", { tsType: literal(names.kind) }],
    ["metadata", { tsType: `${SHAPES}ObjectMeta` }],
  ];
  for (const [key, field] of Object.entries(own)) {
    const { description, ...type } = shapes.field(field);
    const name = key === "spec" ? `${typeName}Spec` : key === "status" ? `${typeName}Status` : undefined;
    const isFree = name !== undefined && !module.kinds.some((other) => other.typeName === name);
    if (isFree) parts.push(await declareType(name, type));
    properties.push([key, { ...(isFree ? { tsType: name } : type), description }]);
  }
  const object = await declareType(typeName, {
    type: "object",
    properties: Object.fromEntries(properties),
    required: ["apiVersion", "kind", "metadata", ...(schema.required ?? [])],
    additionalProperties: schema["x-kubernetes-preserve-unknown-fields"] === true,
  });
  const version = apiVersion.slice(group.length + 1);
  const resource = {
    apiVersion,
    kind: names.kind,
    group,
    version,
    plural: names.plural,
    namespaced: scope === "Namespaced",
  };
  const defaults = defaultsOf(schema);
  const about = "What unset fields mean: the API server's defaults, and what the controller assumes.";
  return [
    docComment(schema.description) + object,
    `export const ${typeName}: ${SHAPES}Resource<${typeName}> = ${literal(resource, 2)};\n`,
    ...parts,
    ...(defaults === undefined
      ? []
      : [`${docComment(about)}export const ${typeName}Defaults = ${literal(defaults, 2)} as const;\n`]),
  ];
}

/** Types, constants and defaults for each group and version, the shapes they share, and conversions between them. */
export default async function emitTypes(model: Model): Promise<Emitted> {
  const shapes = new Shapes();
  const modules = apiModules(model);
  const files: GeneratedFile[] = [];
  for (const module of modules) {
    const parts = ['import type * as shapes from "./shapes.ts";\n'];
    for (const kind of module.kinds) parts.push(...(await kindSource(kind, module, shapes)));
    files.push({ path: `generated/api/${module.name}.ts`, content: parts.join("\n") });
  }
  for (const { schema } of Object.values(model.project.options.runtime?.documents ?? {})) shapes.field(schema);
  const declarations = [COMMON];
  for (const [name, schema] of shapes.declared) {
    const local = JSON.parse(JSON.stringify(schema).replace(/("tsType":"(?:Partial<)?)shapes\./g, "$1")) as JSONSchema;
    declarations.push(await declareType(name, local));
  }
  const conversions = conversionFiles(model, modules);
  const index = [
    'export type * from "./api/shapes.ts";',
    ...modules.map(({ name }) => `export * as ${name} from "./api/${name}.ts";`),
    ...(["constants", "names", "status"] as const)
      .filter((part) => model.project.options.runtime?.[part])
      .map((part) => `export * as ${RUNTIME_MODULES[part]} from "./${RUNTIME_MODULES[part]}.ts";`),
    ...(conversions.length > 0 ? ['export * from "./conversions.ts";'] : []),
  ];
  files.push(
    ...conversions,
    { path: "generated/api/shapes.ts", content: declarations.join("\n") },
    { path: "generated/index.ts", content: `${index.join("\n")}\n` },
  );
  return { files };
}
