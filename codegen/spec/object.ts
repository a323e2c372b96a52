import type { JsonObject } from "../json/value.ts";
import type { Schema, ValidationRule } from "../schema/types.ts";
import { cel } from "./cel.ts";
import { ListField, RecordField } from "./collections.ts";
import { expectField, Field, type Infer } from "./field.ts";
import { notesOf } from "./notes.ts";
import { choices } from "./options.ts";
import { SpecError } from "./origin.ts";
import { rule } from "./rule.ts";
import { NumberField, StringField } from "./scalars.ts";

export type Fields = Record<string, Field<unknown>>;

type RequiredKeys<F> = { [K in keyof F]: F[K] extends { isRequired: true } ? K : never }[keyof F];

export type InferFields<F> = { [K in RequiredKeys<F>]: Infer<F[K]> } & {
  [K in Exclude<keyof F, RequiredKeys<F>>]?: Infer<F[K]>;
};

/** A change to one field. Annotate the parameter, as in `(list: ListField) => …`, for that type's methods. */
export type Change<F> = (field: F) => Field<unknown>;

/** The builder that fits a plain schema. */
export function fieldOf(schema: Schema, isRequired = false): Field<unknown> {
  switch (schema.type) {
    case "object":
      return new ObjectField(schema, isRequired);
    case "array":
      return new ListField(schema, isRequired);
    case "string":
      return new StringField(schema, isRequired);
    case "integer":
    case "number":
      return new NumberField(schema, isRequired);
    default:
      return new Field(schema, isRequired);
  }
}

/** Rules that an object derives from its fields, and works out again whenever they change. */
const presenceRules = new WeakSet<ValidationRule>();

/** A field's own `self == oldSelf` runs only when both values exist, so its parent must watch it come and go. */
function presenceRule(name: string): ValidationRule {
  const check = cel`has(${cel.self(name)}) == has(${cel.oldSelf(name)})`;
  const added = rule(check, `${name} cannot be added or removed after creation`);
  presenceRules.add(added);
  return added;
}

/** The steps of `spec.size`, which may start with a dot, as a column's path does. */
export const keysOf = (path: string): string[] => path.replace(/^\./, "").split(".");

function editIn<F>(parent: Field<unknown>, [key, ...rest]: string[], change: Change<F>): Field<unknown> {
  if (key === undefined) return expectField(change(parent as F), "the result of an edit");
  const { items, additionalProperties } = parent.schema;
  if (key === "*" && items) return parent.with({ items: editIn(fieldOf(items), rest, change).embedded });
  if (key === "*" && typeof additionalProperties === "object") {
    return parent.with({ additionalProperties: editIn(fieldOf(additionalProperties), rest, change).embedded });
  }
  if (items) throw new SpecError(`a list has no field "${key}"`, `Step into its items first: "*.${key}".`);
  const object = new ObjectField(parent.schema, parent.isRequired);
  return object.extend({ [key]: editIn(object.field(key), rest, change) });
}

export class ObjectField<T = JsonObject> extends RecordField<T> {
  /** One of this object's fields. */
  field(name: string): Field<unknown> {
    const { properties = {}, required = [] } = this.schema;
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!schema) throw new SpecError(`there is no field "${name}" here`, choices(name, Object.keys(properties)));
    return fieldOf(schema, required.includes(name));
  }

  private withFields(properties: Record<string, Schema>, required: string[], rules: ValidationRule[] = []): this {
    const written = [...(this.schema["x-kubernetes-validations"] ?? []), ...rules].filter((r) => !presenceRules.has(r));
    const derived = Object.entries(properties)
      .filter(([name, field]) => notesOf(field).immutable && field.default === undefined && !required.includes(name))
      .map(([name]) => presenceRule(name));
    return this.with({
      properties: Object.keys(properties).length > 0 ? properties : undefined,
      required: required.length > 0 ? required : undefined,
    }).withRules([...written, ...derived]);
  }

  /** Adds fields, replacing any of the same name. Given an object, it takes that object's rules too. */
  extend<F extends Fields>(fields: F): ObjectField<Omit<T, keyof F> & InferFields<F>>;
  extend<U>(shape: ObjectField<U>): ObjectField<Omit<T, keyof U> & U>;
  extend(more: Fields | ObjectField<unknown>): ObjectField<unknown> {
    const shape = more instanceof ObjectField ? more : undefined;
    const added = shape
      ? Object.keys(shape.schema.properties ?? {}).map((name) => [name, shape.field(name)] as const)
      : Object.entries(more as Fields).map(([name, field]) => [name, expectField(field, `"${name}"`)] as const);
    const required = new Set(this.schema.required);
    for (const [name, field] of added) {
      if (field.isRequired) required.add(name);
      else required.delete(name);
    }
    const properties = { ...this.schema.properties, ...Object.fromEntries(added.map(([n, f]) => [n, f.embedded])) };
    return this.withFields(properties, [...required], shape?.schema["x-kubernetes-validations"]);
  }

  omit<K extends keyof T & string>(...names: K[]): ObjectField<Omit<T, K>> {
    for (const name of names) this.field(name);
    const keep = (name: string): boolean => !names.includes(name as K);
    const properties = Object.entries(this.schema.properties ?? {}).filter(([name]) => keep(name));
    const narrowed = this.withFields(Object.fromEntries(properties), this.schema.required?.filter(keep) ?? []);
    return new ObjectField(narrowed.schema, this.isRequired);
  }

  pick<K extends keyof T & string>(...names: K[]): ObjectField<Pick<T, K>> {
    for (const name of names) this.field(name);
    const others = (Object.keys(this.schema.properties ?? {}) as K[]).filter((name) => !names.includes(name));
    return new ObjectField(this.omit(...others).schema, this.isRequired);
  }

  /** Changes a field at any depth, core types included. In a path, `*` is a list's items or a map's values. */
  edit<F extends Field<unknown> = ObjectField>(path: string | string[], change: Change<F>): this {
    return this.copy(editIn(this, typeof path === "string" ? keysOf(path) : path, change).schema);
  }

  /** The value is a whole Kubernetes object, whose `apiVersion`, `kind` and `metadata` the server checks. */
  embeddedResource(): this {
    return this.with({ "x-kubernetes-embedded-resource": true });
  }

  private count(names: string[], comparison: string, quantity: string): this {
    for (const name of names) this.field(name);
    const sum = names.map((name) => `(has(${cel.self(name).source}) ? 1 : 0)`).join(" + ");
    return this.rule(cel.raw(`${sum} ${comparison}`), `${quantity} of ${names.join(", ")} must be set`);
  }

  exactlyOneOf(...names: (keyof T & string)[]): this {
    return this.count(names, "== 1", "exactly one");
  }

  atMostOneOf(...names: (keyof T & string)[]): this {
    return this.count(names, "<= 1", "at most one");
  }

  atLeastOneOf(...names: (keyof T & string)[]): this {
    return this.count(names, ">= 1", "at least one");
  }
}
