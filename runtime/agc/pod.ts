import type { Route } from "../../generated/api/shapes.ts";
import {
  Annotations,
  AppLabels,
  Containers,
  Labels,
  Markers,
  Paths,
  Reserved,
  WorkerDefaults,
} from "../../generated/constants.ts";
import type { Container, Pod, PodSpec, Secret, Volume } from "../kube/builtin.ts";
import { tierAt } from "./fleet.ts";
import { GITHUB_CA_FILE, PRELUDE, PROXY_CA_FILE } from "./launcher.ts";
import { ownersOf } from "./ownership.ts";
import type { Template } from "./resolve.ts";
import type { Agc, Fleet, WorkerOrder } from "./types.ts";
import { JOB_VOLUME, jobAnnotations } from "./worker-pod.ts";

/** All that shapes a fleet's pods. */
export interface Blueprint {
  config: Pick<
    Agc["config"],
    "namespace" | "gateway" | "workerImage" | "workerServiceAccount" | "securityProfile" | "githubCaConfigMap"
  >;
  fleet: Fleet;
  template: Template;
  route: Route;
}

const RUNTIME_DEFAULT = { type: "RuntimeDefault" };
const MAX_INT32 = 2 ** 31 - 1;

/** The kubelet expands `$(NAME)` in commands and values, and reads `$$` as `$`. */
const literal = (text: string) => text.replaceAll("$", () => "$$");

export const revisionOf = ({ template: { metadata }, route }: Blueprint): string =>
  `${metadata.uid}/${metadata.generation}/${route.id}`;

function templateOf({ spec }: Template) {
  return (spec?.podTemplate ?? {}) as { metadata?: Pick<Pod["metadata"], "labels" | "annotations">; spec?: PodSpec };
}

/** The shorter of `maxWorkerLifetime` and the template's own deadline, or Infinity. */
export function lifetimeSeconds({ fleet, template }: Blueprint): number {
  const own = templateOf(template).spec?.activeDeadlineSeconds ?? Infinity;
  return Math.min(Math.ceil(fleet.maxWorkerLifetimeMs / 1000) || Infinity, own);
}

function runnerImage({ template, config }: Blueprint): string {
  const own = templateOf(template).spec?.containers.find(({ name }) => name === Containers.runner)?.image;
  return own || template.spec?.workerImage || config.workerImage;
}

function labelsOf(blueprint: Blueprint, order: WorkerOrder): Record<string, string> {
  const { fleet, config } = blueprint;
  const version = /:([\w.-]+)(?:@|$)/.exec(runnerImage(blueprint).replace(/@.*/, ""))?.[1];
  const isLabel = version !== undefined && /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(version);
  return {
    ...order.labels,
    ...AppLabels.worker,
    [Labels.appInstance]: fleet.name,
    ...(isLabel && { [Labels.appVersion]: version }),
    ...(config.gateway
      ? { [Labels.gateway]: config.gateway, [Labels.runnerSet]: fleet.name }
      : { [Labels.runnerGroup]: fleet.name }),
  };
}

function mount(spec: PodSpec, runner: Container, volume: Volume, mountPath: string): void {
  const { name } = volume;
  spec.volumes = [...(spec.volumes ?? []).filter((each) => each.name !== name), volume];
  const others = (runner.volumeMounts ?? []).filter((each) => each.name !== name && each.mountPath !== mountPath);
  runner.volumeMounts = [...others, { name, mountPath, readOnly: true }];
}

function connect(spec: PodSpec, runner: Container, { route: { proxy }, config }: Blueprint, secretName: string): void {
  const githubCa = config.githubCaConfigMap;
  mount(spec, runner, { name: JOB_VOLUME, secret: { secretName } }, Paths.jobPayload);
  if (proxy) mount(spec, runner, { name: "proxy-ca", configMap: { name: proxy.caConfigMap } }, Paths.proxyCa);
  if (githubCa) mount(spec, runner, { name: "github-ca", configMap: { name: githubCa } }, Paths.githubCa);
  const viaProxy = Object.entries({ HTTP_PROXY: proxy?.url, HTTPS_PROXY: proxy?.url, NO_PROXY: proxy?.noProxy });
  // Empty values are set too, to override those of the image and of `envFrom`. Tools disagree on the letter case.
  const own = [
    ...viaProxy,
    ...viaProxy.map(([name, value]) => [name.toLowerCase(), value] as const),
    ["PROXY_CA_CERT_PATH", proxy && PROXY_CA_FILE],
    ["GITHUB_CA_CERT_PATH", githubCa && GITHUB_CA_FILE],
    ["PAYLOAD_SECRET_PATH", Paths.jobPayload],
  ] as const;
  const taken = new Set<string>([...Reserved.env, ...own.map(([name]) => name)]);
  // Ours come first, so that the template's values can refer to them.
  runner.env = [
    ...own.map(([name, value]) => ({ name, value: literal(value ?? "") })),
    ...(runner.env ?? []).filter(({ name }) => !taken.has(name.toUpperCase())),
  ];
}

