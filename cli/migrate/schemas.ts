import type { Json, JsonObject } from "../../codegen/json/value.ts";
import type { CustomResourceDefinition } from "../../codegen/kubernetes/definitions.ts";
import { SchemaNode } from "../../codegen/schema/node.ts";
import { prune } from "../../codegen/schema/prune.ts";
import type { Schema } from "../../codegen/schema/types.ts";
import { crds } from "../../generated/definitions/index.ts";
import { canonical } from "./canonical.ts";

interface Typed {
  apiVersion: string;
  kind: string;
}

/** The schemas of the API as this release defines it. */
export class Schemas {
  readonly #roots = new Map<string, Schema>();

  static async load(): Promise<Schemas> {
    const schemas = new Schemas();
    for (const { spec } of (await Promise.all(crds.map((crd) => crd.load()))) as CustomResourceDefinition[]) {
      for (const { name, schema } of spec.versions)
        schemas.#roots.set(`${spec.group}/${name} ${spec.names.kind}`, schema?.openAPIV3Schema ?? {});
    }
    return schemas;
  }

  root({ apiVersion, kind }: Typed): Schema {
    return this.#roots.get(`${apiVersion} ${kind}`) ?? {};
  }

  #spec(type: Typed): Schema {
    return this.root(type).properties?.spec ?? {};
  }

  /** Equal for two specs that mean the same, provided that both have their defaults. */
  canonical(type: Typed, spec: object): Json {
    return canonical(SchemaNode.of(this.#spec(type)), spec as JsonObject);
  }

  /** The same for a spec that may lack its defaults. */
  meaning(type: Typed, spec: object = {}): Json {
    return this.canonical(type, prune(this.#spec(type), spec as JsonObject, { defaults: true }).value as JsonObject);
  }
}
