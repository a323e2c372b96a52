import * as fc from "fast-check";
import { expect, test } from "vitest";
import { WorkerDefaults } from "../../../generated/constants.ts";
import { wasCutShort } from "../../../runtime/agc/job-secrets.ts";
import { blockingSidecars } from "../../../runtime/agc/pod.ts";
import { podBackend } from "../../../runtime/agc/pod-backend.ts";
import { workerFootprint, workersThatFit } from "../../../runtime/agc/quota.ts";
import { readWorker } from "../../../runtime/agc/worker-pod.ts";
import { fleetWith, podWith } from "./samples.ts";

const seed = Number(process.env.AG_SEED ?? 1);

test("the runner's image is its own, then the template's, then the AGC's, and its tag becomes a label if it can", () => {
  const built = (options) => {
    const { spec, metadata } = podWith(options);
    return [spec.containers[0].image, metadata.labels["app.kubernetes.io/version"]];
  };
  const template = { workerImage: "registry:5000/custom" };
  expect(built({})).toEqual(["example.test/stock:2.0@sha256:abc", "2.0"]);
  expect(built({ template })).toEqual(["registry:5000/custom", undefined]);
  expect(built({ template, pod: { containers: [{ name: "runner", image: "own:_edge" }] } })).toEqual([
    "own:_edge",
    undefined,
  ]);
});

test("what a template may not decide is overwritten, in any letter case, and the rest is kept", () => {
  const env = [
    { name: "Https_Proxy", value: "elsewhere" },
    { name: "TEAM", value: "a" },
  ];
  const pod = {
    serviceAccount: "admin",
    automountServiceAccountToken: true,
    hostNetwork: true,
    hostPID: true,
    restartPolicy: "Always",
    volumes: [{ name: "job-payload", emptyDir: {} }],
    containers: [
      { name: "helper", image: "helper", resources: { requests: { cpu: "1" } } },
      { name: "runner", env, args: ["x"] },
    ],
  };
  const metadata = {
    labels: { team: "a", "actions-gateway.com/gateway": "other" },
    annotations: { "karpenter.sh/do-not-disrupt": "false" },
  };
  const built = podWith({
    pod,
    metadata,
    route: { proxy: { url: "https://proxy:8080", noProxy: "$(X)", caConfigMap: "ca" } },
  });
  const {
    containers: [helper, runner],
    ...spec
  } = built.spec;
  expect(spec).toEqual({
    serviceAccountName: "main-worker",
    automountServiceAccountToken: false,
    restartPolicy: "Never",
    activeDeadlineSeconds: 43_200,
    securityContext: { runAsNonRoot: true, runAsUser: 1001, seccompProfile: { type: "RuntimeDefault" } },
    volumes: [
      { name: "job-payload", secret: { secretName: "job-1" } },
      { name: "proxy-ca", configMap: { name: "ca" } },
    ],
  });
  expect(helper).toEqual(pod.containers[0]);
  expect(runner.resources).toEqual(WorkerDefaults.resources);
  expect(runner.args).toBeUndefined();
  expect(runner.command.at(-1)).toBe("$$(HOME)");
  expect(
    runner.env.filter(({ name }) => /^(https_proxy|team|no_proxy)$/i.test(name)).map(({ value }) => value),
  ).toEqual(["https://proxy:8080", "$$(X)", "https://proxy:8080", "$$(X)", "a"]);
  expect(built.metadata.labels).toMatchObject({ team: "a", "actions-gateway.com/gateway": "main" });
  expect(built.metadata.annotations).toMatchObject({ ...WorkerDefaults.annotations, ...metadata.annotations });
});