/** Fills in what the namespace's Pod Security level calls for, wherever the template is silent. */
function harden(spec: PodSpec, profile: Blueprint["config"]["securityProfile"]): void {
  if (profile === "privileged") return;
  const pod = (spec.securityContext ??= {});
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  pod.seccompProfile ??= RUNTIME_DEFAULT;
  if (pod.runAsNonRoot === undefined && pod.runAsUser !== 0) {
    pod.runAsNonRoot = true;
    // Otherwise the kubelet would refuse to start a container that asks for root.
    for (const { securityContext: own } of containers) if (own?.runAsUser === 0) own.runAsNonRoot ??= false;
  }
  // The stock image names its user, which the kubelet cannot prove to be other than root.
  if (pod.runAsNonRoot) pod.runAsUser ??= WorkerDefaults.user;
  if (profile !== "restricted") return;
  for (const container of containers) {
    const own = (container.securityContext ??= {});
    own.runAsNonRoot ??= true;
    own.allowPrivilegeEscalation ??= false;
    own.seccompProfile ??= pod.seccompProfile;
    (own.capabilities ??= {}).drop ??= ["ALL"];
  }
}

/** The pod of a worker that joins `occupied` others. */
export function buildPod(blueprint: Blueprint, order: WorkerOrder, occupied: number): Pod & { spec: PodSpec } {
  const { config, fleet, template, route } = blueprint;
  const { metadata, spec: given } = templateOf(template);
  const spec: PodSpec = structuredClone(given ?? { containers: [] });
  const runner = spec.containers.find(({ name }) => name === Containers.runner) ?? { name: Containers.runner };
  if (!spec.containers.includes(runner)) spec.containers.unshift(runner);
  runner.image = runnerImage(blueprint);
  runner.command = ["/bin/sh", "-c", PRELUDE, Containers.runner, ...order.command].map(literal);
  runner.args = undefined;
  connect(spec, runner, blueprint, order.secret.name);
  order.shape?.(spec, runner);

  for (const container of spec.containers) {
    const { requests, limits, claims } = container.resources ?? {};
    const sized = Object.keys({ ...requests, ...limits }).length > 0 || claims?.length || spec.resources;
    if (!sized) container.resources = WorkerDefaults.resources;
  }
  harden(spec, config.securityProfile);
  const tier = tierAt(fleet, occupied);
  if (tier) Object.assign(spec, { priorityClassName: tier, priority: undefined, preemptionPolicy: undefined });
  const lifetime = lifetimeSeconds(blueprint);
  if (lifetime < Infinity) spec.activeDeadlineSeconds = Math.min(lifetime, MAX_INT32);
  Object.assign(spec, {
    serviceAccountName: config.workerServiceAccount,
    serviceAccount: undefined,
    automountServiceAccountToken: false,
    hostPID: undefined,
    hostIPC: undefined,
    hostNetwork: undefined,
    restartPolicy: "Never",
  } satisfies Partial<PodSpec>);

  return {
    metadata: {
      name: order.name,
      namespace: config.namespace,
      ownerReferences: ownersOf(fleet),
      labels: {
        ...metadata?.labels,
        ...labelsOf(blueprint, order),
        [Markers.workload.key]: Markers.workload.value,
        ...(config.gateway && { [Labels.route]: route.id, [Labels.runnerTemplate]: template.metadata.name }),
      },
      annotations: {
        ...WorkerDefaults.annotations,
        ...metadata?.annotations,
        ...order.annotations,
        [Annotations.revision]: revisionOf(blueprint),
        [Annotations.ownerUid]: fleet.owner.uid,
        ...(order.job && jobAnnotations(order.job)),
      },
    },
    spec,
  };
}

export function buildSecret(blueprint: Blueprint, order: WorkerOrder): Secret {
  return {
    metadata: {
      name: order.secret.name,
      namespace: blueprint.config.namespace,
      ownerReferences: ownersOf(blueprint.fleet),
      labels: labelsOf(blueprint, order),
      annotations: {
        ...order.annotations,
        [Annotations.workerPod]: order.name,
        [Annotations.ownerUid]: blueprint.fleet.owner.uid,
      },
    },
    stringData: order.secret.data,
  };
}

/** The regular containers that may keep a pod running after its runner has ended. */
export function blockingSidecars(template: Template): string[] {
  const declared = template.metadata.annotations?.[Annotations.selfExitingSidecars]?.split(",") ?? [];
  const harmless = new Set([Containers.runner, ...declared.map((name) => name.trim())]);
  return (templateOf(template).spec?.containers ?? []).map(({ name }) => name).filter((name) => !harmless.has(name));
}
