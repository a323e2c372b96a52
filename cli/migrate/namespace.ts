import { LAST_APPLIED } from "../../codegen/kubernetes/constants.ts";
import { Labels, Markers, PodSecurity } from "../../generated/constants.ts";
import type { Remarks } from "./remarks.ts";
import { below, type KubeObject } from "./types.ts";
import type { Gateway } from "./v1.ts";

type Marker = { key: string; value: string };
type Keys = Record<string, string>;

export const ENFORCE = `${PodSecurity.labelPrefix}enforce`;

const has = (keys: Keys | undefined, { key, value }: Marker): boolean => keys?.[key] === value;

const written = ({ key, value }: Marker): string => `${key}=${value}`;

const LABELS = [
  [Markers.tenantV1, Markers.tenant],
  [Markers.privilegedGrantV1, Markers.privilegedGrant],
] as const;
const ANNOTATIONS = [[Markers.allowDowngradeV1, Markers.allowDowngrade]] as const;

/** The v2 form of each v1 marker that is there. */
const translated = (keys: Keys | undefined, pairs: readonly (readonly [Marker, Marker])[]): Keys =>
  Object.fromEntries(pairs.filter(([old]) => has(keys, old)).map(([, { key, value }]) => [key, value]));

const without = (keys: Keys | undefined, key: string): Keys =>
  Object.fromEntries(Object.entries(keys ?? {}).filter(([each]) => each !== key));

/** The strictest of the gateways' profiles and the one that the namespace states already. */
export function profileOf(gateways: readonly Gateway[], current: KubeObject | undefined, remarks: Remarks): string {
  const stated = current?.metadata.labels?.[Labels.securityProfile];
  const asked = [stated, ...gateways.map(({ spec }) => spec.securityProfile)];
  const profile = PodSecurity.profiles.findLast((each) => asked.includes(each)) ?? PodSecurity.defaultProfile;
  const winner = profile === stated ? `the namespace's label ${Labels.securityProfile}` : "another gateway";
  for (const { spec, origin } of gateways) {
    if (spec.securityProfile !== profile)
      remarks.warn(below(origin, "securityProfile"), `not carried: ${winner} says ${profile}, and the strictest wins`);
  }
  return profile;
}

/** The labels to add, and the whole Namespace with them when it is known. */
export function migrateNamespace(
  first: Gateway,
  current: KubeObject | undefined,
  profile: string,
  remarks: Remarks,
): { labels: Keys; object?: KubeObject } {
  const root = { ...first.origin, path: [] };
  const added = { [Labels.securityProfile]: profile };
  if (profile === "privileged" && current?.metadata.labels?.[ENFORCE] === undefined) {
    remarks.warn(
      below(first.origin, "securityProfile"),
      `the namespace needs the label ${written(Markers.privilegedGrant)} or its v1 form. Unless it has ${ENFORCE}=privileged already, the profile counts as a downgrade and needs the annotation ${written(Markers.allowDowngrade)}`,
    );
  }
  if (!current) {
    const labels = { [Markers.tenant.key]: Markers.tenant.value, ...added };
    const message = `its Namespace is not among the inputs, so label that yourself before you delete v1, or it loses its security profile: ${labelCommand(first.metadata?.namespace ?? "", labels)}`;
    remarks.warn(root, message);
    return { labels };
  }
  const { name, labels: present, annotations: noted } = current.metadata;
  if (!has(present, Markers.tenant) && !has(present, Markers.tenantV1))
    remarks.warn(
      root,
      `its namespace is no tenant's: nothing runs there until it has the label ${written(Markers.tenant)}`,
    );
  const labels = { ...translated(present, LABELS), ...added };
  const annotations = { ...without(noted, LAST_APPLIED), ...translated(noted, ANNOTATIONS) };
  const metadata = {
    name,
    labels: { ...without(present, "kubernetes.io/metadata.name"), ...labels },
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  };
  return { labels, object: { apiVersion: "v1", kind: "Namespace", metadata } };
}

export const labelCommand = (namespace: string, labels: Keys): string =>
  ["kubectl label namespace", namespace, ...Object.entries(labels).map(([key, value]) => `${key}=${value}`)].join(" ");
