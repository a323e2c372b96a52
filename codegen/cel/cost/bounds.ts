import { MAX_REQUEST_BYTES } from "../../kubernetes/constants.ts";
import type { Schema } from "../../schema/types.ts";
import type { Shape } from "../shape.ts";

/** A schema node whose missing bound leaves the estimate to assume that it fills a request. */
export interface Unbounded {
  /** From `self`: property names, "@items" and "@values". */
  path: string[];
  schema: Schema;
  keyword: "maxItems" | "maxLength" | "maxProperties";
}

/** From this minor version the `maxLength` of an int-or-string counts. */
const BOUNDED_INT_OR_STRING_SINCE = 34;
const BYTES_PER_CHARACTER = 4;
const ROOM = MAX_REQUEST_BYTES - 2;

/** The largest size that the server assumes, and the keyword that would lower it. */
export function maxSize(shape: Shape, minor: number): { max: number; missing?: Unbounded["keyword"] } {
  const { schema } = shape;
  const bound = (keyword: Unbounded["keyword"], otherwise: () => number, factor = 1) => {
    const declared = schema[keyword];
    return declared == null
      ? { max: Math.floor(otherwise()), missing: keyword }
      : { max: Math.max(0, Number(declared)) * factor };
  };
  switch (shape.form) {
    case "list":
      return bound("maxItems", () => ROOM / (shape.element.minBytes + 1));
    case "map":
      return bound("maxProperties", () => ROOM / (shape.element.minBytes + 6));
    case "byte":
      return bound("maxLength", () => ROOM);
    case "int-or-string":
      return minor < BOUNDED_INT_OR_STRING_SINCE ? { max: ROOM } : bound("maxLength", () => ROOM, BYTES_PER_CHARACTER);
    case "string": {
      if (schema.maxLength != null || !schema.enum?.length) return bound("maxLength", () => ROOM, BYTES_PER_CHARACTER);
      const lengths = schema.enum.map((value) => (typeof value === "string" ? Buffer.byteLength(value) : 0));
      return { max: lengths.reduce((a, b) => Math.max(a, b)) };
    }
    case "duration":
    case "date-time":
      return { max: 32 };
    case "date":
      return { max: 12 };
    default:
      return { max: 0 };
  }
}

/**
 * The way from a variable to a value. The server builds these with Go's `append`, so two paths that grow from one can
 * share storage and the later overwrite the earlier. That changes estimates, so the sharing is kept.
 */
export interface Path {
  readonly storage: string[];
  readonly length: number;
}

export const NO_PATH: Path = { storage: [], length: 0 };

export function extend({ storage, length }: Path, name: string): Path {
  const isFull = (length & (length - 1)) === 0;
  const grown = isFull ? storage.slice(0, length) : storage;
  grown[length] = name;
  return { storage: grown, length: length + 1 };
}

export const namesIn = ({ storage, length }: Path): string[] => storage.slice(0, length);
