import { LAST_APPLIED } from "../../codegen/kubernetes/constants.ts";
import type { ObjectMeta } from "../../generated/api/shapes.ts";
import { AppLabels, Finalizers, Labels, Managers, Reserved } from "../../generated/constants.ts";
import type { Remarks } from "./remarks.ts";
import type { Stored } from "./v1.ts";

/** A deployment tool prunes or refuses an object that carries its marks and that it did not make. */
const TRACKING =
  /^(?:app\.kubernetes\.io\/(?:instance|managed-by)$|(?:[^/]*\.)?(?:argoproj\.io|fluxcd\.io|helm\.sh|k14s\.io|config\.k8s\.io)\/|applyset\.kubernetes\.io\/)/;

const OWN_FINALIZERS: string[] = [Finalizers.gatewayV1, Finalizers.runnerGroup];

/** The labels and annotations that a v1 object hands on. What else its metadata holds is reported. */
export function carriedMetadata(
  { metadata, origin }: Stored<unknown>,
  remarks: Remarks,
): Pick<ObjectMeta, "labels" | "annotations"> {
  if (!metadata) return {};
  const drop = (why: string, ...path: string[]) =>
    remarks.warn({ ...origin, path: ["metadata", ...path] }, `not carried: ${why}`);
  // What the GMC put on a group that it made is no setting of the user's.
  const isMade = metadata.labels?.[Labels.appManagedBy] === Managers.gmc;

  function carried(field: "labels" | "annotations"): Record<string, string> | undefined {
    const kept = Object.entries(metadata?.[field] ?? {}).filter(([key]) => {
      const isReserved = Reserved.keyPrefixes.some((prefix) => key.startsWith(prefix));
      if (key === LAST_APPLIED || key === Labels.ownerName || key === Labels.ownerNamespace) return false;
      if (isMade && (isReserved || key === Labels.appInstance || Object.hasOwn(AppLabels.agc, key))) return false;
      if (isReserved) drop("it has no effect on the v2 object", field, key);
      else if (TRACKING.test(key)) drop("it belongs to the tool that deploys the v1 object", field, key);
      else return true;
      return false;
    });
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }

  if (metadata.finalizers?.some((name) => !OWN_FINALIZERS.includes(name)))
    drop("they guard the v1 object", "finalizers");
  if (metadata.ownerReferences?.some(({ kind }) => kind !== "ActionsGateway" && !(isMade && kind === "NetworkPolicy")))
    drop("they own the v1 object", "ownerReferences");
  return { labels: carried("labels"), annotations: carried("annotations") };
}