test("each profile fills in only what the template leaves open", () => {
  const pod = { initContainers: [{ name: "setup", securityContext: { runAsUser: 0 } }] };
  const under = (securityProfile, given: object = pod) => podWith({ pod: given, config: { securityProfile } }).spec;
  expect(under("privileged").securityContext).toBeUndefined();
  expect(under("baseline").initContainers[0].securityContext).toEqual({ runAsUser: 0, runAsNonRoot: false });
  expect(under("baseline", { securityContext: { runAsUser: 0 } }).securityContext.runAsNonRoot).toBeUndefined();
  expect(under("restricted", { initContainers: [{ name: "setup" }] }).initContainers[0].securityContext).toEqual({
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    seccompProfile: { type: "RuntimeDefault" },
    capabilities: { drop: ["ALL"] },
  });
});

test("the shorter of maxWorkerLifetime and the template's deadline holds, and 0s sets none", () => {
  const deadline = (maxWorkerLifetime, activeDeadlineSeconds?) =>
    podWith({ set: { maxWorkerLifetime }, pod: { activeDeadlineSeconds } }).spec.activeDeadlineSeconds;
  expect([deadline("1h", 60), deadline("500ms", 60), deadline("0s"), deadline("999999h")]).toEqual([
    60,
    1,
    undefined,
    2 ** 31 - 1,
  ]);
});

test("a tier overrides the template's class, and tiers out of order still have a ceiling", () => {
  const priorityTiers = [
    { priorityClassName: "a", threshold: 2 },
    { priorityClassName: "b", threshold: 5 },
    { priorityClassName: "c", threshold: 3 },
  ];
  const classAt = (occupied) =>
    podWith({ set: { priorityTiers }, pod: { priorityClassName: "own" }, occupied }).spec.priorityClassName;
  expect([1, 2, 4].map(classAt)).toEqual(["a", "b", "b"]);
  expect([{ priorityTiers }, {}, { minRunners: 15 }].map((spec) => fleetWith(spec).ceiling)).toEqual([5, 10, 15]);
});

test("whatever a set is called, its pods have valid names that it knows for its own", async () => {
  const names = fc.stringMatching(/^[a-z0-9][a-z0-9.-]{0,50}[a-z0-9]$/, { size: "max" });
  const property = fc.property(names, (name) => {
    const backend = podBackend({ fleet: fleetWith({}, name) } as never, undefined as never, name);
    const made = backend.newName();
    expect(made).toMatch(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
    expect([backend.ownsName(made), backend.ownsName("runner-x"), made === backend.newName()]).toEqual([
      true,
      false,
      false,
    ]);
  });
  await fc.assert(property, { seed });
});

test("a sidecar blocks reaping unless it is native or declared", () => {
  const spec = {
    initContainers: [{ name: "native" }],
    containers: ["runner", "logs", "dind"].map((name) => ({ name })),
  };
  const metadata = { name: "t", annotations: { "actions-gateway.com/self-exiting-sidecars": "other, logs" } };
  expect(blockingSidecars({ metadata, spec: { podTemplate: { spec } } })).toEqual(["dind"]);
});

test("the footprint counts native sidecars, init steps, overhead, ephemeral claims and the job's Secret", () => {
  const cpu = (amount: string) => ({ resources: { requests: { cpu: amount } } });
  const claim = { storageClassName: "fast", resources: { requests: { storage: "1Gi" } } };
  const footprint = workerFootprint({
    overhead: { cpu: "250m" },
    initContainers: [
      { name: "sidecar", restartPolicy: "Always", ...cpu("1") },
      { name: "step", ...cpu("2") },
    ],
    containers: [{ name: "runner", ...cpu("1") }],
    volumes: [{ name: "work", ephemeral: { volumeClaimTemplate: { spec: claim } } }],
  });
  expect(Object.fromEntries(footprint)).toMatchObject({
    "requests.cpu": 3.25,
    secrets: 1,
    persistentvolumeclaims: 1,
    "fast.storageclass.storage.k8s.io/requests.storage": 2 ** 30,
  });
});

test("under a quota on Secrets, a Classic job counts with its claim", () => {
  const hard = { secrets: "5" };
  const quota = { metadata: { name: "q" }, spec: { hard }, status: { hard, used: { secrets: "0" } } };
  const fit = (protocol) => workersThatFit([quota], { containers: [] }, { tiers: [], protocol }, 0)?.pods;
  expect([fit("ScaleSet"), fit("Classic")]).toEqual([5, 2]);
});

test("a quota on one tier's class limits only that tier", () => {
  const fleet = {
    tiers: [
      { priorityClassName: "high", threshold: 3 },
      { priorityClassName: "low", threshold: 20 },
    ],
  };
  const quota = (name: string, pods: number, values?: string[]) => ({
    metadata: { name },
    spec: {
      hard: { pods: String(pods) },
      scopeSelector: values && { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values }] },
    },
  });
  const fit = (occupied: number, ...quotas) => workersThatFit(quotas, { containers: [] }, fleet, occupied)?.pods;
  expect(fit(0, quota("high", 3, ["high"]))).toBeUndefined();
  expect(fit(0, quota("high", 2, ["high"]))).toBe(2);
  expect(fit(1, quota("low", 4, ["low"]))).toBe(6);
  expect(fit(0, quota("low", 4, ["low"]), quota("all", 5))).toBe(5);
});

