import { stringAt } from "../../codegen/json/access.ts";
import { ActionsGateway, type RunnerSetSpec } from "../../generated/api/v2alpha1.ts";
import { labelClaim } from "../../runtime/gmc/scope.ts";
import type { Context } from "./plan.ts";
import { below, type Origin } from "./types.ts";

export interface Candidate {
  /** `namespace/name` of the set. */
  key: string;
  githubUrl: string;
  spec: RunnerSetSpec;
  origin: Origin;
}

/** The existing scale sets, by what they claim. */
function incumbents({ existing }: Context): Map<string, string> {
  const claims = new Map<string, string>();
  for (const { metadata, spec } of existing.sets()) {
    const gateway = existing.get(ActionsGateway.kind, metadata.namespace, stringAt(spec, "gatewayRef", "name") ?? "");
    const [url, label] = [stringAt(gateway?.spec, "githubURL"), stringAt(spec, "runnerLabels", 0)];
    if (url && label && spec?.acquisitionProtocol !== "Classic")
      claims.set(labelClaim(url, label), `${metadata.namespace}/${metadata.name}`);
  }
  return claims;
}

/** Moves each set that can be a scale set to that protocol, in place. */
export function moveToScaleSets(candidates: readonly Candidate[], context: Context): void {
  const { remarks } = context;
  const held = incumbents(context);
  const claimOf = ({ githubUrl, spec }: Candidate) => labelClaim(githubUrl, spec.runnerLabels[0] ?? "");
  const rivals = new Map<string, string[]>();
  for (const each of candidates) {
    const keys = rivals.get(claimOf(each)) ?? [];
    if (each.spec.runnerLabels.length === 1 && keys.length < 2) rivals.set(claimOf(each), [...keys, each.key]);
  }
  for (const each of candidates) {
    const { key, spec, origin } = each;
    const labels = below(origin, "runnerLabels");
    // Classic runners may share a label. Of two scale sets that do, only one is served.
    const rival = held.get(claimOf(each)) ?? rivals.get(claimOf(each))?.find((other) => other !== key) ?? key;
    if (spec.runnerLabels.length > 1) remarks.warn(labels, "stays Classic, because a scale set has one label");
    else if (rival !== key)
      remarks.warn(labels, `stays Classic, because the RunnerSet ${rival} has that label at the same GitHub URL`);
    else {
      spec.acquisitionProtocol = "ScaleSet";
      const ceiling = spec.maxWorkers ?? spec.priorityTiers?.at(-1)?.threshold;
      if (ceiling === undefined) spec.maxWorkers = spec.maxListeners;
      const limit =
        ceiling === undefined ? `maxWorkers is set to its ${spec.maxListeners}` : `${ceiling} jobs may run at once`;
      remarks.warn(below(origin, "maxListeners"), `limits nothing in a scale set: ${limit}`);
    }
  }
}
