import type { Schema } from "../schema/types.ts";

/**
 * A function that applies `change` to every value's schema, children first. It rewrites a shared node once, copies only
 * what changes, and leaves a recursive type as it is from the point where it recurs.
 */
export function schemaRewriter(change: (node: Schema) => Schema): (schema: Schema) => Schema {
  const done = new WeakMap<Schema, Schema>();
  return function rewrite(schema: Schema): Schema {
    const known = done.get(schema);
    if (known) return known;
    done.set(schema, schema);
    let node = schema;
    for (const keyword of ["items", "additionalProperties"] as const) {
      const inner = schema[keyword];
      if (typeof inner === "object" && rewrite(inner) !== inner) node = { ...node, [keyword]: rewrite(inner) };
    }
    const fields = Object.entries(schema.properties ?? {});
    if (fields.some(([, field]) => rewrite(field) !== field)) {
      node = { ...node, properties: Object.fromEntries(fields.map(([name, field]) => [name, rewrite(field)])) };
    }
    const result = change(node);
    done.set(schema, result);
    return result;
  };
}
