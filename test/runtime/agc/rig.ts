import { type ServerOptions, startFakeGitHub } from "../../fakes/github/index.ts";
import { POD_TEMPLATE, tenantIn } from "../../support/tenant.ts";
import { type Platform, QUICK, type RunningAgc } from "../../testbed/agc.ts";
import { tenantNamed } from "../../testbed/install.ts";
import { runnerProgram, startKubelet } from "../../testbed/kubelet.ts";
import { eventually } from "../../testbed/process.ts";

export interface RigOptions {
  github?: ServerOptions;
  /** Added to the spec of the gateway `main`. */
  gateway?: object;
  /** A v1 gateway in its place. */
  v1?: boolean;
  namespaceLabels?: Record<string, string>;
  env?: NodeJS.ProcessEnv;
}

export type Rig = Awaited<ReturnType<typeof startRig>>;

export const appSecret = (tenant, { appId, installationId, privateKey }) => ({
  ...tenant.ref("Secret", "app"),
  stringData: { appId, installationId: String(installationId), privateKey },
});

/** A tenant with the gateway `main` and the template `default`, its running AGC, a fake GitHub and a kubelet. */
export async function startRig(platform: Platform, namespace: string, options: RigOptions = {}) {
  const { api, kubeconfig } = platform.cluster;
  const tenant = tenantIn(api, namespace);
  const fake = await startFakeGitHub(options.github);
  const template = (name: string, podTemplate: object = POD_TEMPLATE, kind = "RunnerTemplate") => ({
    ...tenant.ref(kind, name),
    spec: { podTemplate },
  });
  const gateway = (options.v1 ? tenant.v1Gateway : tenant.gateway)("main", options.gateway);
  await api.apply(tenantNamed(namespace, options.namespaceLabels), appSecret(tenant, fake.appCredentials()));
  await api.apply(gateway, template("default"));
  const kubelet = await startKubelet(kubeconfig, namespace, runnerProgram(fake));
  const agcs: RunningAgc[] = [];
  const ownName = options.v1 ? "actions-gateway-controller" : "main-agc";

  const rig = {
    ...tenant,
    api,
    fake,
    kubelet,
    template,
    main: gateway,
    agc: undefined as unknown as RunningAgc,
    /** The gateway `main`'s, unless another Deployment is named. */
    async startAgc(name = ownName) {
      const env = { ...QUICK, ...options.env };
      const agc = await platform.startAgc(namespace, { name, githubUrl: fake.url, env });
      agcs.push(agc);
      if (name === ownName) rig.agc = agc;
      return agc;
    },
    /** Applies a set of `main` with the label `name`, and waits until it is Ready. */
    async serve(name: string, spec = {}) {
      const set = tenant.set(name, "main", { templateRef: { name: "default" }, evictionRetryDelay: "1s", ...spec });
      await api.apply(set);
      await tenant.condition(set, "Ready", "True/ListenerActive");
      return set;
    },
    /** Queues a job that runs until it is finished, and waits for its pod to say so. */
    async startJob(spec = {}) {
      const job = fake.queueJob({ labels: "linux", durationMs: -1, ...spec });
      return { ...job, pod: await rig.podOfJob(job.id) };
    },
    podOfJob: (id: string) =>
      eventually(() => {
        const pod = kubelet.pods().find(({ metadata }) => metadata.name === fake.job(id).runnerName);
        return (
          pod?.status?.phase === "Running" &&
          !!pod.metadata.annotations?.["actions-gateway.com/run-id"] &&
          pod.metadata.name
        );
      }),
    jobSecrets: async () =>
      (await tenant.list("Secret", { labelSelector: "app.kubernetes.io/managed-by=actions-gateway-controller" })).map(
        ({ metadata }) => metadata.name,
      ),
    /** What the AGC keeps across restarts. */
    state: async () => JSON.parse((await tenant.get("ConfigMap", `${ownName}-state`)).data["state.json"]),
    warnings: () =>
      agcs.flatMap((agc) =>
        agc
          .log()
          .split("\n")
          .filter((line) => line && !line.includes('"level":"info"')),
      ),
    async stop() {
      await Promise.all(agcs.map((agc) => agc.stop()));
      await kubelet.stop();
      await fake.stop();
    },
  };
  await rig.startAgc();
  return rig;
}
