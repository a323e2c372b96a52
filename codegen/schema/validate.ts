import { formatPath, getKey } from "../json/access.ts";
import type { Json, JsonObject } from "../json/value.ts";
import type { Correlation } from "./correlation.ts";
import { describeError, type FieldError, FieldPath, invalid, required, tooMany } from "./field-error.ts";
import { goQuote } from "./go-format.ts";
import { type Complaint, enumCheck, mustBe, numberChecks, textCheck, textFormatCheck, typeCheck } from "./keywords.ts";
import { perNode, SchemaNode } from "./node.ts";
import type { Schema } from "./types.ts";

class Walk {
  errors: FieldError[] = [];
  readonly steps: (string | number)[] = [];
  private readonly base: FieldPath;
  private readonly rootIsMap: boolean;

  constructor(base: FieldPath, rootIsMap: boolean) {
    this.base = base;
    this.rootIsMap = rootIsMap;
  }

  /** The current place as kube-openapi spells it: from the validated value, with a dot before every map key. */
  get name(): string {
    return (this.rootIsMap && typeof this.steps[0] === "string" ? "." : "") + formatPath(this.steps);
  }

  report(complaint: Complaint | undefined): void {
    if (!complaint) return;
    const relative = formatPath(this.steps);
    const field = (relative ? this.base.child(relative) : this.base).toString();
    this.errors.push(complaint({ field, path: [...this.base.steps, ...this.steps] }, this.name));
  }

  /** The server names no field for a failed `anyOf`, `oneOf`, `allOf` or `not`. */
  reportCombination(demand: string): void {
    const at = { field: this.base.toString(), path: [...this.base.steps, ...this.steps] };
    this.errors.push(invalid(at, "", `${goQuote(this.name)} must ${demand}`));
  }

  attempt(validate: Validator, value: Json): { errors: FieldError[]; score: number } {
    const outer = this.errors;
    this.errors = [];
    const score = validate(value, this, undefined);
    const { errors } = this;
    this.errors = outer;
    return { errors, score };
  }

  adopt(errors: FieldError[]): void {
    for (const error of errors) this.errors.push(error);
  }

  /** Validates the value, and forgives it when it has not changed. */
  visit(validate: Validator, value: Json, correlation: Correlation | undefined): number {
    const before = this.errors.length;
    const score = validate(value, this, correlation);
    if (this.errors.length > before && correlation?.unchanged) this.errors.length = before;
    return score;
  }
}

/**
 * Reports a value's errors and gives kube-openapi's count of the checks it ran. When no branch of an
 * `anyOf` or `oneOf` fits, the server reports the errors of the one with the highest count.
 */
type Validator<T = Json> = (value: T, walk: Walk, correlation: Correlation | undefined) => number;

function alternatives(schemas: Schema[], keyword: "anyOf" | "oneOf"): Validator {
  const branches = schemas.map((schema) => validatorOf(SchemaNode.of(schema)));
  return (value, walk) => {
    const results = branches.map((branch) => walk.attempt(branch, value));
    const [fit, ...others] = results.filter(({ errors }) => errors.length === 0);
    if (fit && (keyword === "anyOf" || others.length === 0)) return fit.score;
    const found = fit ? `Found ${others.length + 1} valid alternatives` : "Found none valid";
    walk.reportCombination(
      keyword === "anyOf"
        ? "validate at least one schema (anyOf)"
        : `validate one and only one schema (oneOf). ${found}`,
    );
    if (fit) return 0;
    const best = results.reduce((a, b) => (b.score > a.score ? b : a));
    walk.adopt(best.errors);
    return best.score;
  };
}

function conjunction(schemas: Schema[]): Validator {
  const branches = schemas.map((schema) => validatorOf(SchemaNode.of(schema)));
  return (value, walk) => {
    const results = branches.map((branch) => walk.attempt(branch, value));
    const failed = results.filter(({ errors }) => errors.length > 0);
    for (const { errors } of failed) walk.adopt(errors);
    const none = failed.length === results.length ? ". None validated" : "";
    if (failed.length > 0) walk.reportCombination(`validate all the schemas (allOf)${none}`);
    return results.reduce((sum, { score }) => sum + score, 0);
  };
}

function negation(schema: Schema): Validator {
  const branch = validatorOf(SchemaNode.of(schema));
  return (value, walk) => {
    if (walk.attempt(branch, value).errors.length === 0) walk.reportCombination("not validate the schema (not)");
    return 0;
  };
}

