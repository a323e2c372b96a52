import { Reason } from "../../../generated/conditions.ts";
import { Managers, Markers, PodSecurity } from "../../../generated/constants.ts";
import { namespaces } from "../../kube/builtin.ts";
import { hasCode, tolerate } from "../../kube/errors.ts";
import { V1Gateway } from "../api.ts";
import { ChildError } from "../children/writer.ts";
import type { Context } from "../context.ts";
import { hasMarker, isTenant, statedProfile } from "../state.ts";
import { notATenant } from "./attempt.ts";

async function stamp({ client, state, recorder, memory }: Context, name: string): Promise<void> {
  const namespace = state.namespaces.get(name);
  if (!namespace || namespace.metadata.deletionTimestamp) return;
  if (!isTenant(namespace)) {
    const message = notATenant(name);
    if (state.gatewaysIn(name).length > 0 && memory.isNews(namespace.metadata.uid, "marker", message)) {
      recorder.emit(namespaces, namespace, { type: "Warning", reason: Reason.NamespaceMarkerMissing, message });
    }
    return;
  }
  const { labels: present, resourceVersion } = namespace.metadata;
  const isV2 = hasMarker(present, Markers.tenant) || state.gatewaysIn(name).length > 0;
  const profile = statedProfile(state, name) ?? (isV2 ? PodSecurity.defaultProfile : undefined);
  if (!profile) return;
  const labels = PodSecurity.modes.flatMap((mode): [string, string][] => [
    [PodSecurity.labelPrefix + mode, profile],
    [`${PodSecurity.labelPrefix}${mode}-version`, PodSecurity.version],
  ]);
  if (labels.every(([key, value]) => present?.[key] === value)) return;

  // The version keeps a stale view from lowering the level.
  const desired = { metadata: { name, resourceVersion, labels: Object.fromEntries(labels) } };
  const fieldManager = isV2 ? Managers.namespacePodSecurity : Managers.namespacePodSecurityV1;
  const apply = (force: boolean) => client.apply(namespaces, desired, { fieldManager, force }).catch(tolerate(404));
  const written = await apply(false).catch(async (error: unknown) => {
    if (hasCode(error, 403, 422)) throw new ChildError(`Namespace ${name}: ${error.message}`);
    if (!hasCode(error, 409) || error.causes.length === 0) throw error;
    const forced = await apply(true);
    const ours = [Managers.namespacePodSecurity, Managers.namespacePodSecurityV1];
    if (error.causes.some(({ message }) => !ours.some((manager) => message?.includes(`"${manager}"`)))) {
      const message = `someone else set the Pod Security labels of namespace ${name}; they are now ${profile}`;
      const v1 = isV2 ? undefined : state.v1GatewayOf(name);
      recorder.emit(v1 ? V1Gateway : namespaces, v1 ?? namespace, {
        type: "Warning",
        reason: Reason.PSALabelsOverridden,
        message,
      });
    }
    return forced;
  });
  if (written) state.namespaces.record(written);
}

/** Gateways await this too, so that no AGC runs in a namespace before its Pod Security level is enforced. */
export function ensurePodSecurity(context: Context, name: string): Promise<void> {
  const { stamping } = context;
  const run = () => stamp(context, name);
  const mine = (stamping.get(name)?.then(run, run) ?? run()).finally(() => {
    if (stamping.get(name) === mine) stamping.delete(name);
  });
  stamping.set(name, mine);
  return mine;
}
