import { Classic, DataKeys, Labels, Paths } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import type { WorkerOrder } from "../types.ts";
import type { Claim, Work } from "./claims.ts";
import { type EntryFiles, runWorker } from "./entry.ts";

const SIGNALS_VOLUME = "actions-gateway-signals";
const CANCELLED = "cancelled";

/**
 * Runs the script `$1` on the newest Node that the runner ships. The shell stays as PID 1 to reap what steps orphan.
 */
const LAUNCHER = `node= child=
trap 'signalled=1; kill -TERM $child 2>/dev/null || [ -n "$child" ] || exit 143' TERM INT
for each in externals/node[0-9][0-9]/bin/node; do [ -x "$each" ] && node=$each; done
[ -n "$node" ] || { echo "no Node in $PWD/externals: the image needs all of GitHub's runner" >&2; exit 127; }
"$node" "$1" & child=$!
while signalled=; wait $child; code=$?; [ -n "$signalled" ]; do :; done
exit $code`;

export const entryCommand = (script: string): string[] => ["/bin/sh", "-c", LAUNCHER, "sh", script];

export const entryScript = (files: EntryFiles): string =>
  `(${runWorker.toString()})(require("fs"), require("child_process"), ${JSON.stringify(files)});\n`;

const SCRIPT = entryScript({
  payload: `${Paths.jobPayload}/${DataKeys.payload}`,
  jitConfig: `${Paths.jobPayload}/${DataKeys.jitConfig}`,
  cancelled: `${Classic.signals}/${CANCELLED}`,
});

/** A job that GitHub delivers anew after its lock has lapsed gets a new claim, and so a new pod. */
export const podNameOf = (fleet: string, claim: Claim): string => Names.workerPod(fleet, claim.uid);

export function workerOrder(fleet: string, claim: Claim, { payload, jitConfig }: Work): WorkerOrder {
  const { planId } = claim.lock;
  return {
    name: podNameOf(fleet, claim),
    secret: {
      name: Names.classicSecret(claim.uid),
      data: {
        [DataKeys.planId]: planId,
        [DataKeys.payload]: payload,
        [DataKeys.jitConfig]: jitConfig,
        [Classic.entry]: SCRIPT,
      },
    },
    job: claim.job,
    labels: { [Labels.planId]: planId },
    command: entryCommand(`${Paths.jobPayload}/${Classic.entry}`),
    shape(spec, runner) {
      // A claim that does not know of its pod gets another, so this one must not run yet. The API allows no gate on a
      // pod that names its node.
      if (!spec.nodeName) spec.schedulingGates = [...(spec.schedulingGates ?? []), { name: Classic.gate }];
      const fieldRef = { fieldPath: `metadata.annotations['${Classic.cancelAnnotation}']` };
      const volume = { name: SIGNALS_VOLUME, downwardAPI: { items: [{ path: CANCELLED, fieldRef }] } };
      spec.volumes = [...(spec.volumes ?? []), volume];
      runner.volumeMounts = [
        ...(runner.volumeMounts ?? []),
        { name: SIGNALS_VOLUME, mountPath: Classic.signals, readOnly: true },
      ];
    },
  };
}
