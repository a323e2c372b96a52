import type { JsonObject } from "../../codegen/json/value.ts";
import { groupKind, groupKindOf, identityOf } from "./identity.ts";
import type { Scan } from "./types.ts";

/** The other objects that would exist once the inputs are applied. */
export interface Surroundings {
  /**
   * What `summarise` keeps of each object of a kind, by `namespace/name`, state first. An object that names no
   * namespace is in the default one, whatever its scope.
   */
  index<T>(
    group: string,
    kind: string,
    summarise: (object: JsonObject, namespace: string, name: string) => T,
  ): Map<string, T>;
}

export function surroundingsOf(state: readonly JsonObject[], scan: Scan, defaultNamespace: string): Surroundings {
  return {
    index(group, kind, summarise) {
      const index = new Map<string, ReturnType<typeof summarise>>();
      const add = (object: JsonObject) => {
        if (object.kind !== kind || groupKindOf(object) !== groupKind(group, kind)) return;
        const identity = identityOf(object);
        const namespace = identity.namespace || defaultNamespace;
        index.set(`${namespace}/${identity.name}`, summarise(object, namespace, identity.name));
      };
      for (const object of state) add(object);
      for (const { value } of scan([kind])) add(value);
      return index;
    },
  };
}

/** `compute`, run when its value is first needed. */
export function lazily<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}
