import { formatPath, getKey, setKey } from "../json/access.ts";
import { type Json, type JsonObject } from "../json/value.ts";
import { type FieldError, invalid } from "./field-error.ts";
import { DecodeError, type UnknownField } from "./go-decode.ts";
import { decodeMetadata } from "./metadata.ts";
import { SchemaNode } from "./node.ts";
import type { Schema } from "./types.ts";

export interface PruneOptions {
  /** The value is a whole custom resource. */
  root?: boolean;
  /** Fills in defaults too. */
  defaults?: boolean;
  /** Leaves in place the nulls that the schema does not allow. */
  keepNulls?: boolean;
  /** Does so only within defaults, which a request gets after its own nulls have gone. */
  request?: boolean;
}

export interface Pruned {
  value: Json;
  /** The fields that were dropped, in the order the server reports them. */
  unknown: UnknownField[];
  /** The first `apiVersion`, `kind` or `metadata` that cannot be decoded. */
  malformed?: FieldError & { cause: string };
  /** A request's default brought a null that the schema does not allow. */
  strayNull: boolean;
}

const RESOURCE_FIELDS = ["apiVersion", "kind", "metadata"];

/** What happens to a key the schema lacks: it goes, it stays at this level and in lists below, or it stays anywhere. */
type Unknowns = "drop" | "keep" | "keepAll";

class Pruner {
  readonly inRootMetadata: UnknownField[] = [];
  readonly inBody: UnknownField[] = [];
  readonly inEmbeddedMetadata: UnknownField[] = [];
  malformed: Pruned["malformed"];
  strayNull = false;
  private readonly path: (string | number)[] = [];
  /** The positions in `path` that are keys of a map, which some messages put in brackets. */
  private readonly mapKeys: number[] = [];
  private inDefault = false;
  private readonly options: PruneOptions;

  constructor(options: PruneOptions) {
    this.options = options;
  }

  copy(node: SchemaNode | undefined, value: Json, inherited: Unknowns): Json {
    if (typeof value !== "object" || value === null) return value;
    const unknowns = inherited === "drop" && node?.preservesUnknown ? "keep" : inherited;
    if (!Array.isArray(value)) return this.copyObject(node, value, unknowns);
    const items = node?.items;
    return value.map((item, index) => {
      if (item === null && this.options.defaults && items && !items.nullable) return this.defaultOf(items);
      return this.below(index, items, item, unknowns);
    });
  }

  private below(step: string | number, node: SchemaNode | undefined, value: Json, unknowns: Unknowns): Json {
    if (typeof value !== "object" || value === null) return value;
    this.path.push(step);
    const result = this.copy(node, value, unknowns);
    this.path.pop();
    return result;
  }

  private copyObject(node: SchemaNode | undefined, object: JsonObject, unknowns: Unknowns): JsonObject {
    const result: JsonObject = {};
    const inChildren = unknowns === "keepAll" ? unknowns : "drop";
    for (const key in object) {
      let value = object[key];
      if (value === undefined) continue;
      const child = node?.member(key);
      if (value === null && child && !child.nullable && !this.options.keepNulls) {
        if (child.default === undefined) {
          if (!(this.inDefault && this.options.request)) continue;
          this.strayNull = true;
        } else if (this.options.defaults) value = this.defaultOf(child);
      } else if (node?.isResource && RESOURCE_FIELDS.includes(key)) {
        value = this.copyResourceField(key, child, value);
      } else if (node?.isMap) {
        this.mapKeys.push(this.path.length);
        value = this.below(key, child, value, inChildren);
        this.mapKeys.pop();
      } else if (child || unknowns !== "drop") {
        value = this.below(key, child, value, child ? inChildren : "keepAll");
      } else {
        this.dropped(node, key);
        continue;
      }
      setKey(result, key, value);
    }
    if (node && this.options.defaults) {
      for (const key of node.defaulted) {
        if (getKey(result, key) === undefined) setKey(result, key, this.defaultOf(node.field(key)));
      }
    }
    return result;
  }

  private dropped(node: SchemaNode | undefined, key: string): void {
    if (this.inDefault || (this.path.length === 0 && RESOURCE_FIELDS.includes(key))) return;
    const declared = Object.keys(node?.schema.properties ?? {});
    const knownFields = node?.isResource ? [...new Set([...RESOURCE_FIELDS, ...declared])] : declared;
    this.inBody.push({ path: [...this.path, key], knownFields });
  }

  private defaultOf(node: SchemaNode | undefined): Json {
    const outer = this.inDefault;
    this.inDefault = true;
    const value = this.copy(node, node?.default ?? null, "drop");
    this.inDefault = outer;
    return value;
  }

  private copyResourceField(key: string, node: SchemaNode | undefined, value: Json): Json {
    if (key !== "metadata") {
      if (typeof value !== "string") this.refuse(key, value, "must be a string");
      return value;
    }
    const isRoot = this.options.root === true && this.path.length === 0;
    // The root's metadata is decoded before its schema is consulted, and an embedded resource's after.
    const given = isRoot ? value : new Pruner({}).copy(node, value, "keepAll");
    const unknown: UnknownField[] = [];
    try {
      const metadata = decodeMetadata(given, unknown);
      for (const field of this.inDefault ? [] : unknown) {
        (isRoot ? this.inRootMetadata : this.inEmbeddedMetadata).push({
          ...field,
          path: [...this.path, key, ...field.path],
          spelling: `${this.spell(key)}.${formatPath(field.path)}`,
        });
      }
      return isRoot || !node ? metadata : this.below(key, node, metadata, "keepAll");
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      this.refuse(key, given, error.message, error.path);
      return given;
    }
  }

  private spell(key: string): string {
    const steps = this.path.map((step, i) =>
      typeof step === "number" || this.mapKeys.includes(i) ? `[${step}]` : `.${step}`,
    );
    return `${steps.join("")}.${key}`.replace(/^\./, "");
  }

  private refuse(key: string, value: Json, cause: string, below: readonly (string | number)[] = []): void {
    const at = { field: this.spell(key), path: [...this.path, key, ...below] };
    if (!this.malformed || this.path.length === 0) this.malformed = { ...invalid(at, value, cause), cause };
  }
}

function sorted(fields: UnknownField[]): UnknownField[] {
  if (fields.length < 2) return fields;
  const spelt = fields.map((field) => ({ field, text: formatPath(field.path) }));
  return spelt.sort((a, b) => (a.text < b.text ? -1 : 1)).map(({ field }) => field);
}

/** A copy of the value as the server decodes it: without unknown fields and stray nulls, and with metadata normalised. */
export function prune(schema: Schema, value: Json, options: PruneOptions = {}): Pruned {
  const pruner = new Pruner(options);
  const copy = pruner.copy(SchemaNode.of(schema, options.root), value, "drop");
  const unknown = sorted(pruner.inRootMetadata).concat(sorted(pruner.inBody), sorted(pruner.inEmbeddedMetadata));
  return { value: copy, unknown, malformed: pruner.malformed, strayNull: pruner.strayNull };
}
