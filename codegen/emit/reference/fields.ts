import type { Schema } from "../../schema/types.ts";
import { notesOf } from "../../spec/notes.ts";
import { code, link, prose, table } from "../markdown.ts";
import { constraints, ruleWords } from "./words.ts";

const elementOf = ({ items, additionalProperties }: Schema): Schema | undefined =>
  items ?? (typeof additionalProperties === "object" ? additionalProperties : undefined);

const isKubernetes = (schema: Schema): boolean => notesOf(schema).coreBase !== undefined;

/** Describes schemas as tables of fields and rules, and collects the named shapes that those link to. */
export class FieldTables {
  /** By heading. */
  readonly shapes = new Map<string, Schema>();

  /** The heading of a named object's own section. */
  private shapeOf(schema: Schema): string | undefined {
    const { name } = notesOf(schema);
    if (!name || !schema.properties) return undefined;
    for (let n = 1; ; n++) {
      const heading = n === 1 ? name : `${name} ${n}`;
      const known = this.shapes.get(heading) ?? schema;
      this.shapes.set(heading, known);
      if (known.properties === schema.properties) return heading;
    }
  }

  private typeOf(schema: Schema): string {
    const { coreBase, core } = notesOf(schema);
    const shape = this.shapeOf(schema);
    const element = elementOf(schema);
    if (shape) return link(shape, shape);
    if (coreBase) return `Kubernetes ${coreBase.split(".").at(-1)}${core ? "" : ", adapted"}`;
    if (element) return `${schema.items ? "list" : "map"} of ${this.typeOf(element)}`;
    if (schema["x-kubernetes-int-or-string"]) return "integer or string";
    if (schema["x-kubernetes-embedded-resource"]) return "Kubernetes object";
    return prose([schema.type ?? "any", schema.format && `(${schema.format})`].filter(Boolean).join(" "));
  }

  /** A table of the fields under this node, and one of its rules. */
  describe(root: Schema): { fields: string; rules: string } {
    const fields: string[][] = [];
    const rules: string[][] = [];
    const visit = (schema: Schema, path: string, isListed: boolean): void => {
      const shape = path && isListed ? this.shapeOf(schema) : undefined;
      const described = shape ? this.shapes.get(shape)?.["x-kubernetes-validations"] : undefined;
      for (const rule of schema["x-kubernetes-validations"] ?? []) {
        if (!described?.includes(rule))
          rules.push([path ? code(path) : "the object", ruleWords(rule), code(rule.rule)]);
      }
      if (shape || notesOf(schema).core) return;
      // Kubernetes documents its own types, so only the rules added within one are shown.
      const listsChildren = isListed && !isKubernetes(schema);
      const element = elementOf(schema);
      if (element) visit(element, `${path}[*]`, listsChildren);
      for (const [key, field] of Object.entries(schema.properties ?? {})) {
        const fieldPath = path ? `${path}.${key}` : key;
        if (listsChildren) fields.push(this.row(fieldPath, field, schema.required?.includes(key) === true));
        visit(field, fieldPath, listsChildren);
      }
    };
    visit(root, "", true);
    return { fields: table(["Field", "Type", "Description"], fields), rules: table(["On", "Rule", "CEL"], rules) };
  }

  private row(path: string, field: Schema, isRequired: boolean): string[] {
    const element = elementOf(field);
    const each = element && !isKubernetes(element) ? constraints(element) : [];
    const limits = [...constraints(field), ...(each.length > 0 ? [`each ${each.join(", ")}`] : [])].join("; ");
    const sentence = limits && `${limits.charAt(0).toUpperCase()}${limits.slice(1)}.`;
    const description = [isRequired && "**Required.**", prose(field.description ?? ""), sentence].filter(Boolean);
    return [code(path), this.typeOf(field), description.join(" ")];
  }
}
