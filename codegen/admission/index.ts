import { admit } from "./admit.ts";
import { blameDefinition } from "./broken-state.ts";
import { State } from "./state.ts";
import type { Cluster, ClusterOptions } from "./types.ts";

export type * from "./types.ts";

/** An empty cluster that serves the built-in kinds. */
export function createCluster(options: ClusterOptions = {}): Cluster {
  const state = new State(options);
  return {
    add: (object) => state.add(object),
    list: (group, kind) => state.list(group, kind),
    resource: async (apiVersion, kind) => (await state.kind(apiVersion, kind))?.resource,
    get: (resource, namespace, name) => state.read(resource, namespace, name),
    admit: (request) => admit(state, request).catch((error: unknown) => blameDefinition(state, error)),
  };
}
