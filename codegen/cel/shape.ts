import { MAX_REQUEST_BYTES } from "../kubernetes/constants.ts";
import type { Schema } from "../schema/types.ts";
import { escapeName, unescapeName } from "./syntax/names.ts";
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, makeType, STRING, TIMESTAMP, type Type } from "./types.ts";

/** Each kind of leaf, with its CEL type and the fewest bytes of JSON that it takes. */
const LEAVES = {
  boolean: [BOOL, 4],
  integer: [INT, 1],
  number: [DOUBLE, 1],
  string: [STRING, 2],
  "int-or-string": [DYN, 1],
  byte: [BYTES, 2],
  duration: [DURATION, 3],
  date: [TIMESTAMP, 12],
  "date-time": [TIMESTAMP, 21],
} satisfies Record<string, [Type, number]>;

export type Form = keyof typeof LEAVES | "list" | "map" | "object" | "untyped";

function formOf(schema: Schema): Form {
  const { type, format } = schema;
  if (schema["x-kubernetes-int-or-string"]) return "int-or-string";
  if (type === "array") return "list";
  if (type === "object") return typeof schema.additionalProperties === "object" ? "map" : "object";
  if (type === "string") {
    return format === "byte" || format === "duration" || format === "date" || format === "date-time" ? format : type;
  }
  return type === "boolean" || type === "integer" || type === "number" ? type : "untyped";
}

const TEXT: Schema = { type: "string" };
const METADATA: Schema = { type: "object", properties: { name: TEXT, generateName: TEXT } };

/** Rules always see a resource's type and names. A schema that declares all four keeps its own declarations. */
function resourceProperties(properties: Record<string, Schema> = {}): Record<string, Schema> {
  const { apiVersion, kind, metadata } = properties;
  const names = metadata?.type === "object" ? metadata.properties : undefined;
  const declared = [apiVersion, kind, names?.name, names?.generateName].every((each) => each?.type === "string");
  return declared ? properties : { ...properties, apiVersion: TEXT, kind: TEXT, metadata: METADATA };
}

/** What CEL makes of one schema node. Children are looked at only when asked for, so a schema may be huge or cyclic. */
export class Shape {
  readonly form: Form;
  readonly properties: Readonly<Record<string, Schema>>;
  private knownElement: Shape | undefined;
  private knownMinBytes: number | undefined;
  readonly schema: Schema;

  constructor(schema: Schema, isResource: boolean) {
    this.schema = schema;
    this.form = formOf(schema);
    this.properties = isResource ? resourceProperties(schema.properties) : (schema.properties ?? {});
  }

  /** Of a list's items or a map's values. */
  get element(): Shape {
    if (this.knownElement) return this.knownElement;
    const schema = this.form === "list" ? this.schema.items : this.schema.additionalProperties;
    this.knownElement = shapeOf(typeof schema === "object" ? schema : {});
    return this.knownElement;
  }

  property(name: string): Shape | undefined {
    const schema = Object.hasOwn(this.properties, name) ? this.properties[name] : undefined;
    return schema && shapeOf(schema);
  }

  /** The property that a rule reaches by this name. */
  field(name: string): Shape | undefined {
    const property = unescapeName(name);
    const shape = property !== undefined && escapeName(property) === name ? this.property(property) : undefined;
    return shape?.visible ? shape : undefined;
  }

  /** Rules cannot reach a node without a type, nor a list or map of such nodes. */
  get visible(): boolean {
    return this.form === "list" || this.form === "map" ? this.element.visible : this.form !== "untyped";
  }

  /** The fewest bytes of JSON that a value takes. */
  get minBytes(): number {
    const { form } = this;
    if (form === "list" || form === "map" || form === "untyped") return 2;
    if (form !== "object") return LEAVES[form][1];
    if (this.knownMinBytes !== undefined) return this.knownMinBytes;
    this.knownMinBytes = 2;
    for (const name of new Set(this.schema.required)) {
      const shape = this.property(name);
      if (shape?.visible && shape.schema.default == null) {
        this.knownMinBytes += Buffer.byteLength(name) + shape.minBytes + 4;
      }
    }
    return this.knownMinBytes;
  }

  /** Objects are named by their path, so two fields with one schema still differ in type. */
  type(name: string): Type {
    const { form } = this;
    if (form === "list") return makeType(form, form, [this.element.type(`${name}.@idx`)], undefined, this);
    if (form === "map") return makeType(form, form, [STRING, this.element.type(`${name}.@elem`)], undefined, this);
    if (form !== "object") return { ...(form === "untyped" ? DYN : LEAVES[form][0]), shape: this };
    const fields = {
      get: (field: string) => this.field(field)?.type(`${name}.${field}`),
      keys: () =>
        Object.keys(this.properties)
          .flatMap((property) => escapeName(property) ?? [])
          .filter((field) => this.field(field)),
    };
    return makeType(form, name, [], fields, this);
  }
}

const shapes = new WeakMap<Schema, Shape>();
const resourceShapes = new WeakMap<Schema, Shape>();

export function shapeOf(schema: Schema, resourceRoot = false): Shape {
  const isResource = resourceRoot || schema["x-kubernetes-embedded-resource"] === true;
  const known = isResource ? resourceShapes : shapes;
  return known.getOrInsertComputed(schema, () => new Shape(schema, isResource));
}

/** Undefined when CEL cannot see the node. `name` is what messages call an object type. */
export function schemaType(schema: Schema, options: { resourceRoot?: boolean; name?: string } = {}): Type | undefined {
  const shape = shapeOf(schema, options.resourceRoot);
  return shape.visible ? shape.type(options.name ?? "selfType") : undefined;
}

/** How many values of this schema fit in one request: how often a rule may run when no bound above it says less. */
export const maxCardinality = (schema: Schema, resourceRoot?: boolean): number =>
  Math.floor(MAX_REQUEST_BYTES / (shapeOf(schema, resourceRoot).minBytes + 1));
