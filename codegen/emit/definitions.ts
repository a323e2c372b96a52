import type { Model } from "../compile/model.ts";
import { stringifyJson } from "../json/index.ts";
import type { CustomResourceDefinition } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";
import type { Emitted } from "./emitter.ts";
import { literal } from "./typescript.ts";

function withoutDescriptions(): (schema: Schema) => Schema {
  const done = new Map<object, Schema["properties"]>();
  const fields = (properties: Record<string, Schema>): Schema["properties"] => {
    if (!done.has(properties)) {
      done.set(properties, Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, strip(field)])));
    }
    return done.get(properties);
  };
  function strip({ description: _, ...schema }: Schema): Schema {
    if (schema.properties) schema.properties = fields(schema.properties);
    if (schema.items) schema.items = strip(schema.items);
    if (typeof schema.additionalProperties === "object")
      schema.additionalProperties = strip(schema.additionalProperties);
    return schema;
  }
  return strip;
}

/** Gives a CRD as JSON without descriptions, which no verdict depends on. */
export function crdCompactor(): (crd: CustomResourceDefinition) => string {
  const strip = withoutDescriptions();
  return (crd) => {
    const versions = crd.spec.versions.map((version) => ({
      ...version,
      schema: { openAPIV3Schema: strip(version.schema?.openAPIV3Schema ?? {}) },
    }));
    return stringifyJson({ ...crd, spec: { ...crd.spec, versions } });
  };
}

/** The CRDs without descriptions, as modules that a program can bundle and load one at a time. */
export default function emitDefinitions({ project, kinds }: Model): Emitted {
  if (!project.options.definitions) return { files: [] };
  const compact = crdCompactor();
  const files = kinds.map(({ crd }) => {
    // A string parses several times faster than the same data as source.
    const text = compact(crd).replace(/['\\]/g, "\\$&");
    return {
      path: `generated/definitions/${crd.metadata.name}.ts`,
      content: `export const json: string = '${text}';\n`,
    };
  });
  const entries = kinds.map(({ crd: { metadata, spec } }) => {
    const load = `async () => JSON.parse((await import(${literal(`./${metadata.name}.ts`)})).json)`;
    return `  {\n    group: ${literal(spec.group)},\n    kind: ${literal(spec.names.kind)},\n    plural: ${literal(spec.names.plural)},\n    load: ${load},\n  },\n`;
  });
  const content = `export interface Definition {
  group: string;
  kind: string;
  plural: string;
  /** The CustomResourceDefinition, without descriptions. */
  load(): Promise<unknown>;
}

export const crds: readonly Definition[] = [\n${entries.join("")}];\n`;
  return { files: [...files, { path: "generated/definitions/index.ts", content }] };
}
