import { isObject, type Json, type JsonPath } from "../json/value.ts";
import { type CollectionNode, followAlias, type Members, pairsOf, type YamlNode } from "./yaml-tree.ts";
import { isMergeKey, keyOf, mergedMappings } from "./yaml-values.ts";

function membersOf(mapping: CollectionNode): Members {
  if (mapping.members) return mapping.members;
  const members: Members = new Map();
  for (const [key, value] of pairsOf(mapping)) {
    if (!isMergeKey(key)) members.set(keyOf(key), [key, value]);
    else
      for (const [, merged] of mergedMappings(value))
        for (const [name, pair] of membersOf(merged)) members.set(name, pair);
  }
  mapping.members = members;
  return members;
}

/** The text to mark for `path`, or for as much of it as exists: a scalar itself, or else the key that leads to it. */
export function findNode(root: YamlNode, path: JsonPath, part: "key" | "value"): YamlNode {
  let key: YamlNode | undefined;
  let node = root;
  for (const step of path) {
    const parent = followAlias(node);
    const item = parent.kind === "sequence" && typeof step === "number" ? parent.children[step] : undefined;
    const next = parent.kind === "mapping" ? membersOf(parent).get(String(step)) : item && [undefined, item];
    if (!next?.[1] || (!next[0] && next[1].start < 0)) break;
    [key, node] = next;
  }
  if (key && (part === "key" || node.kind !== "scalar" || node.block || node.start < 0)) return key;
  return (node.kind === "mapping" && node.children[0]) || node;
}

interface Extent {
  start: number;
  end: number;
}

/** Where a member of a list or map is written. A block of text or an empty value has no `scalar`. */
export interface Place {
  key: Extent | undefined;
  scalar: Extent | undefined;
  value: Json | undefined;
}

/** The members of each list and map that the quick reader has read. */
export type Places = Map<unknown, Map<string | number, Place>>;

/** What `findNode` gives, for a document that the quick reader took. Undefined where only the whole tree can tell. */
export function findPlace(root: Json, places: Places, path: JsonPath, part: "key" | "value"): Extent | undefined {
  let place: Place = { key: undefined, scalar: undefined, value: root };
  for (const step of path) {
    const next = places.get(place.value)?.get(isObject(place.value) ? String(step) : step);
    if (!next) break;
    place = next;
  }
  const { key, scalar, value } = place;
  if (key) return part === "key" ? key : (scalar ?? key);
  return scalar ?? places.get(value)?.values().next().value?.key;
}
