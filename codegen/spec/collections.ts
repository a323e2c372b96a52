import { Field } from "./field.ts";

export class ListField<T = unknown> extends Field<T[]> {
  minItems(minItems: number): this {
    return this.with({ minItems });
  }

  maxItems(maxItems: number): this {
    return this.with({ maxItems });
  }

  /** Server-side apply replaces the list whole. */
  atomic(): this {
    return this.with({ "x-kubernetes-list-type": "atomic" });
  }

  /** Items are unique, and server-side apply merges them. */
  asSet(): this {
    return this.with({ "x-kubernetes-list-type": "set" });
  }

  /** Items are unique by these fields, which also pair old and new items for `oldSelf` and server-side apply. */
  keyedBy(...keys: string[]): this {
    return this.with({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys });
  }
}

/** What maps and objects have in common. */
export class RecordField<T> extends Field<T> {
  minProperties(minProperties: number): this {
    return this.with({ minProperties });
  }

  maxProperties(maxProperties: number): this {
    return this.with({ maxProperties });
  }

  /** Server-side apply replaces the value whole. */
  atomic(): this {
    return this.with({ "x-kubernetes-map-type": "atomic" });
  }

  granular(): this {
    return this.with({ "x-kubernetes-map-type": "granular" });
  }
}
