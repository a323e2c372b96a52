import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { ag, ROOT } from "../support/cli.ts";
import { followManual } from "../support/manual.ts";
import { tenantIn } from "../support/tenant.ts";
import { installCharts } from "../testbed/node/charts.ts";
import { useNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";

// As an operator would do it: the charts through Helm, the example through kubectl, and the GMC and proxy in pods.
// Every address here exists only in this file's network.
const node = useNode();
const site = await selfSigned("api.github.com", "ghes.test", "other.test");
const server = createServer(site, (request, response) => response.end(`hello from ${request.headers.host}`));
let meta: Awaited<ReturnType<typeof installCharts>>;
const team = () => tenantIn(node.api, "team-a");
const SLOWLY = 240_000;

beforeAll(async () => {
  await once(server.listen(443, "0.0.0.0"), "listening");
  for (const name of ["api.github.com", "other.test"]) await node.addHost(name, node.publicAddress);
  await node.addHost("ghes.test");
  meta = await installCharts(node, { args: ["--agc-grace-period=5s"] });
});

afterAll(() => {
  server.close();
  meta?.close();
});

test("the minimal example gives a gateway with all its children, from a GMC that started before its CRDs", async () => {
  await node.kubectl(["apply", "-f", join(ROOT, "examples/minimal")]);
  await node.api.apply(team().secret("acme-github-app"));
  await team().condition(team().gateway("acme"), "Degraded", "False/ReconcileSucceeded");
  expect(await team().judged(team().set("linux", "acme"))).toMatchObject({ route: "direct" });
  expect(await team().childNames()).toHaveLength(12);
  const started = async () => {
    const [pod] = await team().list("Pod", { labelSelector: "app=acme-agc" });
    return pod.status.containerStatuses[0].containerID !== undefined;
  };
  await eventually(started, SLOWLY);
  const pods = await tenantIn(node.api, "gmc-system").list("Pod");
  expect(pods.map(({ status }) => status.containerStatuses[0].restartCount)).toEqual([0, 0]);
});

test("the API server converts RunnerSets through the GMC's pods, trusting the certificate that they made", async () => {
  const alpha = team().ref("RunnerSet", "linux", "actions-gateway.com/v2alpha1");
  await eventually(async () =>
    expect((await team().read(alpha)).spec).toMatchObject({ acquisitionProtocol: "ScaleSet", maxListeners: 10 }),
  );
});

test("a pool becomes Ready, tunnels to GitHub and the gateway's Enterprise Server, and refuses another host", async () => {
  const pool = team().proxy("egress", { minReplicas: 1 });
  const credentials = { type: "GitHubApp", githubApp: { name: "acme-github-app" } };
  await node.api.apply(
    pool,
    team().gateway("second", { githubURL: "https://ghes.test/acme", credentials, defaultProxyRef: { name: "egress" } }),
  );
  await eventually(() => team().condition(pool, "Ready", "True/ProxyReady"), SLOWLY);
  await node.startCurlPod("team-a", "client");
  const { url, caConfigMap } = (await team().verdict("second")).routes[0].proxy;
  const input = `${(await team().get("ConfigMap", caConfigMap)).data["tls.crt"]}${site.cert}\n`;
  await node.exec("team-a", "client", ["sh", "-c", "cat >/tmp/roots"], { input });
  async function curl(host: string) {
    const command = [
      "curl",
      "-sS",
      "--proxy",
      url,
      "--proxy-cacert",
      "/tmp/roots",
      "--cacert",
      "/tmp/roots",
      `https://${host}`,
    ];
    const { stdout, stderr } = await node.exec("team-a", "client", command, { reject: false });
    return stdout + stderr;
  }
  await eventually(async () => expect(await curl("api.github.com")).toBe("hello from api.github.com"));
  await eventually(async () => expect(await curl("ghes.test")).toBe("hello from ghes.test"), SLOWLY);
  expect(await curl("other.test")).toContain("403");
});

test("a pool with a pod on every node still rolls", async () => {
  const pool = team().proxy("egress");
  await team().patch(pool, { spec: { logLevel: "debug" } });
  await team().condition(pool, "Ready", "True/ProxyReady");
  await node.kubectl(["rollout", "status", "-n", "team-a", "deployment/egress-proxy", "--timeout=200s"]);
  expect(
    (await team().get("Deployment", "egress-proxy")).metadata.annotations["deployment.kubernetes.io/revision"],
  ).toBe("2");
});

test("deleting one of two gateways leaves the other untouched, under a new leader and across an API server restart", async () => {
  const lease = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name: "actions-gateway-gmc-leader", namespace: "gmc-system" },
  };
  const [leader] = (await team().read(lease)).spec.holderIdentity.split("_");
  await node.kubectl(["delete", "pod", "-n", "gmc-system", leader, "--wait=false"]);
  const identities = async (gateway: string) =>
    (await team().children())
      .filter(({ metadata }) => metadata.labels["actions-gateway.com/gateway"] === gateway)
      .map(({ kind, metadata }) => [
        metadata.uid,
        kind === "Deployment" ? metadata.generation : metadata.resourceVersion,
      ]);
  const before = await identities("acme");
  await node.api.delete(team().gateway("second"));
  await node.restartApiServer();
  await team().gone(team().gateway("second"));
  await eventually(async () => expect(await identities("second")).toEqual([]), SLOWLY);
  expect(await identities("acme")).toEqual(before);
});

