import { getKey } from "../json/access.ts";
import { jsonEqual } from "../json/equal.ts";
import { isObject, type Json } from "../json/value.ts";
import { goJson } from "./go-format.ts";
import type { SchemaNode } from "./node.ts";

/** Finds the old item that an item of a keyed list replaces. Other lists have no such thing. */
export function itemMatcher(node: SchemaNode, old: Json | undefined): ((item: Json) => Json | undefined) | undefined {
  const keys = node.schema["x-kubernetes-list-map-keys"];
  if (node.listType !== "map" || !keys || !Array.isArray(old)) return undefined;
  const identify = (item: Json): string | undefined => {
    if (!isObject(item)) return undefined;
    const values = keys.map((key) => getKey(item, key) ?? null);
    return values.some((value) => typeof value === "object") ? undefined : goJson(values);
  };
  const byKey = new Map(old.toReversed().map((item) => [identify(item), item]));
  byKey.delete(undefined);
  return (item) => byKey.get(identify(item));
}

/** A value beside the one it replaces. An error in a value that has not changed is forgiven: that is ratcheting. */
export class Correlation {
  private readonly children = new Map<string | number, Correlation>();
  private match: ReturnType<typeof itemMatcher>;
  private equal: boolean | undefined;
  private readonly node: SchemaNode;
  private readonly value: Json;
  private readonly old: Json;

  constructor(node: SchemaNode, value: Json, old: Json) {
    this.node = node;
    this.value = value;
    this.old = old;
  }

  key(key: string): Correlation | undefined {
    if (!isObject(this.value) || !isObject(this.old)) return undefined;
    return this.child(key, this.node.member(key), getKey(this.value, key), getKey(this.old, key));
  }

  index(index: number): Correlation | undefined {
    if (!Array.isArray(this.value)) return undefined;
    const item = this.value[index] ?? null;
    this.match ??= itemMatcher(this.node, this.old);
    return this.child(index, this.node.items, item, this.match?.(item));
  }

  /** As the server sees it, an object with a field that the schema does not describe has always changed. */
  get unchanged(): boolean {
    this.equal ??= this.compare();
    return this.equal;
  }

  private child(step: string | number, node?: SchemaNode, value?: Json, old?: Json): Correlation | undefined {
    if (!node || value === undefined || old === undefined) return undefined;
    const child = this.children.get(step) ?? new Correlation(node, value, old);
    this.children.set(step, child);
    return child;
  }

  private compare(): boolean {
    const { value, old } = this;
    if (Array.isArray(value) && Array.isArray(old) && this.node.listType === "map") {
      return value.length === old.length && value.every((_, index) => this.index(index)?.unchanged);
    }
    if (!isObject(value) || !isObject(old)) return jsonEqual(value, old);
    const keys = Object.keys(value);
    return keys.length === Object.keys(old).length && keys.every((key) => this.key(key)?.unchanged);
  }
}
