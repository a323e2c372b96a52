import type { Problem } from "../checks/index.ts";
import { getKey } from "../json/index.ts";
import type { JsonPath } from "../json/value.ts";
import { Cel } from "../spec/cel.ts";
import { originOf, type Site } from "../spec/origin.ts";
import type { Pointer } from "./diagnostic.ts";

/** The nearest place in the spec that made the value at this path of an emitted object. */
export function pointerTo(root: object, path: JsonPath, range?: Problem["range"]): Pointer {
  let nearest: Site | Cel = originOf(root)?.site ?? {};
  let node: unknown = root;
  for (const key of path) {
    if (typeof node !== "object" || node === null) break;
    const setBy = originOf(node)?.keys?.[key];
    node = getKey(node as Record<string, unknown>, String(key));
    nearest = (typeof node === "object" && node !== null ? originOf(node)?.site : undefined) ?? setBy ?? nearest;
  }
  if (!(nearest instanceof Cel)) return { site: nearest, literal: typeof node === "string" ? node : undefined };
  const { start, end } = range ?? { start: 0, end: nearest.source.length };
  const first = nearest.placeOf(start);
  return first ? { start: first, end: nearest.placeOf(Math.max(start, end - 1)) } : { site: nearest.site };
}