const sharing = ["egress", "team-c"].map((name) => () => tenantIn(node.api, name));

test("a second tenant converges from one apply, and ag status says what it still lacks", async () => {
  const [platform, guest] = sharing.map((each) => each());
  const apply = ["--server-side", "-f", join(ROOT, "examples/shared-proxy")];
  const status = async () => (await ag(["status", "-A", "--kubeconfig", node.kubeconfig])).stdout;
  await node.kubectl(["apply", ...apply]);
  await eventually(async () =>
    expect(await status()).toMatch(/team-c\n.*ActionsGateway acme {2}Blocked.*\n.*SecretNotFound/),
  );
  await node.api.apply(guest.secret("acme-github-app"));
  expect((await guest.judged(guest.set("linux", "acme"))).route).toMatch(/^egress-shared-/);
  // The example asks for two proxies, and this cluster has one node.
  await eventually(async () => {
    const tree = await status();
    expect(tree).toMatch(/Proxy shared-proxy-\S+ {2}Ready {2}on node1/);
    expect(tree).toMatch(/Proxy shared-proxy-\S+ {2}Blocked\n.*Unschedulable/);
  }, SLOWLY);
  await platform.condition(platform.proxy("shared"), "Ready", "False/ProxyNotReady");
  // It fails if a controller has changed anything that the manifests state.
  await node.kubectl(["diff", ...apply]);
});

test("an upgrade with new values replaces the GMC's pods and restarts nothing of the tenants'", async () => {
  const generations = async () => {
    const found = await Promise.all([team, ...sharing].map((each) => each().list("Deployment")));
    return found.flat().map(({ metadata }) => [metadata.uid, metadata.generation]);
  };
  const before = await generations();
  const release = ["actions-gateway", join(ROOT, "charts/actions-gateway"), "--namespace=gmc-system"];
  await node.helm(["upgrade", ...release, "--reuse-values", "--set=allowedEgressCIDRs={10.7.0.0/16}", "--wait"]);
  const pool = team().proxy("egress");
  await eventually(() => team().patch(pool, { spec: { destinationCIDRs: ["10.7.1.0/24"] } }));
  await eventually(() => team().condition(pool, "Degraded", "False/ReconcileSucceeded"), SLOWLY);
  expect(await generations()).toEqual(before);
});

test("deleting the namespace leaves nothing behind", async () => {
  await node.api.delete(team().ref("Pod", "client"));
  await node.kubectl(["delete", "namespace", "team-a", "--timeout=300s"]);
  expect(await team().childNames()).toEqual([]);
});

test("uninstalling as the manual says leaves nothing but the tenants' namespaces", async () => {
  await followManual(node, "install.md", "Uninstalling");
  for (const each of sharing) await eventually(async () => expect(await each().childNames()).toEqual([]), SLOWLY);
  const kinds = "crd,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings";
  expect((await node.kubectl(["get", kinds, "-o", "name"])).stdout).not.toMatch(/\/(gmc|agc)-|actions-gateway/);
});