function combinations({ anyOf, oneOf, allOf, not }: Schema): Validator[] {
  const validators: Validator[] = [];
  if (anyOf?.length) validators.push(alternatives(anyOf, "anyOf"));
  if (oneOf?.length) validators.push(alternatives(oneOf, "oneOf"));
  if (allOf?.length) validators.push(conjunction(allOf));
  if (not) validators.push(negation(not));
  return validators;
}

function listValidator(node: SchemaNode): Validator<Json[]> {
  const { minItems, maxItems } = node.schema;
  let validateItem: Validator | undefined;
  return (list, walk, correlation) => {
    let score = 2;
    for (let index = 0; node.items && index < list.length; index++) {
      validateItem ??= validatorOf(node.items);
      walk.steps.push(index);
      score += walk.visit(validateItem, list[index] ?? null, correlation?.index(index));
      walk.steps.pop();
    }
    if (minItems != null && list.length < minItems) walk.report(mustBe(list.length, `have at least ${minItems} items`));
    if (maxItems != null && list.length > maxItems) walk.report((at) => tooMany(at, list.length, maxItems));
    return score;
  };
}

function objectValidator(node: SchemaNode): Validator<JsonObject> {
  const { minProperties: min, maxProperties: max, additionalProperties } = node.schema;
  const requiredKeys = node.schema.required ?? [];
  const fields = new Map<string, Validator>();
  const memberValidator = (key: string): Validator | undefined => {
    const field = node.field(key);
    if (!field) return node.values && validatorOf(node.values);
    fields.set(key, validatorOf(field));
    return fields.get(key);
  };
  return (object, walk, correlation) => {
    const size = min == null && max == null ? 0 : Object.keys(object).length;
    if (min != null && size < min) walk.report(mustBe(size, `have at least ${min} properties`));
    if (max != null && size > max) walk.report((at) => tooMany(at, size, max));
    let score = 1;
    for (const key in object) {
      const value = object[key];
      const validate = fields.get(key) ?? memberValidator(key);
      if (validate && value !== undefined) {
        const isTypeField = correlation && walk.steps.length === 0 && (key === "kind" || key === "apiVersion");
        walk.steps.push(key);
        score += walk.visit(validate, value, isTypeField ? undefined : correlation?.key(key));
        walk.steps.pop();
      } else if (additionalProperties === false) {
        walk.report((at, name) => invalid(at, key, `${name}.${key} in body is a forbidden property`));
      }
    }
    for (const key of requiredKeys) {
      if (getKey(object, key) !== undefined) continue;
      walk.steps.push(key);
      walk.report((at) => required(at));
      walk.steps.pop();
    }
    return score;
  };
}

const validatorOf: (node: SchemaNode) => Validator = perNode((node) => {
  const { schema } = node;
  const [type, member, text, format] = [
    typeCheck(schema),
    enumCheck(schema),
    textCheck(schema),
    textFormatCheck(schema),
  ];
  const numbers = numberChecks(schema);
  const combined = combinations(schema);
  let list: Validator<Json[]> | undefined;
  let object: Validator<JsonObject> | undefined;
  return (value, walk, correlation) => {
    const wrongType = type?.(value);
    walk.report(wrongType);
    if (value === null) {
      walk.report(member?.(value));
      return wrongType ? 0 : 1;
    }
    let score = 4 + (type ? (wrongType ? 1 : 2) : 0);
    for (const validate of combined) score += validate(value, walk, undefined);
    if (typeof value === "string") {
      walk.report(text?.(value));
      walk.report(format?.(value));
      score += format ? 2 : 1;
    } else if (typeof value === "number" || typeof value === "bigint") {
      for (const check of numbers) walk.report(check(value));
      score += 2;
    } else if (Array.isArray(value)) {
      list ??= listValidator(node);
      score += list(value, walk, correlation);
    }
    walk.report(member?.(value));
    if (typeof value !== "object" || Array.isArray(value)) return score;
    object ??= objectValidator(node);
    return score + object(value, walk, correlation);
  };
});

/** The OpenAPI errors in a value that sits at `at`. With a correlation, those in unchanged values are forgiven. */
export function validateValue(
  schema: Schema,
  value: Json,
  at: FieldPath = FieldPath.root,
  correlation?: Correlation,
): FieldError[] {
  const node = SchemaNode.of(schema);
  const walk = new Walk(at, node.isMap);
  walk.visit(validatorOf(node), value, correlation);
  if (walk.errors.length < 2) return walk.errors;
  return [...new Map(walk.errors.map((error) => [describeError(error), error])).values()];
}
