import type { FakeGitHub } from "../../../fakes/github/index.ts";
import type { Program } from "../../../testbed/kubelet.ts";
import { eventually } from "../../../testbed/process.ts";
import type { Rig } from "../rig.ts";

/** A Classic pod's entry, around a simulated Runner.Worker. */
export const workerProgram =
  (fake: FakeGitHub, rig: Pick<Rig, "kubelet">): Program =>
  ({ metadata: { name } }, { payload }) => {
    const isCancelled = ({ metadata }) =>
      metadata.name === name && metadata.annotations["actions-gateway.com/cancelled"];
    const watch = setInterval(() => rig.kubelet.pods().some(isCancelled) && fake.signalWorker(name, "cancel"), 200);
    return {
      exited: fake.runWorker(name, payload).finally(() => clearInterval(watch)),
      stop: () => fake.signalWorker(name, "stop"),
      kill: () => fake.signalWorker(name, "kill"),
    };
  };

/** Applies a Classic set of the gateway `main` with the labels `name` and `self-hosted`, and waits until it is Ready. */
export async function serveClassic(rig: Rig, name: string, spec = {}) {
  rig.kubelet.program = workerProgram(rig.fake, rig);
  const classic = { acquisitionProtocol: "Classic", runnerLabels: [name, "self-hosted"], evictionRetryDelay: "1s" };
  const set = rig.set(name, "main", { templateRef: { name: "default" }, ...classic, ...spec });
  // The API server may not yet trust the conversion webhook.
  await eventually(() => rig.api.apply({ ...set, apiVersion: "actions-gateway.com/v2alpha1" }));
  await rig.condition(set, "Ready", "True/ListenerActive");
  return set;
}

/** The pod that runs, or is to run, this attempt at a job. */
export const podOf = ({ kubelet }: Rig, { runId, attempt }: { runId: number; attempt: number }) =>
  kubelet.live().find(({ metadata: { annotations } }) => {
    const note = (key: string) => Number(annotations[`actions-gateway.com/${key}`]);
    return note("run-id") === runId && note("run-attempt") === attempt;
  })?.metadata.name;
