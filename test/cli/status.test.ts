import { expect, test } from "vitest";
import { ag } from "../support/cli.ts";
import { useGmc } from "../support/gmc-suite.ts";
import { createTenant, POD_TEMPLATE, type Tenant, tenantIn } from "../support/tenant.ts";
import { eventually } from "../testbed/process.ts";
import { CONTROL_PLANE, describeWith } from "../testbed/suite.ts";

describeWith(CONTROL_PLANE, "ag status", () => {
  const suite = useGmc();
  const status = (...args: string[]) => ag(["status", "--kubeconfig", suite.cluster.kubeconfig, ...args]);
  const flat = (items) => items.flatMap((each) => [each, ...flat(each.children)]);
  /** As `name severity reason`. */
  async function findings(...args: string[]) {
    const { items } = JSON.parse((await status("-o", "json", ...args)).stdout);
    return flat(items).flatMap(({ name, findings: found }) =>
      found.map((each) => `${name} ${each.severity} ${each.reason}`),
    );
  }
  const condition = (type: string, value: string, reason: string) => ({
    type,
    status: value,
    reason,
    message: `about ${reason}`,
    lastTransitionTime: "2025-01-01T00:00:00Z",
  });
  /** Says what an AGC would. */
  const serve = (team: Tenant, set, ...more) => {
    const conditions = [condition("Ready", "True", "ListenerActive"), ...more];
    return team.patch(set, { status: { observedGeneration: 1, activeJobs: 1, conditions } }, "/status");
  };
  async function running(name: string) {
    const team = await createTenant(suite.cluster.api, name);
    const [gateway, set] = [team.gateway("main"), team.set("linux", "main", { maxWorkers: 50 })];
    await suite.cluster.api.apply(gateway, set);
    await team.setReady("main-agc", 1);
    await team.condition(gateway, "Ready", "True/Ready");
    await serve(team, set);
    async function worker(pod: string, state: object, annotations = {}) {
      const object = team.workerPod(pod, "main", "linux");
      await suite.cluster.api.apply({ ...object, metadata: { ...object.metadata, annotations } });
      await team.patch(object, { status: state }, "/status");
      return team.read(object);
    }
    return { team, gateway, set, worker };
  }

  test("draws a healthy tenant, and keeps a job's name from forging lines or commanding the terminal", async () => {
    const { team, worker } = await running("healthy");
    await suite.cluster.api.apply(team.proxy("pool", { sharing: { allowedNamespaces: ["guest"] } }));
    await team.setReady("pool-proxy", 2);
    await worker("job", { phase: "Running" }, { "actions-gateway.com/job-name": "build\n\x1b[2Jx" });
    const { stdout, stderr, exitCode } = await status("-n", "healthy", "--wait", "60s");
    expect([stdout, stderr, exitCode]).toEqual([
      `healthy
├─ EgressProxy pool  Ready  2 ready, shared with guest
└─ ActionsGateway main  Ready  https://github.com/healthy, direct
   └─ RunnerSet linux  Ready  runs-on linux, 1 running, 0 pending, at most 50
      └─ Worker job  Running  job build \ufffd[2Jx

0 blockers, 0 warnings`,
      "",
      0,
    ]);
  });

  test("names each cause once, with its remedy, in both API generations", async () => {
    const team = await createTenant(suite.cluster.api, "blocked");
    const missing = { credentials: { type: "GitHubApp", githubApp: { name: "absent" } } };
    await suite.cluster.api.apply(
      team.gateway("keyless", missing),
      team.gateway("guest", { defaultProxyRef: { name: "pool", namespace: "healthy" } }),
      team.set("waits", "keyless"),
      team.set("stray", "nowhere"),
      team.v1Gateway("old", { runnerGroups: [{ runnerLabels: ["x"], podTemplate: POD_TEMPLATE }] }),
    );
    await eventually(async () =>
      expect(await findings("-n", "blocked")).toEqual([
        "guest blocker ProxyShareNotGranted",
        "keyless blocker SecretNotFound",
        "waits blocker AGCNotReady",
        "old blocker ProxyNotReady",
        "old blocker AGCNotReady",
        expect.stringMatching(/^old-x-\w+ blocker AGCNotReady/),
        "stray blocker GatewayNotFound",
      ]),
    );
    const { stdout, exitCode } = await status("-n", "blocked", "--wait", "10ms");
    expect(exitCode).toBe(1);
    expect(stdout).toContain(`├─ ActionsGateway keyless  Blocked  https://github.com/blocked, direct
│  │  blocker SecretNotFound: Secret 'absent' not found in namespace 'blocked'
│  │    fix: Create it beside the gateway, with the keys appId, installationId and privateKey.
│  └─ RunnerSet waits  Blocked`);
    expect(stdout).toContain("healthy\n└─ EgressProxy pool  Ready");
  });

  test("explains pods that cannot start, and shows them ahead of the many that run", async () => {
    const { team, set, worker } = await running("pods");
    const container = (state: object) => ({
      containerStatuses: [{ name: "runner", image: "x", imageID: "", ready: false, restartCount: 0, state }],
    });
    await serve(team, set, condition("WorkerQuotaPressure", "True", "InsufficientQuotaHeadroom"));
    for (let i = 0; i < 9; i++) await worker(`fine-${i}`, { phase: "Running" });
    await worker("x-big", { conditions: [condition("PodScheduled", "False", "Unschedulable")] });
    await worker("x-image", container({ waiting: { reason: "ImagePullBackOff" } }));
    await worker("x-memory", { phase: "Failed", ...container({ terminated: { exitCode: 137, reason: "OOMKilled" } }) });
    const { metadata } = await worker("x-mount", container({ waiting: { reason: "ContainerCreating" } }));
    const involvedObject = { kind: "Pod", name: "x-mount", namespace: "pods", uid: metadata.uid };
    await suite.cluster.api.apply({
      ...team.ref("Event", "mount"),
      involvedObject,
      type: "Warning",
      reason: "FailedMount",
    });
    await team.setReady("main-agc", 1, { conditions: [condition("ReplicaFailure", "True", "FailedCreate")] });
    expect(await findings("-n", "pods")).toEqual([
      "main blocker PodsRefused",
      "linux warning InsufficientQuotaHeadroom",
      "x-big blocker Unschedulable",
      "x-image blocker ImagePullBackOff",
      "x-memory warning OOMKilled",
      "x-mount blocker FailedMount",
    ]);
    expect((await status("-n", "pods")).stdout).toMatch(/x-mount.*x-memory.*fine-5.*and 3 more: 3 Running/s);
    expect((await status("-n", "pods", "--all-workers")).stdout).toContain("fine-8");
  });

  test("does not believe a set whose AGC has gone, and names what holds a deletion up", async () => {
    const { team, gateway, set } = await running("stuck");
    await serve(
      team,
      set,
      condition("Degraded", "True", "Unauthorized"),
      condition("CredentialUnavailable", "True", "TokenUnavailable"),
    );
    expect(await findings("-n", "stuck")).toEqual(["linux blocker TokenUnavailable"]);
    await serve(team, set);
    await team.setReady("main-agc", 0);
    await team.condition(gateway, "Ready", "False/AGCNotReady");
    expect(await findings("-n", "stuck")).toEqual(["main blocker AGCNotReady", "linux blocker AGCNotReady"]);
    await team.patch(team.ref("Service", "main-agc"), { metadata: { finalizers: ["example.com/hold"] } });
    await suite.cluster.api.delete(gateway);
    await eventually(async () =>
      expect((await status("-n", "stuck")).stdout).toMatch(
        /main {2}Deleting.*TeardownIncomplete: .*example.com\/hold/s,
      ),
    );
  });

  test("shows what a tenant may list, says what it may not, and cannot run with no rights at all", async () => {
    const team = tenantIn(suite.cluster.api, "healthy");
    const asAlice = ["-n", "healthy", "--as", "alice"];
    expect(await status(...asAlice)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("forbidden") });
    const rbac = "rbac.authorization.k8s.io";
    await suite.cluster.api.apply(
      {
        ...team.ref("Role", "view", `${rbac}/v1`),
        rules: [{ apiGroups: ["actions-gateway.com"], resources: ["*"], verbs: ["list"] }],
      },
      {
        ...team.ref("RoleBinding", "view"),
        roleRef: { apiGroup: rbac, kind: "Role", name: "view" },
        subjects: [{ apiGroup: rbac, kind: "User", name: "alice" }],
      },
    );
    await eventually(async () =>
      expect(await status(...asAlice)).toMatchObject({
        exitCode: 0,
        stdout: expect.stringContaining("RunnerSet linux  Ready"),
        stderr: expect.stringMatching(/may not list them: .*pods/),
      }),
    );
  });

  test("covers every namespace or an empty one, and says when the GMC has not seen a change", async () => {
    expect(await status("-n", "default")).toMatchObject({
      exitCode: 0,
      stdout: "",
      stderr: expect.stringContaining("No gateways"),
    });
    await suite.gmc.stop();
    const team = tenantIn(suite.cluster.api, "healthy");
    await team.patch(team.proxy("pool"), { spec: { maxReplicas: 5 } });
    expect(await findings("-A")).toEqual(
      expect.arrayContaining(["pool blocker NotObserved", "stray blocker GatewayNotFound"]),
    );
  });
});