const at = (second: number) => new Date(Date.UTC(2020, 0, 1, 0, 0, second)).toISOString();
const ended = (second: number) => [{ name: "runner", state: { terminated: { exitCode: 1, finishedAt: at(second) } } }];
const target = (reason: string, second: number) => [
  { type: "DisruptionTarget", status: "True", reason, lastTransitionTime: at(second) },
];
const deleted = (second: number) => ({ deletionTimestamp: at(second + 30), deletionGracePeriodSeconds: 30 });

test.each([
  ["deleted while it ran", deleted(5), { phase: "Running" }, "stopping", true],
  ["removed before it started", deleted(5), { phase: "Failed" }, "ended", true],
  ["deleted after its runner ended", deleted(9), { phase: "Failed", containerStatuses: ended(7) }, "ended", false],
  [
    "preempted",
    deleted(5),
    { phase: "Failed", conditions: target("PreemptionByScheduler", 5), containerStatuses: ended(7) },
    "ended",
    true,
  ],
  [
    "only marked for disruption",
    {},
    { phase: "Pending", conditions: target("PreemptionByScheduler", 5) },
    "starting",
    false,
  ],
  ["evicted by its kubelet", {}, { phase: "Failed", reason: "Evicted", containerStatuses: ended(7) }, "ended", true],
  [
    "on a node that shut down",
    {},
    { phase: "Failed", conditions: target("TerminationByKubelet", 9), containerStatuses: ended(7) },
    "ended",
    true,
  ],
  [
    "past its lifetime",
    {},
    { phase: "Failed", reason: "DeadlineExceeded", containerStatuses: ended(7) },
    "ended",
    false,
  ],
])("a pod that was %s", (_, metadata, status, phase, disrupted) => {
  const worker = readWorker({ metadata: { name: "w", creationTimestamp: at(0), ...metadata }, status } as never);
  expect([worker.phase, worker.disruptedAt !== undefined]).toEqual([phase, disrupted]);
});

test("a pod whose sidecar outlives the runner has ended, and keeps its slot", () => {
  const status = { phase: "Running", containerStatuses: ended(7) };
  expect(readWorker({ metadata: { name: "w" }, status } as never)).toMatchObject({ phase: "ended", lingering: true });
});

test("a job that was over before its pod was taken is not lost, unless a kubelet's eviction is what ended it", () => {
  const lost = (completed: number, metadata: object, status: object) => {
    const annotations = { "actions-gateway.com/job-completed": at(completed) };
    return wasCutShort(readWorker({ metadata: { name: "w", annotations, ...metadata }, status } as never), true);
  };
  const evicted = { phase: "Failed", reason: "Evicted", containerStatuses: ended(200) };
  expect([lost(4, deleted(5), { phase: "Running" }), lost(4, {}, evicted), lost(190, {}, evicted)]).toEqual([
    false,
    false,
    true,
  ]);
});
