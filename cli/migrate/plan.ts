import { stringAt } from "../../codegen/json/access.ts";
import type { ObjectMeta } from "../../generated/api/shapes.ts";
import { RunnerGroupDefaults } from "../../generated/api/v1alpha1.ts";
import * as v2 from "../../generated/api/v2alpha1.ts";
import { Labels, Limits } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { carriedMetadata } from "./metadata.ts";
import { Namer, serviceable, sparesV1Children } from "./names.ts";
import { migrateNamespace, profileOf } from "./namespace.ts";
import type { Remarks } from "./remarks.ts";
import { type Candidate, moveToScaleSets } from "./scale-sets.ts";
import type { Schemas } from "./schemas.ts";
import { Templates } from "./templates.ts";
import { asJson, below, type Found, type KubeObject, type Origin, type Tenant, type Wanted } from "./types.ts";
import { type Gateway, type Group, gatewaysOf, type Stored } from "./v1.ts";
import type { Existing } from "./world.ts";

export interface PlanOptions {
  schemas: Schemas;
  existing: Existing;
  remarks: Remarks;
  /** Leaves literal env values in ClusterRunnerTemplates. */
  publishEnv?: boolean;
  /** Makes scale sets of the groups that have one label. */
  scaleSets?: boolean;
}

export interface Context extends PlanOptions {
  clusterNames: Namer;
  sets: Candidate[];
}

/** Nothing starts before what it needs is there, and the profile is set before anything runs. */
const ORDER = [
  "Namespace",
  "Secret",
  v2.EgressProxy,
  v2.ClusterRunnerTemplate,
  v2.RunnerTemplate,
  v2.ActionsGateway,
  v2.RunnerSet,
].map((each) => (typeof each === "string" ? each : each.kind));

const objectOf = ({ apiVersion, kind }: { apiVersion: string; kind: string }, metadata: ObjectMeta, spec: object) => ({
  apiVersion,
  kind,
  metadata,
  spec: asJson(spec),
});

