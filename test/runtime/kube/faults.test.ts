import { once } from "node:events";
import { Agent, createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { configMaps } from "../../../runtime/kube/builtin.ts";
import { Cache } from "../../../runtime/kube/cache.ts";
import { Client } from "../../../runtime/kube/client.ts";
import { eventually } from "../../testbed/process.ts";
import { recordingLog, untilTestEnds } from "./support.ts";

type Step = (response: ServerResponse) => void;

/** Answers that a healthy API server cannot be made to give. Requests past the script stay open. */
async function scripted(...steps: Step[]) {
  const requests: { query: URLSearchParams; at: number }[] = [];
  const server = createServer((request, response) => {
    requests.push({ query: new URL(request.url ?? "", "http://test").searchParams, at: performance.now() });
    steps.shift()?.(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const credentials = { agent: new Agent({ keepAlive: true }), headers: {} };
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new Client(
    { server: url, namespace: "default", credentials: () => credentials },
    { userAgent: "test" },
  );
  return { client, requests };
}

const item = (name: string, resourceVersion: string) => ({
  metadata: { name, resourceVersion },
  data: { text: "größe" },
});
const list =
  (resourceVersion: string, items: object[], token?: string): Step =>
  (response) =>
    response.end(JSON.stringify({ metadata: { resourceVersion, continue: token }, items }));
const stream =
  (...events: object[]): Step =>
  (response) =>
    response.end(events.map((each) => `${JSON.stringify(each)}\n`).join(""));
const fail =
  (code: number, headers = {}): Step =>
  (response) =>
    response.writeHead(code, headers).end("<html>no</html>");

async function follow(client: Client) {
  const cache = new Cache(client, configMaps, { log: recordingLog() });
  const changes: string[] = [];
  cache.onChange((now, before) => changes.push(`${before ? (now ? "~" : "-") : "+"}${(now ?? before)?.metadata.name}`));
  await cache.start(untilTestEnds());
  return { cache, changes };
}

test("an expired version leads to a new list, and only real differences are announced", async () => {
  const { client } = await scripted(
    list("3", [item("same", "1"), item("changed", "2"), item("gone", "3")]),
    stream({ type: "ERROR", object: { code: 410, message: "too old" } }),
    list("8", [item("half-listed", "7")], "next"),
    fail(410),
    list("9", [item("same", "1"), item("changed", "8"), item("new", "9")]),
  );
  const { changes } = await follow(client);
  await eventually(() => expect(changes).toEqual(["+same", "+changed", "+gone", "~changed", "-gone", "+new"]));
});

test("server errors are outlasted, and the watch resumes from the last bookmark without a new list", async () => {
  const { client, requests } = await scripted(
    fail(500),
    list("1", []),
    stream({ type: "BOOKMARK", object: { metadata: { resourceVersion: "7" } } }),
    fail(503),
    (response) => response.end('{"type":"ADDED","object":{"meta'),
    stream({ type: "ADDED", object: item("a", "10") }),
  );
  const { changes } = await follow(client);
  await eventually(() => changes.length === 1);
  expect(requests.slice(2, 6).map(({ query }) => query.get("resourceVersion"))).toEqual(["1", "7", "7", "7"]);
});

test("a server that ends each watch at once is asked ever more slowly", async () => {
  const { client, requests } = await scripted(list("1", []), stream(), stream(), stream(), stream());
  await follow(client);
  await eventually(() => requests.length >= 5);
  expect(requests[4].at - requests[1].at).toBeGreaterThan(250);
});

test("a server restored from backup replaces what was held", async () => {
  const { client } = await scripted(list("90", [item("a", "90")]), fail(504), list("5", [item("a", "4")]));
  const { cache } = await follow(client);
  await eventually(() => cache.get("a")?.metadata.resourceVersion === "4");
});

test("an event may arrive in pieces that split a character", async () => {
  const bytes = Buffer.from(`${JSON.stringify({ type: "ADDED", object: item("a", "2") })}\n`);
  const middle = bytes.indexOf("ö") + 1;
  const { client } = await scripted(list("1", []), (response) => {
    response.write(bytes.subarray(0, middle));
    setTimeout(() => response.write(bytes.subarray(middle)), 20);
  });
  const { cache } = await follow(client);
  await eventually(() => cache.get("a")?.data?.text === "größe");
});

test("a throttled request is sent again, and a failed create is not", async () => {
  const drop: Step = (response) => response.destroy();
  const { client, requests } = await scripted(
    fail(429, { "retry-after": "0.01" }),
    list("1", []),
    drop,
    list("1", []),
    drop,
  );
  expect(await client.list(configMaps)).toEqual([]);
  expect(await client.list(configMaps)).toEqual([]);
  await expect(client.create(configMaps, item("a", ""))).rejects.toThrow("cannot reach the API server");
  expect(requests).toHaveLength(5);
});
