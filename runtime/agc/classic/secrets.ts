import { Labels, Managers } from "../../../generated/constants.ts";
import { type Secret, secrets } from "../../kube/builtin.ts";
import { ownersOf } from "../ownership.ts";
import type { Agc, FleetHost } from "../types.ts";

/** What marks a Secret as this fleet's. A set that moves to another gateway keeps its name, so the gateway counts. */
function fleetLabels({ fleet, agc }: FleetHost): Record<string, string> {
  return {
    [Labels.appManagedBy]: Managers.agc,
    [fleet.kind === "RunnerSet" ? Labels.runnerSet : Labels.runnerGroup]: fleet.name,
    ...(agc.config.gateway && { [Labels.gateway]: agc.config.gateway }),
  };
}

export function belongsTo(host: FleetHost, { metadata: { labels } }: Secret): boolean {
  const stated: Partial<Record<string, string>> = { [Labels.gateway]: host.agc.config.gateway, ...labels };
  return Object.entries(fleetLabels(host)).every(([key, value]) => stated[key] === value);
}

export function encode(data: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(data).flatMap(([key, text]) => (text ? [[key, Buffer.from(text).toString("base64")]] : [])),
  );
}

export const textOf = (secret: Secret, key: string): string =>
  Buffer.from(secret.data?.[key] ?? "", "base64").toString();

export function fleetSecret(
  host: FleetHost,
  name: string,
  labels: Record<string, string>,
  data: Record<string, string | undefined>,
): Secret {
  const { namespace } = host.agc.config;
  return {
    metadata: { name, namespace, labels: { ...fleetLabels(host), ...labels }, ownerReferences: ownersOf(host.fleet) },
    data: encode(data),
  };
}

const listings = new WeakMap<Agc, Promise<Secret[]>>();

/** The agents and claims of the whole namespace. Fleets that start together share one listing. */
export function listSecrets(agc: Agc): Promise<Secret[]> {
  const labelSelector = `${Labels.appManagedBy}=${Managers.agc},!${Labels.appName}`;
  const listing =
    listings.get(agc) ??
    agc.client.list(secrets, { namespace: agc.config.namespace, labelSelector }).finally(() => listings.delete(agc));
  listings.set(agc, listing);
  return listing;
}
