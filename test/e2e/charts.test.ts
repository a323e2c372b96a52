import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { compileChart } from "../../codegen/chart/index.ts";
import { releaseSize } from "../../codegen/chart/release-size.ts";
import { loadProject } from "../../codegen/compile/index.ts";
import { parseManifests } from "../../codegen/manifests/index.ts";
import { policies } from "../../generated/charts/actions-gateway/policies.ts";
import { render as renderV2Crds } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import { admissionSuite } from "../spec/admission-suite.ts";
import { BETA, proxy, runnerSet, tier } from "../spec/cases/objects.ts";
import { selfSigned } from "../support/certificates.ts";
import { crdsEstablished, namespaceNamed, policiesInForce, tenantNamed } from "../testbed/install.ts";
import { eventually } from "../testbed/process.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../testbed/suite.ts";
import { type Tool, tool } from "../testbed/tools.ts";

describeWith(CONTROL_PLANE, "the rules and policies on Kubernetes 1.34", () => {
  admissionSuite(useControlPlane());
});

const NAMESPACE = "runners-system";
const CHARTS = ["actions-gateway", "actions-gateway-crds-v2"];
const TOOLS: Tool[] = [...CONTROL_PLANE, "kube-apiserver-1.31", "helm", "kubectl"];

for (const version of ["1.31", "1.34"] as const) {
  describeWith(TOOLS, `the charts on Kubernetes ${version}`, () => {
    const cluster = useControlPlane({ version });
    const run = (name: Tool, args: string[], input?: string) =>
      execa(tool(name), [...args, "--namespace", NAMESPACE], {
        input,
        env: { KUBECONFIG: cluster.kubeconfig, HOME: cluster.dir },
      });
    const helm = (...args: string[]) => run("helm", args);
    const create = (object) =>
      cluster.api.create({ ...object, metadata: { name: "a", namespace: "tenant" } }, { query: { dryRun: "All" } });

    beforeAll(async () => {
      const restricted = { "pod-security.kubernetes.io/warn": "restricted" };
      await cluster.api.apply(namespaceNamed(NAMESPACE, restricted), tenantNamed("tenant"));
    });

    test.each(CHARTS)("%s installs with default values, and its pods meet the restricted level", async (chart) => {
      const { stderr } = await helm("install", chart, `charts/${chart}`);
      expect(stderr).not.toMatch(/PodSecurity|unknown field/);
    });

    test("the compiler's estimate of each stored release is within 5% above the real one", async () => {
      const model = await loadProject("ag.config.ts", { check: false });
      for (const chart of model.project.options.charts) {
        const metadata = { namespace: NAMESPACE, name: `sh.helm.release.v1.${chart.options.name}.v1` };
        const { body } = await cluster.api.get({ apiVersion: "v1", kind: "Secret", metadata });
        const stored = Buffer.from(body.data.release, "base64").length;
        const releaseBytes = releaseSize((await compileChart(chart, model)).release);
        expect.soft(releaseBytes / stored).toBeGreaterThanOrEqual(1);
        expect.soft(releaseBytes / stored).toBeLessThan(1.05);
      }
    });

    test("the installed CRDs keep their descriptions", async () => {
      await crdsEstablished(cluster.api, renderV2Crds());
      const field = "runnertemplates.spec.podTemplate.spec.containers.livenessProbe.periodSeconds";
      await eventually(async () => expect((await run("kubectl", ["explain", field])).stdout).toContain("How often"));
    });

    test("no policy has a type-check warning", async () => {
      const manager = cluster.startControllerManager(["validatingadmissionpolicy-status-controller"]);
      for (const policy of policies().filter(({ kind }) => kind === "ValidatingAdmissionPolicy")) {
        const { typeChecking } = await eventually(async () => {
          const { status } = (await cluster.api.get(policy)).body;
          if (!status.observedGeneration) throw new Error(`not checked yet\n${manager.log().slice(-2000)}`);
          return status;
        }, 30_000);
        expect.soft(typeChecking?.expressionWarnings ?? [], policy.metadata.name).toEqual([]);
      }
      const misspelt = policies().find(({ metadata }) => metadata.name === "gmc-egress-proxy-advice");
      misspelt.metadata.name = "misspelt";
      misspelt.spec.validations = [{ expression: "has(object.spec.minReplica)" }];
      await cluster.api.apply(misspelt);
      await eventually(async () =>
        expect((await cluster.api.get(misspelt)).text).toContain("undefined field 'minReplica'"),
      );
      await manager.stop();
    });

    test("an upgrade with new values changes what the policies admit", async () => {
      const objects = [runnerSet(BETA, { priorityTiers: [tier("build")] }), proxy(BETA, { egressPolicyMode: "FQDN" })];
      const statuses = async () => {
        await policiesInForce(cluster.api);
        return Promise.all(objects.map(async (object) => (await create(object)).status));
      };
      expect(await statuses()).toEqual([403, 403]);
      await helm(
        "upgrade",
        CHARTS[0],
        `charts/${CHARTS[0]}`,
        "--set",
        "allowedPriorityClasses={build},fqdnPolicyBackend=cilium",
      );
      expect(await statuses()).toEqual([201, 201]);
    });

    test("the release's namespace is reserved", async () => {
      const { body } = await cluster.api.create(proxy(BETA, {}, { name: "a", namespace: NAMESPACE }));
      expect(body.message).toContain("reserved");
    });

    test("uninstalling keeps every CRD", async () => {
      await helm("uninstall", ...CHARTS);
      const { stdout } = await run("kubectl", ["get", "crds", "-o", "name"]);
      expect(stdout.split("\n")).toHaveLength(7);
    });

    test("the v2 CRDs apply from their render, twice, and keep the authority that the GMC gave them", async () => {
      const { stdout } = await helm("template", CHARTS[1], `charts/${CHARTS[1]}`);
      const apply = () => run("kubectl", ["apply", "--server-side", "-f", "-"], stdout);
      await apply();
      const crd = parseManifests(stdout).find(({ spec }) => spec.conversion);
      const caBundle = Buffer.from((await selfSigned("webhook")).cert).toString("base64");
      await cluster.api.mergePatch(crd, { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });
      await apply();
      expect((await cluster.api.get(crd)).body.spec.conversion.webhook.clientConfig).toEqual({
        caBundle,
        service: { namespace: NAMESPACE, name: "webhook-service", path: "/convert", port: 443 },
      });
    });
  });
}
