import type { Release } from "../../chart/portable/render.ts";
import { type Value, type ValueMap, type ValueSchema, valueProblems } from "../../chart/portable/values.ts";
import type { Json } from "../../json/value.ts";
import type { Schema } from "../../schema/types.ts";
import { Deferred } from "../deferred.ts";
import { expectField } from "../field.ts";
import { notesOf } from "../notes.ts";
import type { ObjectField } from "../object.ts";
import { checkOptions, compact } from "../options.ts";
import { SpecError } from "../origin.ts";

type Source = ["value", path: string[], empty: Value] | ["release", keyof Release];

/** A chart value, or a fact about the release. */
export class Input<T extends Json = Json> extends Deferred<T> {
  readonly owner: object;
  readonly source: Source;
  private readonly fallback: T;

  constructor(owner: object, source: Source, fallback: T) {
    super();
    this.owner = owner;
    this.source = source;
    this.fallback = fallback;
  }

  preview(): T {
    return this.fallback;
  }
}

/** The values as the spec refers to them: a group has its members, and anything else is deferred. */
export type Values<T> = {
  readonly [Key in keyof T]-?: NonNullable<T[Key]> extends infer V
    ? [V] extends [unknown[] | string | number | boolean]
      ? Deferred<V extends Json ? V : Json[]>
      : string extends keyof V
        ? Deferred
        : [keyof V] extends [never]
          ? Deferred
          : Values<V>
    : never;
};

const CHECKED = ["type", "enum", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"];
const NESTED = ["items", "properties", "additionalProperties", "required", "anyOf"];
const INFORMATIVE = /^(?:description|title|example|externalDocs|default|format|x-kubernetes-(?!validations))/;
const EMPTY: Record<string, Value> = { array: [], object: {}, string: "" };

/** An object whose fields are values of their own. One with a default, or a Kubernetes type, is a single value. */
export const isGroup = (schema: Schema): schema is Schema & Required<Pick<Schema, "properties">> =>
  schema.properties !== undefined && schema.default === undefined && !notesOf(schema).core;

function mapValues<From, To>(map: Record<string, From>, change: (value: From, key: string) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export interface DescribedSchema extends ValueSchema {
  description?: string;
}

function jsonSchema(schema: Schema, path: string[]): DescribedSchema {
  const other = Object.keys(schema).find((key) => ![...CHECKED, ...NESTED].includes(key) && !INFORMATIVE.test(key));
  if (other) {
    throw new SpecError(`the chart value ${path.join(".")} cannot use ${other}`, "Check that in the chart's refusals.");
  }
  const { properties, items, additionalProperties, anyOf, required, description } = schema;
  const isClosed = properties && !schema["x-kubernetes-preserve-unknown-fields"];
  return compact({
    description,
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => CHECKED.includes(key))),
    items: items && jsonSchema(items, path),
    properties: properties && mapValues(properties, (child, key) => jsonSchema(child, [...path, key])),
    additionalProperties:
      typeof additionalProperties === "object" ? jsonSchema(additionalProperties, path) : isClosed ? false : undefined,
    required,
    anyOf: anyOf?.map((choice) => jsonSchema(choice, path)),
  });
}

interface Declared {
  schema: DescribedSchema;
  fallback: Value;
  reference: unknown;
  /** Setting it to null, which Helm takes to mean "remove it", leaves a valid empty value. */
  mayBeNull: boolean;
}

function declareValue(owner: object, node: Schema, path: string[]): Declared {
  if (isGroup(node)) {
    const members = mapValues(node.properties, (child, key) => declareValue(owner, child, [...path, key]));
    const required = Object.keys(members).filter((key) => !members[key]?.mayBeNull);
    const properties = mapValues(members, ({ schema }) => schema);
    return {
      schema: {
        ...jsonSchema({ ...node, properties: {} }, path),
        properties,
        ...(required.length > 0 && { required }),
      },
      fallback: mapValues(members, ({ fallback }) => fallback),
      reference: mapValues(members, ({ reference }) => reference),
      mayBeNull: false,
    };
  }
  const schema = jsonSchema(node, path);
  const empty = EMPTY[node.type ?? ""];
  const fallback = (node.default as Value | undefined) ?? empty;
  const name = path.join(".");
  if (fallback === undefined) throw new SpecError(`the chart value ${name} has no default`, "Add .default(…).");
  const [problem] = valueProblems(schema, fallback, name);
  if (problem) throw new SpecError(`the default is not valid: ${problem}`, "Give it a valid .default(…).");
  const mayBeNull = empty !== undefined && valueProblems(schema, empty).next().done === true;
  const reference = new Input(owner, ["value", path, mayBeNull ? empty : null], fallback);
  return { schema, fallback, reference, mayBeNull };
}

export class ChartInputs<T = unknown> {
  readonly values: Values<T>;
  readonly release: Record<keyof Release, Deferred<string>>;
  /** The values as they were declared. */
  readonly declared: Schema;
  /** The same as JSON Schema, for values that have been merged over `defaults`. */
  readonly schema: DescribedSchema;
  readonly defaults: ValueMap;
  readonly defaultRelease: Release;

  constructor(declared: Schema, release: Release) {
    const { schema, fallback, reference } = declareValue(this, { properties: {}, ...declared }, []);
    this.declared = declared;
    // Helm hands `global` to a chart that is used as a dependency.
    this.schema = { ...schema, properties: { global: { type: "object" }, ...schema.properties } };
    this.defaults = fallback as ValueMap;
    this.values = reference as Values<T>;
    this.defaultRelease = release;
    this.release = {
      name: new Input(this, ["release", "name"], release.name),
      namespace: new Input(this, ["release", "namespace"], release.namespace),
    };
  }
}

/**
 * Declares a chart's values. Text, lists and maps are empty by default; anything else needs `.default(…)`.
 * `release` is what the plain manifests and the checks assume.
 */
export function chartInputs<T>(values: ObjectField<T>, release: Partial<Release> = {}): ChartInputs<T> {
  checkOptions("a release", release, [], ["name", "namespace"]);
  const { name = "release-name", namespace = "default" } = release;
  return new ChartInputs(expectField(values, "a chart's values").schema, { name, namespace });
}
