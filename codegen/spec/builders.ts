import type { Json, JsonObject } from "../json/value.ts";
import { type CoreTypeName, coreSchema } from "../kubernetes/core.ts";
import type { Schema } from "../schema/types.ts";
import { cel } from "./cel.ts";
import { ListField, RecordField } from "./collections.ts";
import { expectField, Field, type Infer } from "./field.ts";
import { withNotes } from "./notes.ts";
import { type Fields, fieldOf, type InferFields, ObjectField } from "./object.ts";
import { checkOptions } from "./options.ts";
import { SpecError } from "./origin.ts";
import { NumberField, StringField } from "./scalars.ts";

const string = (): StringField => new StringField({ type: "string" });

function enumeration<const T extends string>(...values: T[]): StringField<T> {
  if (values.length > 0 && values.every((value) => typeof value === "string")) {
    return new StringField({ type: "string", enum: values });
  }
  throw new SpecError("s.enum takes one or more strings", 'Write s.enum("a", "b"), or s.enum(...list).');
}

const object = <F extends Fields>(fields: F = {} as F): ObjectField<InferFields<F>> =>
  new ObjectField<unknown>({ type: "object" }).extend(fields);

const list = <F extends Field<unknown>>(item: F): ListField<Infer<F>> =>
  new ListField({ type: "array", items: expectField(item, "a list's item").embedded });

const core = (name: CoreTypeName): ObjectField =>
  new ObjectField(withNotes(coreSchema(name), { core: name, coreBase: name }));

function duration(bounds: { min?: string; max?: string } = {}): StringField {
  checkOptions("s.duration", bounds, [], ["min", "max"]);
  const { min, max } = bounds;
  const checks = [
    ...(min === undefined ? [] : [cel`duration(self) >= duration(${min})`]),
    ...(max === undefined ? [] : [cel`duration(self) <= duration(${max})`]),
  ];
  const limits = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean);
  // Text that does not parse is an evaluation error, which fails the rule.
  return checks.length > 0
    ? string().rule(cel.all(checks), `must be a duration of ${limits.join(" and ")}`)
    : string().rule(cel`duration(self) == duration(self)`, "must be a duration, such as 90s or 1h30m");
}

function union(discriminator: string, members: Record<string, Fields>, doc?: string): ObjectField {
  const values = Object.keys(members);
  const chooser = enumeration(...values).doc(doc ?? "Chooses which of the other fields is set.");
  const fields = Object.fromEntries(Object.values(members).flatMap((member) => Object.entries(member)));
  let result = new ObjectField(object({ [discriminator]: chooser.required(), ...fields }).schema);
  for (const name of Object.keys(fields)) {
    const owners = values.filter((value) => Object.hasOwn(members[value] ?? {}, name));
    const chosen = cel.any(owners.map((value) => cel`${cel.self(discriminator)} == ${value}`));
    result = result.rule(
      cel`has(${cel.self(name)}) == ${chosen}`,
      `${name} must be set exactly when ${discriminator} is ${owners.join(" or ")}`,
    );
  }
  return result;
}

/** The schema builders. Fields are optional until `.required()`. */
export const s = {
  string,
  /** A string that is one of these values. */
  enum: enumeration,
  boolean: (): Field<boolean> => new Field({ type: "boolean" }),
  int32: (): NumberField => new NumberField({ type: "integer", format: "int32" }),
  int64: (): NumberField => new NumberField({ type: "integer", format: "int64" }),
  integer: (): NumberField => new NumberField({ type: "integer" }),
  number: (): NumberField => new NumberField({ type: "number" }),
  /** RFC 3339 text, which rules see as a timestamp. */
  timestamp: (): StringField => string().format("date-time"),
  /** Base64 text, which rules see as bytes. */
  bytes: (): StringField => string().format("byte"),
  /** Text in Go's syntax, such as `90s` or `1h30m`, with inclusive bounds. */
  duration,
  intOrString: (): Field<number | string> =>
    new Field({ anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true }),
  /** An amount such as `500m` or `2Gi`. */
  quantity: (): Field<number | string> => new Field(coreSchema("Quantity")),
  object,
  list,
  /** A list of unique scalars. */
  set: <F extends Field<unknown>>(item: F): ListField<Infer<F>> => list(item).asSet(),
  map: <F extends Field<unknown>>(value: F): RecordField<Record<string, Infer<F>>> =>
    new RecordField({ type: "object", additionalProperties: expectField(value, "a map's value").embedded }),
  /** Any JSON value, stored as it is. */
  any: (): Field<Json> => new Field({}).preserveUnknown(),
  /** A whole Kubernetes object of any kind. */
  resource: (): ObjectField<JsonObject> => new ObjectField({ type: "object" }).embeddedResource().preserveUnknown(),
  /**
   * An object in which the required `discriminator` chooses a member, and each member's fields are present exactly
   * when it is chosen: `s.union("type", { Token: { token: s.string() }, Anonymous: {} })`.
   */
  union,
  /** A built-in Kubernetes type, such as PodTemplateSpec or LabelSelector. */
  core,
  /** The standard `status.conditions` list. */
  conditions: (): ListField<JsonObject> =>
    list(core("Condition")).keyedBy("type").doc("The latest observations of the object's state."),
  /** A node written as plain OpenAPI. */
  schema: (schema: Schema): Field<unknown> => fieldOf(schema),
};
