import { setKey } from "../json/access.ts";
import type { Json, JsonObject, JsonPath } from "../json/value.ts";
import { LIMITS, mebibytes, ReadError, tooDeep } from "./limits.ts";
import { floatKey, fromFloat, integerOf, resolvePlain, type Scalar } from "./scalars.ts";
import { type CollectionNode, followAlias, pairsOf, type ScalarNode, type YamlNode } from "./yaml-tree.ts";

const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const TIMESTAMP = /^\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d?:\d\d?.*)?$/;
/** What one value counts towards the limit on aliases, beyond its text. */
const VALUE_LENGTH = 8;

function scalarOf({ text, tag, plain, start }: ScalarNode): Scalar {
  if (tag === "") return plain ? resolvePlain(text) : text;
  const resolved = resolvePlain(text);
  const provided = (fits: boolean, value = resolved) => {
    if (!fits) throw new ReadError(`${JSON.stringify(text.slice(0, 60))} is not a ${tag}`, start);
    return value;
  };
  switch (tag) {
    case "!!null":
      return provided(resolved === null);
    case "!!bool":
      return provided(typeof resolved === "boolean");
    case "!!int":
      return provided(integerOf(text) !== undefined);
    case "!!float":
      return typeof resolved === "bigint" ? fromFloat(Number(resolved)) : provided(typeof resolved === "number");
    case "!!timestamp":
      return provided(TIMESTAMP.test(text), text);
    case "!!binary":
      return provided(BASE64.test(text.replace(/[\r\n]/g, "")), Buffer.from(text, "base64").toString());
    default:
      return text;
  }
}

/** The string that a key becomes in JSON. */
export function keyOf(key: YamlNode): string {
  const node = followAlias(key);
  if (node.kind !== "scalar") {
    const hint = node.kind === "mapping" ? "; is this a template that was not rendered?" : "";
    throw new ReadError(`a ${node.kind} cannot be a key${hint}`, key.start);
  }
  const value = scalarOf(node);
  if (value === null) throw new ReadError("a key cannot be null; put it in quotes", key.start);
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  const integer = node.tag === "!!float" ? undefined : integerOf(node.text);
  if (integer === undefined) return floatKey(Number(value) || (node.text.startsWith("-") ? -0 : Number(value)));
  if (integer >= 2n ** 63n) throw new ReadError("this key is too large a number; put it in quotes", key.start);
  return String(integer);
}

export const isMergeKey = (key: YamlNode) =>
  key.kind === "scalar" && key.text === "<<" && (key.tag === "!!merge" || key.tag === "!" || (key.plain && !key.tag));

/** The mappings that a `<<` names, in the order they are applied: each overrides what came before. */
export function mergedMappings(value: YamlNode): [source: YamlNode, mapping: CollectionNode][] {
  return (value.kind === "sequence" ? value.children.toReversed() : [value]).map((source) => {
    const mapping = followAlias(source);
    if (mapping.kind !== "mapping") throw new ReadError("<< takes a mapping or a list of mappings", source.start);
    return [source, mapping];
  });
}

export interface Parsed {
  value: Json;
  /** Keys written twice in one mapping. The value holds the last. */
  duplicates: readonly JsonPath[];
}

/** What kubectl makes of a tree. Every alias becomes a copy. */
export function valueOf(root: YamlNode): Parsed {
  const duplicates: JsonPath[] = [];
  const path: (string | number)[] = [];
  let depth = 0;
  let expanded = 0;

  /** `alias` is the outermost alias that led to this node. */
  function charge(node: YamlNode, alias: YamlNode | undefined): void {
    if (!alias) return;
    const target = followAlias(node);
    expanded += VALUE_LENGTH + (target.kind === "scalar" ? target.text.length : 0);
    if (expanded > LIMITS.aliasLength)
      throw new ReadError(`aliases add more than ${mebibytes(LIMITS.aliasLength)} to this document`, alias.start);
  }

  const via = (node: YamlNode, alias: YamlNode | undefined) => alias ?? (node.kind === "alias" ? node : undefined);

  function child(step: string | number, node: YamlNode, alias: YamlNode | undefined): Json {
    path.push(step);
    const value = build(node, via(node, alias));
    path.pop();
    return value;
  }

  function fill(object: JsonObject, mapping: CollectionNode, alias: YamlNode | undefined): JsonObject {
    if (++depth > LIMITS.depth) throw tooDeep((alias ?? mapping).start);
    const written = new Set<string>();
    for (const [key, value] of pairsOf(mapping)) {
      charge(key, via(key, alias));
      if (isMergeKey(key)) {
        for (const [source, merged] of mergedMappings(value)) {
          charge(source, via(source, alias));
          fill(object, merged, via(source, alias));
        }
        continue;
      }
      const name = keyOf(key);
      if (written.has(name) && !alias) duplicates.push([...path, name]);
      written.add(name);
      setKey(object, name, child(name, value, alias));
    }
    depth--;
    return object;
  }

  function build(written: YamlNode, alias: YamlNode | undefined): Json {
    charge(written, alias);
    const node = followAlias(written);
    if (node.kind === "scalar") {
      const value = scalarOf(node);
      if (typeof value !== "number" || Number.isFinite(value)) return value;
      throw new ReadError(`JSON cannot hold ${node.text}; put it in quotes if it is text`, node.start);
    }
    if (node.kind === "mapping") return fill({}, node, alias);
    if (++depth > LIMITS.depth) throw tooDeep((alias ?? node).start);
    const items = node.children.map((item, i) => child(i, item, alias));
    depth--;
    return items;
  }

  return { value: build(root, undefined), duplicates };
}
