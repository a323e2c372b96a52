// One proxy pool for two tenants, which may also reach a package mirror that the platform permits.
import { EgressProxy, Platform, Tenant } from "actions-gateway/cdk8s";
import { App } from "cdk8s";

const app = new App();

new Platform(app, "platform", { values: { allowedEgressCIDRs: ["192.0.2.0/24"] } });

const egress = new Tenant(app, "egress", { securityProfile: "restricted" });
const proxy = new EgressProxy(egress, "shared", { destinationCIDRs: ["192.0.2.10/32"] });

for (const team of ["web", "mobile"]) {
  const tenant = new Tenant(app, team, {
    gateway: { githubURL: `https://github.com/acme-${team}`, githubApp: "github-app" },
    proxy,
    runnerSets: { linux: { minRunners: 1, maxWorkers: 20 } },
  });
  proxy.shareWith(tenant);
}

export default app;
