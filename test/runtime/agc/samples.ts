import { fleetOf } from "../../../runtime/agc/fleet.ts";
import { buildPod } from "../../../runtime/agc/pod.ts";

export const fleetWith = (spec = {}, name = "linux") =>
  fleetOf(
    {
      apiVersion: "actions-gateway.com/v2beta1",
      kind: "RunnerSet",
      metadata: { name, namespace: "team", uid: "set-uid", generation: 1 },
      spec: { gatewayRef: { name: "main" }, runnerLabels: [name], ...spec },
    },
    1,
  );

export const ORDER = { name: "runner-1", secret: { name: "job-1", data: {} }, command: ["run", "$(HOME)"] };

export function podWith({
  pod = {},
  metadata = {},
  set = {},
  config = {},
  template = {},
  route = {},
  occupied = 0,
} = {}) {
  const blueprint = {
    config: {
      namespace: "team",
      gateway: "main",
      workerImage: "example.test/stock:2.0@sha256:abc",
      workerServiceAccount: "main-worker",
      securityProfile: "baseline" as const,
      githubCaConfigMap: undefined,
      ...config,
    },
    fleet: fleetWith(set),
    template: {
      metadata: { name: "default" },
      spec: { podTemplate: { metadata, spec: { containers: [], ...pod } }, ...template },
    },
    route: { id: "direct", sets: [], ...route },
  };
  return JSON.parse(JSON.stringify(buildPod(blueprint, ORDER, occupied)));
}
