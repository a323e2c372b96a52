import type { JSONSchema } from "json-schema-to-typescript";
import type { Schema } from "../../schema/types.ts";
import { notesOf } from "../../spec/notes.ts";
import { literal, pascalCase } from "../typescript.ts";
import { CoreNames } from "./core-names.ts";

/** How version modules reach the shared shapes, and the shapes one another. */
export const SHAPES = "shapes.";

/** Names that the shapes module declares by hand, or that generated code needs from TypeScript. */
const TAKEN = ["ObjectMeta", "OwnerReference", "Resource", "Record"];

/** Lowers structural schemas to the plain JSON Schema that types are made from, and collects the named shapes. */
export class Shapes {
  readonly declared = new Map<string, JSONSchema>();
  private readonly core = new CoreNames();
  private readonly nameByProperties = new Map<object, string>();
  private readonly nameByText = new Map<string, string>();

  /** A field's type: a reference when its shape has a name. */
  field(schema: Schema): JSONSchema {
    const { name, coreBase } = notesOf(schema);
    if (coreBase) this.core.learn(coreBase);
    const named = name ? { name, schema } : this.core.find(schema);
    const type = named ? { tsType: SHAPES + this.declare(named.name, named.schema) } : this.body(schema);
    const nullable = schema.nullable && type.tsType !== "unknown" ? { anyOf: [type, { tsType: "null" }] } : type;
    const fallback = schema.default === undefined ? "" : `\n@default ${literal(schema.default)}`;
    const description = `${schema.description ?? ""}${fallback}`.trim().replace(/\r\n?|[\u2028\u2029]/g, "\n");
    return description ? { ...nullable, description } : nullable;
  }

  /** The node's own structure, whatever it is called. */
  body(schema: Schema): JSONSchema {
    const { type, items, properties, additionalProperties, required = [] } = schema;
    if (schema["x-kubernetes-int-or-string"]) return { tsType: "number | string" };
    if (type === undefined) return { tsType: "unknown" };
    if (type === "array") return { type, items: items ? { ...this.field(items), description: undefined } : {} };
    if (type !== "object") {
      const values = schema.enum?.filter((value) => value !== null).map((value) => literal(value));
      return values?.length ? { tsType: values.join(" | ") } : { type };
    }
    if (typeof additionalProperties === "object") {
      return { type, additionalProperties: { ...this.field(additionalProperties), description: undefined } };
    }
    const isOpen = Boolean(schema["x-kubernetes-preserve-unknown-fields"] || additionalProperties);
    const fields = Object.entries(properties ?? {}).map(([key, field]): [string, JSONSchema] => [
      key,
      this.field(field),
    ]);
    if (schema["x-kubernetes-embedded-resource"]) {
      fields.push(["apiVersion", { type: "string" }], ["kind", { type: "string" }]);
      fields.push(["metadata", { tsType: `Partial<${SHAPES}ObjectMeta>` }]);
    }
    if (fields.length === 0) return { tsType: `Record<string, ${isOpen ? "unknown" : "never"}>` };
    return { type, properties: Object.fromEntries(fields), required, additionalProperties: isOpen };
  }

  private declare(wanted: string, schema: Schema): string {
    const known = schema.properties && this.nameByProperties.get(schema.properties);
    if (known) return known;
    const body = this.body(schema);
    const base = wanted === "ObjectMeta" ? "TemplateMeta" : pascalCase(wanted);
    const text = `${base} ${JSON.stringify(body)}`;
    let name = this.nameByText.get(text);
    if (!name) {
      name = base;
      for (let n = 2; this.declared.has(name) || TAKEN.includes(name); n++) name = `${base}${n}`;
      this.declared.set(name, body);
      this.nameByText.set(text, name);
    }
    if (schema.properties) this.nameByProperties.set(schema.properties, name);
    return name;
  }
}
