import { getKey } from "../json/access.ts";
import type { Json } from "../json/value.ts";
import type { Schema } from "./types.ts";

/** What only some parts of a schema have, and one walker each looks for. */
export const Feature = { rules: 1, keyedLists: 2, resources: 4 } as const;

const features = new WeakMap<Schema, number>();

/** The features of a schema and of everything below it. */
export function featuresOf(schema: Schema | boolean | undefined): number {
  if (typeof schema !== "object" || schema === null) return 0;
  let found = features.get(schema);
  if (found !== undefined) return found;
  const listType = schema["x-kubernetes-list-type"];
  found =
    (schema["x-kubernetes-validations"]?.length ? Feature.rules : 0) |
    (listType === "set" || listType === "map" ? Feature.keyedLists : 0) |
    (schema["x-kubernetes-embedded-resource"] ? Feature.resources : 0) |
    featuresOf(schema.items) |
    featuresOf(schema.additionalProperties);
  for (const property of Object.values(schema.properties ?? {})) found |= featuresOf(property);
  features.set(schema, found);
  return found;
}

/** Reading a whole subtree costs more than walking a few values through it. */
const VISITS_BEFORE_SURVEY = 30;

const nodes = new WeakMap<Schema, SchemaNode>();
const roots = new WeakMap<Schema, SchemaNode>();

/**
 * A schema as the walkers read it. Every node has the same shape, which keeps them fast, and a node
 * exists only once a value has reached it.
 */
export class SchemaNode {
  readonly nullable: boolean;
  readonly default: Json | undefined;
  readonly preservesUnknown: boolean;
  readonly listType: Schema["x-kubernetes-list-type"];
  readonly hasRules: boolean;
  readonly isMap: boolean;
  private readonly fields = new Map<string, SchemaNode>();
  private itemsNode: SchemaNode | undefined;
  private valuesNode: SchemaNode | undefined;
  private defaultedKeys: string[] | undefined;
  private visits = 0;
  private features = -1;
  readonly schema: Schema;
  /** Whether the value has its own `apiVersion`, `kind` and `metadata`. */
  readonly isResource: boolean;

  private constructor(schema: Schema, isResource: boolean) {
    this.schema = schema;
    this.isResource = isResource;
    this.nullable = schema.nullable === true;
    this.default = schema.default ?? undefined;
    this.preservesUnknown = schema["x-kubernetes-preserve-unknown-fields"] === true;
    this.listType = schema["x-kubernetes-list-type"];
    this.hasRules = (schema["x-kubernetes-validations"]?.length ?? 0) > 0;
    this.isMap = schema.additionalProperties != null;
  }

  static of(schema: Schema, root = false): SchemaNode {
    const cache = root ? roots : nodes;
    let node = cache.get(schema);
    if (!node) {
      node = new SchemaNode(schema, root || schema["x-kubernetes-embedded-resource"] === true);
      cache.set(schema, node);
    }
    return node;
  }

  /** False when nothing at or below this node has the feature, which is worked out once the node proves busy. */
  mayHave(feature: number): boolean {
    if (this.visits < VISITS_BEFORE_SURVEY && ++this.visits === VISITS_BEFORE_SURVEY) {
      this.features = featuresOf(this.schema) | (this.isResource ? Feature.resources : 0);
    }
    return (this.features & feature) !== 0;
  }

  /** The declared property of this name. */
  field(key: string): SchemaNode | undefined {
    let node = this.fields.get(key);
    if (node) return node;
    const schema = this.schema.properties && getKey(this.schema.properties, key);
    if (!schema) return undefined;
    node = SchemaNode.of(schema);
    this.fields.set(key, node);
    return node;
  }

  /** The declared property, or else the schema of a map's values. */
  member(key: string): SchemaNode | undefined {
    return this.field(key) ?? this.values;
  }

  get items(): SchemaNode | undefined {
    this.itemsNode ??= this.schema.items ? SchemaNode.of(this.schema.items) : undefined;
    return this.itemsNode;
  }

  get values(): SchemaNode | undefined {
    if (!this.isMap) return undefined;
    const schema = this.schema.additionalProperties;
    this.valuesNode ??= typeof schema === "object" ? SchemaNode.of(schema) : undefined;
    return this.valuesNode;
  }

  /** The properties that have a default. */
  get defaulted(): readonly string[] {
    this.defaultedKeys ??= Object.entries(this.schema.properties ?? {})
      .filter(([, property]) => property?.default != null)
      .map(([key]) => key);
    return this.defaultedKeys;
  }
}

/** Wraps `compile` so that it runs once for each node. */
export function perNode<T extends object>(compile: (node: SchemaNode) => T): (node: SchemaNode) => T {
  const compiled = new WeakMap<SchemaNode, T>();
  return (node) => compiled.getOrInsertComputed(node, compile);
}
