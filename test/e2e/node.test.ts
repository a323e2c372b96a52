import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { useNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";

const node = useNode();

async function runPod(name, container) {
  const spec = { restartPolicy: "Never", containers: [{ name, ...container }] };
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name }, spec };
  await node.api.apply(pod);
  await eventually(async () => ["Succeeded", "Failed"].includes((await node.api.get(pod)).body.status.phase));
  return node.logs("default", name);
}

it("lets a pod reach the test's servers by name, and the API server through its Service", async () => {
  const server = createServer((request, response) => response.end(request.socket.localAddress)).listen(80, "0.0.0.0");
  onTestFinished(() => server.close());
  await once(server, "listening");
  await node.addHost("private.test");
  await node.addHost("public.test", node.publicAddress);
  await node.startCurlPod("default", "client");
  const curl = async (...args) => (await node.exec("default", "client", ["curl", "-sSf", ...args])).stdout;

  expect(await curl("http://private.test")).toBe(node.address);
  expect(await curl("http://public.test")).toBe(node.publicAddress);
  const ca = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
  expect(await eventually(() => curl("--cacert", ca, "https://kubernetes.default.svc/readyz"))).toBe("ok");
});

it("runs the product's image by digest, on Node 26 and not as root", async () => {
  const { reference } = await node.image("actions-gateway");
  const log = await runPod("product", { image: reference, args: ["-p", "process.version + ' ' + process.getuid()"] });
  expect(log).toMatch(/^v26\.\S+ 65532$/);
});

it("runs GitHub's runner from where the stock image has it", async () => {
  const { reference } = await node.image("runner");
  expect(await runPod("runner", { image: reference, command: ["/home/runner/run.sh", "--version"] })).toContain(
    "2.324.0",
  );
});
