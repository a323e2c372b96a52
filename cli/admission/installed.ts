import { inputs } from "../../generated/charts/actions-gateway/inputs.ts";
import { policies } from "../../generated/charts/actions-gateway/policies.ts";
import { convert } from "../../generated/conversions.ts";
import { crds } from "../../generated/definitions/index.ts";
import type { Api, DryRunOptions } from "./types.ts";

/** Actions Gateway, and over it the project. The values are for the project's chart if it has one with policies. */
export function installedApi({ project, values = {}, releaseNamespace }: DryRunOptions): Api {
  const release = { namespace: releaseNamespace };
  const ours =
    project?.chart === inputs.chart ? [] : policies(project?.chart ? {} : values, project?.chart ? {} : release);
  return {
    crds: [...crds, ...(project?.crds ?? [])],
    policies: [...ours, ...(project?.policies(values, release) ?? [])],
    conversions: {
      ...Object.fromEntries(crds.map(({ group, plural }) => [`${plural}.${group}`, convert])),
      ...project?.conversions,
    },
  };
}
