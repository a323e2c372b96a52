import { randomBytes } from "node:crypto";
import { Annotations, DataKeys } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import type { Backend, RetireReason } from "../scaler/types.ts";
import { LAG_MS } from "./job-secrets.ts";
import { SCALE_SET_COMMAND } from "./launcher.ts";
import type { FleetHost, ReapReason } from "./types.ts";
import { type HeldPod, holdsSlot } from "./worker-pod.ts";
import type { WorkerStore } from "./workers.ts";

function reapReason(worker: HeldPod, reason: RetireReason, { mode }: FleetHost): ReapReason {
  if (worker.phase === "ended") return mode === "drain" ? "drain" : worker.lingering ? "sidecar" : "completed_ttl";
  return reason === "start-timeout" ? "pending_deadline" : reason.replaceAll("-", "_");
}

/** What the names of all its pods start with. A long name is cut short and hashed, so samples tell it best. */
function namePrefix(owner: string): string {
  const [first = "", ...others] = Array.from("0123456789", (digit) => Names.workerPod(owner, digit.repeat(8)));
  let length = 0;
  while (others.every((name) => name[length] === first[length])) length++;
  return first.slice(0, length);
}

/** Pods as a scaler's workers: those of one RunnerSet whose runners are registered in one scale set. */
export function podBackend(host: FleetHost, workers: WorkerStore, scaleSet: string): Backend<HeldPod> {
  const owner = host.fleet.name;
  const prefix = namePrefix(owner);
  /** Workers that still finish their jobs under a label that the set no longer has. */
  const elsewhere = () => workers.all().filter((worker) => worker.scaleSet !== scaleSet && holdsSlot(worker)).length;
  return {
    inventory: { lagMs: LAG_MS, current: () => workers.current()?.filter((worker) => worker.scaleSet === scaleSet) },
    newName: () => Names.workerPod(owner, randomBytes(4).toString("hex")),
    ownsName: (name) => name.startsWith(prefix),
    headroom() {
      const shared = elsewhere() > 0 ? host.fleet.ceiling - workers.occupied() : Infinity;
      return Math.min(shared, workers.headroom());
    },
    async create({ name, occupied, register, signal }) {
      const { runner, encoded } = await register();
      const order = {
        name,
        secret: { name: Names.scaleSetSecret(name), data: { [DataKeys.jitConfig]: encoded } },
        annotations: { [Annotations.runnerId]: String(runner.id), [Annotations.scaleSet]: scaleSet },
        command: SCALE_SET_COMMAND,
      };
      return workers.create(order, occupied + elsewhere(), signal);
    },
    async remove(worker, reason) {
      await workers.remove(worker, reapReason(worker, reason, host));
      return workers.get(worker.name);
    },
  };
}
