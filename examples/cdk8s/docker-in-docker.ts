// A privileged template, built from a cdk8s-plus pod, and a tenant that is granted the profile it needs.
import { ClusterRunnerTemplate, Tenant } from "actions-gateway/cdk8s";
import { App, Chart, Duration } from "cdk8s";
import { ContainerRestartPolicy, EnvValue, Pod, Probe, Volume } from "cdk8s-plus-28";

const app = new App();
const shared = new Chart(app, "shared");

const host = "unix:///run/dind/docker.sock";
const volumeMounts = [
  { path: "/run/dind", volume: Volume.fromEmptyDir(shared, "socket", "socket") },
  { path: "/home/runner/_work", volume: Volume.fromEmptyDir(shared, "work", "work") },
];

const pod = new Pod(shared, "dind", { securityContext: { ensureNonRoot: false } });
// A native sidecar ends with the runner, so the pod does too.
pod.addInitContainer({
  name: "dind",
  image: "docker:28-dind",
  args: ["dockerd", `--host=${host}`, "--group=123"],
  restartPolicy: ContainerRestartPolicy.ALWAYS,
  securityContext: {
    privileged: true,
    allowPrivilegeEscalation: true,
    ensureNonRoot: false,
    readOnlyRootFilesystem: false,
  },
  startup: Probe.fromCommand(["docker", `--host=${host}`, "info"], {
    periodSeconds: Duration.seconds(2),
    failureThreshold: 60,
  }),
  volumeMounts,
});
pod.addContainer({
  name: "runner",
  image: "ghcr.io/actions/actions-runner:2.335.1",
  envVariables: { DOCKER_HOST: EnvValue.fromValue(host) },
  securityContext: { user: 1001, readOnlyRootFilesystem: false },
  volumeMounts,
});

new Tenant(app, "builds", {
  securityProfile: "privileged",
  gateway: { githubURL: "https://github.com/acme", githubApp: "acme-github-app" },
  template: new ClusterRunnerTemplate(shared, "dind", { pod }),
  runnerSets: { docker: { maxWorkers: 10 } },
});

export default app;
