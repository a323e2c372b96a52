import type { SetVerdict, Verdict } from "../../generated/api/shapes.ts";
import { RunnerGroup } from "../../generated/api/v1alpha1.ts";
import { ActionsGateway, ClusterRunnerTemplate, RunnerSet, RunnerTemplate } from "../../generated/api/v2beta1.ts";
import { AppLabels, DataKeys, Labels, V1Names } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { type ConfigMap, configMaps, networkPolicies, pods, resourceQuotas } from "../kube/builtin.ts";
import { Cache, type CacheOptions } from "../kube/cache.ts";
import { controllerOf, type KubeObject, type Resource } from "../kube/objects.ts";
import type { FleetObject } from "./fleet.ts";
import type { Agc } from "./types.ts";
import { readWorker } from "./worker-pod.ts";

export interface HeldVerdict extends KubeObject, Omit<Verdict, "sets"> {
  /** By uid. */
  sets: Map<string, SetVerdict>;
}

function readVerdict({ metadata, data }: ConfigMap): HeldVerdict {
  const verdict = JSON.parse(data?.[DataKeys.verdict] ?? "{}") as Partial<Verdict>;
  const sets = new Map(verdict.sets?.map((entry) => [entry.uid, entry]));
  return { draining: false, routes: [], ...verdict, sets, metadata };
}

/** This AGC's worker pods and job Secrets, and not those of a gateway beside it. */
export function workerSelector({ gateway }: Agc["config"]): string {
  const program = ([Labels.appManagedBy, Labels.appName] as const).map((key) => `${key}=${AppLabels.worker[key]}`);
  const own = gateway ? [`${Labels.gateway}=${gateway}`] : [Labels.runnerGroup, `!${Labels.runnerSet}`];
  return [...program, ...own].join();
}

export type Caches = ReturnType<typeof createCaches>;

/** All that the AGC watches. A v1 AGC reads no v2 kind, which may not be installed, and a v2 AGC no RunnerGroup. */
export function createCaches({ client, config, log }: Agc) {
  const { namespace, gateway } = config;
  const all: { start(signal: AbortSignal): Promise<void> }[] = [];
  function watch<T extends KubeObject, Kept extends KubeObject = T>(
    resource: Resource<T>,
    options: Partial<CacheOptions<T, Kept>> = {},
  ): Cache<T, Kept> {
    const cache = new Cache<T, Kept>(client, resource, { namespace, log, ...options });
    all.push(cache);
    return cache;
  }
  const named = (name: string) => ({ fieldSelector: `metadata.name=${name}` });
  const fleets = gateway
    ? watch<FleetObject>(RunnerSet, { fieldSelector: `spec.gatewayRef.name=${gateway}`, pageSize: 100 })
    : watch<FleetObject>(RunnerGroup, { pageSize: 100 });
  const workers = watch(pods, { labelSelector: workerSelector(config), keep: readWorker, pageSize: 100 });
  return {
    fleets,
    fleetsByUid: fleets.index(({ metadata }) => [metadata.uid]),
    workers,
    workersByOwner: workers.index((worker) => [controllerOf(worker)?.uid]),
    quotas: watch(resourceQuotas),
    verdicts: watch(configMaps, { ...named(gateway ? Names.verdict(gateway) : V1Names.verdict), keep: readVerdict }),
    workloadPolicies: watch(networkPolicies, {
      ...named(gateway ? Names.workloadPolicy(gateway) : V1Names.workloadPolicy),
      metadataOnly: true,
    }),
    gateways: gateway ? watch(ActionsGateway, named(gateway)) : undefined,
    templates: gateway ? watch(RunnerTemplate) : undefined,
    clusterTemplates: gateway ? watch(ClusterRunnerTemplate) : undefined,
    start: (signal: AbortSignal) => Promise.all(all.map((cache) => cache.start(signal))),
  };
}
