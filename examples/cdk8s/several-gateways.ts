// Two GitHub organisations in one namespace, drawing on one quota.
import { RunnerTemplate, Tenant } from "actions-gateway/cdk8s";
import { App } from "cdk8s";

const app = new App();

const tenant = new Tenant(app, "research", { quota: { pods: 100 }, template: {} });
const large = new RunnerTemplate(tenant, "large", { resources: { requests: { cpu: 8, memory: "32Gi" } } });

for (const organisation of ["acme-vision", "acme-speech"]) {
  const gateway = tenant.addGateway(organisation, {
    githubURL: `https://github.com/${organisation}`,
    githubApp: `${organisation}-app`,
  });
  tenant.addRunnerSet(`${organisation}-linux`, { gateway, runnerLabels: ["linux"], maxWorkers: 30 });
  tenant.addRunnerSet(`${organisation}-large`, { gateway, runnerLabels: ["large"], template: large, maxWorkers: 5 });
}

export default app;
