import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { ROOT } from "../support/cli.ts";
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
  meta = await installCharts(node);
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

test("deleting one of two gateways leaves the other untouched, under a new leader", async () => {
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
  await team().gone(team().gateway("second"));
  await eventually(async () => expect(await identities("second")).toEqual([]));
  expect(await identities("acme")).toEqual(before);
});

test("deleting the namespace leaves nothing behind", async () => {
  await node.api.delete(team().ref("Pod", "client"));
  await node.kubectl(["delete", "namespace", "team-a", "--timeout=300s"]);
  expect(await team().childNames()).toEqual([]);
});
