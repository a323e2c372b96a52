import type { JsonPath } from "../json/value.ts";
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
