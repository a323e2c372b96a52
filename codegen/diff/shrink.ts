import { getPath } from "../json/index.ts";
import { isObject, type Json, type JsonPath } from "../json/value.ts";

/** A copy with the value at this path replaced, or removed when `value` is undefined. A missing path changes nothing. */
export function withAt(root: Json, [key, ...rest]: JsonPath, value: Json | undefined): Json {
  if (key === undefined) return value ?? null;
  const current = getPath(root, [key]);
  if (current === undefined) return root;
  const child = rest.length > 0 ? withAt(current, rest, value) : value;
  if (Array.isArray(root)) return child === undefined ? root.toSpliced(Number(key), 1) : root.with(Number(key), child);
  const { [key]: _, ...others } = isObject(root) ? root : {};
  return child === undefined ? others : { ...(isObject(root) && root), [key]: child };
}

/** Removes from all these objects at once every part that `holds` can do without. */
export async function shrink(
  objects: Json[],
  holds: (objects: Json[]) => Promise<boolean>,
  path: JsonPath = [],
): Promise<Json[]> {
  let current = objects;
  const keys = new Set<string | number>();
  for (const node of objects.map((object) => getPath(object, path))) {
    for (const key of Array.isArray(node) ? node.keys() : isObject(node) ? Object.keys(node) : []) keys.add(key);
  }
  // Last first, so that removing an item moves none that is still to come.
  for (const key of [...keys].toReversed()) {
    const smaller = current.map((object) => withAt(object, [...path, key], undefined));
    current = (await holds(smaller)) ? smaller : await shrink(current, holds, [...path, key]);
  }
  return current;
}
