import { once } from "node:events";
import { createServer } from "node:https";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Image, PodDefaults } from "../../generated/constants.ts";
import { selfSigned } from "../support/certificates.ts";
import { useNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";

// The proxy alone, in the image, with real DNS and volumes. Every address here exists only in this file's network.
const node = useNode();
const SERVICE = "proxy.default.svc.cluster.local";
const HOSTS = { public: ["api.github.com", "other.test"], private: ["ghes.test", "rebound.github.com"] };
const site = await selfSigned(...HOSTS.public, ...HOSTS.private);
let finishSlowAnswer;
const server = createServer(site, (request, response) => {
  if (request.url === "/slow") finishSlowAnswer = () => response.end("at last");
  else response.end(`hello from ${request.headers.host}`);
});

const object = (kind, rest, apiVersion = "v1") => ({ apiVersion, kind, metadata: { name: "proxy" }, ...rest });
const allow = (grants) => node.api.apply(object("ConfigMap", { data: { "allowlist.json": JSON.stringify(grants) } }));

async function issueCertificate() {
  const { cert, key } = await selfSigned(SERVICE);
  await node.api.apply(object("Secret", { stringData: { "tls.crt": cert, "tls.key": key } }));
  await node.exec("default", "client", ["sh", "-c", "cat >/tmp/roots"], { input: `${cert}\n${site.cert}\n` });
}

async function curl(url) {
  const trust = ["--proxy-cacert", "/tmp/roots", "--cacert", "/tmp/roots"];
  const command = ["curl", "-sS", "--connect-timeout", "20", "--proxy", `https://${SERVICE}:8080`, ...trust, url];
  const { stdout, stderr } = await node.exec("default", "client", command, { reject: false });
  return `${stdout}${stderr}`;
}

beforeAll(async () => {
  await once(server.listen(443, "0.0.0.0"), "listening");
  for (const name of HOSTS.public) await node.addHost(name, node.publicAddress);
  for (const name of HOSTS.private) await node.addHost(name);
  await node.startCurlPod("default", "client");
  await issueCertificate();
  await allow({ enterpriseHosts: ["ghes.test"] });
  const labels = { app: "proxy" };
  const files = {
    PROXY_TLS_CERT_FILE: "tls.crt",
    PROXY_TLS_KEY_FILE: "tls.key",
    PROXY_ALLOWLIST_FILE: "allowlist.json",
  };
  const container = {
    name: "proxy",
    image: (await node.image("actions-gateway")).reference,
    command: Image.proxy,
    env: Object.entries(files).map(([name, file]) => ({ name, value: `/mounted/${file}` })),
    volumeMounts: [{ name: "mounted", mountPath: "/mounted" }],
    readinessProbe: { httpGet: { path: "/readyz", port: 8081 }, periodSeconds: 1 },
    resources: PodDefaults.proxyResources,
    securityContext: {
      runAsNonRoot: true,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      seccompProfile: { type: "RuntimeDefault" },
    },
  };
  const sources = [{ secret: { name: "proxy" } }, { configMap: { name: "proxy" } }];
  // With service links, a Service of this name would set PROXY_PORT.
  const spec = {
    enableServiceLinks: false,
    containers: [container],
    volumes: [{ name: "mounted", projected: { sources } }],
  };
  await node.api.apply(
    object(
      "Deployment",
      { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } } },
      "apps/v1",
    ),
    object("Service", { spec: { selector: labels, ports: [{ port: 8080 }] } }),
  );
  await eventually(async () => expect(await curl("https://api.github.com")).toBe("hello from api.github.com"));
});

afterAll(() => server.close());

it("reaches the Enterprise Server's private address", async () => {
  expect(await curl("https://ghes.test")).toBe("hello from ghes.test");
});

it("refuses other hosts, and a GitHub name that leads to a private address", async () => {
  for (const host of ["other.test", "rebound.github.com", node.address, "ghes.test:8443"]) {
    expect(await curl(`https://${host}`), host).toContain("403");
  }
});

it("follows a changed ConfigMap and Secret without a restart", async () => {
  await allow({ githubRanges: [`${node.publicAddress}/32`] });
  await issueCertificate();
  await eventually(async () => expect(await curl("https://other.test")).toBe("hello from other.test"));
  await eventually(async () => expect(await curl("https://ghes.test")).toContain("403"));
  const restarts = await node.kubectl(["get", "pods", "-l", "app=proxy", "-o", "jsonpath={..restartCount}"]);
  expect(restarts.stdout).toBe("0");
});

it("lets a request finish while its pod is deleted", async () => {
  const answer = curl("https://api.github.com/slow");
  await eventually(() => finishSlowAnswer !== undefined);
  const { stdout: pod } = await node.kubectl(["get", "pods", "-l", "app=proxy", "-o", "name"]);
  await node.kubectl(["delete", pod, "--wait=false"]);
  await eventually(async () => expect(await node.logs("default", pod)).toContain("stopping"));
  finishSlowAnswer();
  expect(await answer).toBe("at last");
  await node.kubectl(["wait", "--for=delete", pod, "--timeout=60s"]);
});
