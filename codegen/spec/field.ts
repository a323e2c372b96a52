import type { Json } from "../json/value.ts";
import type { Schema, ValidationRule } from "../schema/types.ts";
import { Cel, cel } from "./cel.ts";
import { type Notes, notesOf, withNotes } from "./notes.ts";
import { compact } from "./options.ts";
import { here, originOf, SpecError, withOrigin } from "./origin.ts";
import type { ReferenceTarget } from "./references.ts";
import { type RuleDetails, rule } from "./rule.ts";

/** The TypeScript type of a field's values. */
export type Infer<F> = F extends { readonly valueType?: infer T } ? Exclude<T, undefined> : never;

/** Keywords that decide what values look like. Changing one makes a node a different type from its source. */
const SHAPING: readonly string[] = ["type", "properties", "items", "additionalProperties", "required", "enum"];

/** `required(false)` would otherwise do the opposite of what it says. */
function expectNone(method: string, given: unknown[]): void {
  if (given.length > 0) throw new SpecError(`${method}() takes no argument`, "Call it without one, or leave it out.");
}

/** One node of a schema. Every method returns a new field, so a field can be shared and varied freely. */
export class Field<T = Json> {
  declare readonly valueType?: T;
  readonly schema: Schema;
  readonly isRequired: boolean;

  constructor(schema: Schema, isRequired = false) {
    this.schema = originOf(schema) ? schema : withOrigin(schema, { site: here() });
    this.isRequired = isRequired;
  }

  protected copy(schema: Schema, isRequired = this.isRequired): this {
    const Same = this.constructor as new (schema: Schema, isRequired: boolean) => this;
    return new Same(schema, isRequired);
  }

  /** Sets any OpenAPI or `x-kubernetes-*` keyword; `undefined` removes one. */
  with(keywords: Schema): this {
    const site = here();
    const origin = originOf(this.schema) ?? { site };
    const keys = { ...origin.keys };
    let schema = compact({ ...this.schema, ...keywords });
    for (const keyword of Object.keys(keywords)) {
      keys[keyword] = site;
      if (SHAPING.includes(keyword)) schema = withNotes(schema, { name: undefined, core: undefined });
    }
    return this.copy(withOrigin(schema, { site: origin.site, keys }));
  }

  protected note(notes: Notes): this {
    return this.copy(withNotes(this.schema, notes));
  }

  /** The description that `kubectl explain` and the reference show. Several arguments are joined with spaces. */
  doc(...sentences: string[]): this {
    return this.with({ description: sentences.join(" ") });
  }

  title(title: string): this {
    return this.with({ title });
  }

  example(example: T): this {
    return this.with({ example: example as Json });
  }

  externalDocs(url: string, description?: string): this {
    return this.with({ externalDocs: compact({ description, url }) });
  }

  /** Names a reusable shape: generated types and the reference then describe it once, under this name. */
  named(name: string): this {
    if (!/^[A-Z]\w*$/.test(name)) throw new SpecError(`"${name}" cannot name a type`, "Use a name such as PodPool.");
    return this.note({ name });
  }

  required(...none: []): this & { readonly isRequired: true } {
    expectNone("required", none);
    return this.copy(this.schema, true) as this & { isRequired: true };
  }

  optional(...none: []): Field<T> {
    expectNone("optional", none);
    return this.copy(this.schema, false);
  }

  nullable(...none: []): this {
    expectNone("nullable", none);
    return this.with({ nullable: true });
  }

  /** The value that the API server stores when the field is unset. */
  default(value: T): this {
    return this.with({ default: value as Json });
  }

  /** The value that the controller uses when the field is unset. It is documented and generated, never stored. */
  assumed(value: T): this {
    return this.note({ assumed: value as Json });
  }

  format(format: string): this {
    return this.with({ format });
  }

  /** Only these values are allowed. */
  enum(...values: T[]): this {
    return this.with({ enum: values as Json[] });
  }

  /** Keeps fields that the schema does not name, instead of pruning them. */
  preserveUnknown(): this {
    return this.with({ "x-kubernetes-preserve-unknown-fields": true });
  }

  allOf(...schemas: Schema[]): this {
    return this.with({ allOf: schemas });
  }

  anyOf(...schemas: Schema[]): this {
    return this.with({ anyOf: schemas });
  }

  oneOf(...schemas: Schema[]): this {
    return this.with({ oneOf: schemas });
  }

  not(schema: Schema): this {
    return this.with({ not: schema });
  }

  /** Adds a CEL rule in which `self` is this field's value. */
  rule(check: Cel | ValidationRule, details?: RuleDetails): this {
    const added = typeof check === "object" && !(check instanceof Cel) ? check : rule(check, details);
    return this.withRules([...(this.schema["x-kubernetes-validations"] ?? []), added]);
  }

  /** Drops a rule that was made with `rule(…)`. */
  withoutRule(dropped: ValidationRule): this {
    const rules = this.schema["x-kubernetes-validations"] ?? [];
    if (!rules.includes(dropped))
      throw new SpecError("this field does not have that rule", "Drop it where it was added.");
    return this.withRules(rules.filter((each) => each !== dropped));
  }

  protected withRules(rules: ValidationRule[]): this {
    return this.with({ "x-kubernetes-validations": rules.length > 0 ? rules : undefined });
  }

  /** The value cannot change. Nor can an optional field be added or removed while its parent exists. */
  immutable(message = "cannot change after creation"): this {
    return this.rule(cel`self == oldSelf`, message).note({ immutable: true });
  }

  /** Declares that this field names another object, so that `ag dry-run` warns when that object is missing. */
  references(target: ReferenceTarget): this {
    return this.note({ reference: target });
  }

  /** The node as a parent embeds it, with what the controller assumes added to its description. */
  get embedded(): Schema {
    const { assumed } = notesOf(this.schema);
    if (assumed === undefined) return this.schema;
    const sentence = `When unset, ${typeof assumed === "string" ? assumed : JSON.stringify(assumed)} is assumed.`;
    const { description = "" } = this.schema;
    return description.endsWith(sentence)
      ? this.schema
      : { ...this.schema, description: `${description} ${sentence}`.trim() };
  }
}

export function expectField<F extends Field<unknown>>(field: F, what: string): F {
  if (field instanceof Field) return field;
  const fix =
    typeof field === "function"
      ? "Call the builder or method: s.string().required(), not s.string or s.string().required."
      : "Build it with s, as in s.string() or s.object({ … }).";
  throw new SpecError(`${what} is not a field`, fix);
}
