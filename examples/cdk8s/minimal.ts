// The install and one tenant, whose jobs with `runs-on: linux` reach GitHub through a proxy pool of its own.
import { Platform, Tenant } from "actions-gateway/cdk8s";
import { App } from "cdk8s";

const app = new App();

new Platform(app, "platform");

new Tenant(app, "team-a", {
  gateway: { githubURL: "https://github.com/acme", githubApp: "acme-github-app" },
  quota: { pods: 70, "requests.cpu": 60, "requests.memory": "120Gi" },
  proxy: { minReplicas: 2 },
  template: { resources: { requests: { cpu: 1, memory: "2Gi" } } },
  runnerSets: { linux: { maxWorkers: 50 } },
});

export default app;
