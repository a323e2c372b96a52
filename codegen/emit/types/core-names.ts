import { type CoreTypeName, coreSchema } from "../../kubernetes/core.ts";
import { shortNames } from "../../kubernetes/short-names.ts";
import { definitionNames, type Structure, structureOf } from "../../kubernetes/structures.ts";
import type { Schema } from "../../schema/types.ts";

/** Recognises Kubernetes' own types within a schema, where references to them have been inlined. */
export class CoreNames {
  private readonly fullNames = shortNames(definitionNames());
  private readonly seen = new Set<string>();
  private readonly byProperties = new Map<object, { name: string; schema: Schema }>();

  /** Learns this type and all that it contains. */
  learn(type: string): void {
    const full = this.fullNames.get(type) ?? type;
    if (this.seen.has(full)) return;
    this.seen.add(full);
    const schema = coreSchema(full as CoreTypeName);
    const name = full.slice(full.lastIndexOf(".") + 1);
    if (schema.properties) this.byProperties.set(schema.properties, { name, schema });
    this.follow(structureOf(full));
  }

  all(): Iterable<{ name: string; schema: Schema }> {
    return this.byProperties.values();
  }

  find(schema: Schema): { name: string; schema: Schema } | undefined {
    return schema.properties && this.byProperties.get(schema.properties);
  }

  private follow({ $ref, items, additionalProperties, properties = {} }: Structure): void {
    if ($ref) this.learn($ref);
    for (const child of [items, additionalProperties, ...Object.values(properties)]) if (child) this.follow(child);
  }
}