function planTenant(namespace: string, gateways: [Gateway, ...Gateway[]], context: Context): Tenant {
  const { existing, remarks } = context;
  const current = existing.get("Namespace", "", namespace);
  const profile = profileOf(gateways, current, remarks);
  const { labels, object: labelled } = migrateNamespace(gateways[0], current, profile, remarks);

  const namer = (kind: string, sources: readonly { name: string }[] = []) =>
    new Namer(
      sources.map(({ name }) => name),
      (name) => existing.get(kind, namespace, name) !== undefined,
    );
  const groups = gateways.flatMap((gateway) => gateway.groups);
  const gatewayNames = namer(v2.ActionsGateway.kind, gateways);
  const proxyNames = namer(v2.EgressProxy.kind);
  const setNames = namer(v2.RunnerSet.kind, groups);
  const v1Agents = new Set(groups.map(({ name }) => Names.groupAgent(name, "0")));

  function metadataOf(source: Stored<unknown>, name: string): ObjectMeta {
    if (name !== source.name) {
      const why =
        source.name.length > Limits.nameLength
          ? `has at most ${Limits.nameLength} characters`
          : "must suit its children and be unlike those of v1";
      const origin = source.metadata ? { ...source.origin, path: ["metadata", "name"] } : source.origin;
      remarks.warn(origin, `${source.name} becomes ${name}, because a v2 name ${why}`);
    }
    return { name, namespace, ...carriedMetadata(source, remarks) };
  }

  /** Each release of gag-migrate cuts the long name of an inline group in its own way. */
  function earlierName({ name, spec, metadata }: Group, gateway: string): string | undefined {
    if (name.length <= Limits.nameLength || (metadata && !metadata.labels?.[Labels.ownerName])) return undefined;
    if (existing.get(v2.RunnerSet.kind, namespace, Names.migrated(name))) return undefined;
    const isTwin = (set: KubeObject) =>
      /-[0-9a-f]{6}$/.test(set.metadata.name) &&
      stringAt(set.spec, "gatewayRef", "name") === gateway &&
      stringAt(set.spec, "runnerLabels", 0) === spec.runnerLabels[0] &&
      !groups.some((other) => Names.migrated(other.name) === set.metadata.name);
    return existing.setsOf(namespace).find(isTwin)?.metadata.name;
  }

  const wanted: Wanted[] = [];
  let gatewayName = "";
  const emit = (object: KubeObject, origin: Origin) => void wanted.push({ object, origin, gateway: gatewayName });
  const templates = new Templates({ ...context, namespace, profile, emit });

  for (const gateway of gateways) {
    const { origin } = gateway;
    // What is not named here carries over as it is, so a field that v2 lacks is refused and not lost.
    const { gitHubAppRef, gitHubURL, proxy, securityProfile: _profile, runnerGroups: _groups, ...rest } = gateway.spec;
    const known = Names.migrated(gateway.name);
    const isThere = existing.get(v2.ActionsGateway.kind, namespace, known) !== undefined;
    const plain = isThere ? gateway.name : serviceable(gateway.name);
    gatewayName = gatewayNames.take(
      plain,
      (name) => sparesV1Children(name) && (plain === gateway.name || !gateways.some((each) => each.name === name)),
    );
    if (labelled && gateway === gateways[0]) emit(labelled, below(origin, "securityProfile"));
    if (gitHubAppRef.namespace)
      remarks.warn(
        below(origin, "gitHubAppRef", "namespace"),
        "not carried: the Secret is read from the gateway's namespace",
      );

    const proxyName = proxyNames.take(Names.migratedProxy(gatewayName));
    const pool: v2.EgressProxySpec = { ...proxy, logLevel: rest.logLevel };
    emit(objectOf(v2.EgressProxy, { name: proxyName, namespace }, pool), below(origin, "proxy"));
    const spec: v2.ActionsGatewaySpec = {
      githubURL: gitHubURL,
      credentials: { type: "GitHubApp", githubApp: { name: gitHubAppRef.name } },
      defaultProxyRef: { name: proxyName },
      ...rest,
    };
    emit(objectOf(v2.ActionsGateway, metadataOf(gateway, gatewayName), spec), origin);

    for (const group of gateway.groups) {
      const { podTemplate: _pod, workerImage: _image, ...tuning } = group.spec;
      const name = setNames.take(
        earlierName(group, gatewayName) ?? group.name,
        (each) => !v1Agents.has(Names.setAgent(each, "0")),
      );
      const set: v2.RunnerSetSpec = {
        gatewayRef: { name: gatewayName },
        templateRef: templates.referenceFor(group, existing.get(v2.RunnerSet.kind, namespace, name)),
        acquisitionProtocol: "Classic",
        ...tuning,
        maxListeners: tuning.maxListeners ?? RunnerGroupDefaults.spec.maxListeners,
      };
      emit(objectOf(v2.RunnerSet, metadataOf(group, name), set), group.origin);
      context.sets.push({ key: `${namespace}/${name}`, githubUrl: gitHubURL, spec: set, origin: group.origin });
    }
  }
  return {
    namespace,
    labels,
    wanted: wanted.sort((a, b) => ORDER.indexOf(a.object.kind) - ORDER.indexOf(b.object.kind)),
  };
}

/** The v2 form of these v1 objects, by namespace. It depends on what they say, and not on their order. */
export function plan(v1Objects: readonly Found[], options: PlanOptions): Tenant[] {
  const { schemas, existing, remarks } = options;
  const byNamespace = new Map<string, Found[]>();
  for (const found of v1Objects) {
    const namespace = stringAt(found.value, "metadata", "namespace") ?? "";
    const neighbours = byNamespace.get(namespace) ?? [];
    byNamespace.set(namespace, neighbours);
    neighbours.push(found);
  }
  const clusterNames = new Namer([], (name) => existing.get(v2.ClusterRunnerTemplate.kind, "", name) !== undefined);
  const context: Context = { ...options, clusterNames, sets: [] };
  const tenants = [...byNamespace.keys()].sort().flatMap((namespace) => {
    const [first, ...others] = gatewaysOf(byNamespace.get(namespace) ?? [], schemas, remarks);
    return first ? planTenant(namespace, [first, ...others], context) : [];
  });
  if (options.scaleSets) moveToScaleSets(context.sets, context);
  return tenants;
}
