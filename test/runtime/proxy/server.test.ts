import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { metrics as descriptors } from "../../../generated/components/proxy.ts";
import { createLogger } from "../../../runtime/process/logger.ts";
import { createMetrics } from "../../../runtime/process/metrics.ts";
import { listen } from "../../../runtime/process/servers.ts";
import { Allowlist } from "../../../runtime/proxy/allowlist.ts";
import { ProxyServer } from "../../../runtime/proxy/server.ts";
import { selfSigned } from "../../support/certificates.ts";
import {
  connectRequest,
  connectToProxy,
  echo,
  openTunnel,
  readStatus,
  readToEnd,
  requestTunnel,
  startBlackHole,
  startDestination,
} from "../../support/tunnels.ts";
import { eventually } from "../../testbed/process.ts";

const pair = await selfSigned("127.0.0.1");
const LONG = 600_000;

describe.each(["TLS", "plain"])("over %s", (kind) => {
  async function start(handle?, options = {}) {
    const log = createLogger({ component: "proxy", level: "silent" });
    const metrics = createMetrics("proxy", descriptors);
    const { server } = new ProxyServer({
      log,
      metrics,
      allowlist: { current: new Allowlist({ cidrs: ["127.0.0.0/30"] }) },
      tls: kind === "TLS" ? { current: pair, onChange() {} } : undefined,
      lookup: () => Promise.reject(new Error("no such host")),
      maxConnections: 100,
      headerMs: LONG,
      dialMs: LONG,
      idleMs: LONG,
      lifetimeMs: LONG,
      ...options,
    });
    const proxy = {
      port: await listen(server, { host: "127.0.0.1", port: 0 }, log),
      ca: kind === "TLS" ? pair.cert : undefined,
    };
    const destination = await startDestination(handle);
    onTestFinished(() => {
      server.close();
      destination.close();
    });
    const count = async (name) => (await metrics[name].get()).values.at(-1).value;
    const clients = () => new Promise((resolve) => server.getConnections((_, open) => resolve(open)));
    return {
      proxy,
      destination,
      count,
      open: () => openTunnel(proxy, destination.authority),
      emptied: () => eventually(async () => (await clients()) === 0 && (await count("connectionsActive")) === 0),
    };
  }

  it("forwards what follows the header, and the answer to a client that has finished sending", async () => {
    const { proxy, destination, count, emptied } = await start();
    const socket = connectToProxy(proxy).end(`${connectRequest(destination.authority)}early`);
    expect(await readStatus(socket)).toBe(200);
    expect(String(await readToEnd(socket))).toBe("early");
    await emptied();
    expect([await count("connections"), await count("tunnelDuration")]).toEqual([1, 1]);
  });

  it("delivers a whole upload to a slow destination that has finished sending", async () => {
    const data = randomBytes(8_000_000);
    let received: Promise<Buffer>;
    const { open, emptied } = await start((socket) => {
      socket.end("bye");
      received = sleep(100).then(() => readToEnd(socket));
    });
    const socket = await open();
    expect(String(await readToEnd(socket))).toBe("bye");
    socket.end(data);
    expect((await received).equals(data)).toBe(true);
    await emptied();
  });

  it("stops reading for a client that stops reading", async () => {
    const block = Buffer.alloc(1 << 20);
    let sent = 0;
    const { open } = await start(function send(socket) {
      if (++sent < 500) socket.write(block, (error) => error || send(socket));
    });
    const socket = await open();
    await eventually(async () => sent === (await sleep(200).then(() => sent)));
    const stalledAt = sent;
    expect(stalledAt).toBeLessThan(100);
    socket.resume();
    await eventually(() => sent > stalledAt);
    socket.destroy();
  });

  it("closes the other side when either fails, and leaves other tunnels alone", async () => {
    const { open, destination, emptied } = await start();
    const [bystander, first, second] = [await open(), await open(), await open()];
    await eventually(() => destination.sockets.size === 3);
    [...destination.sockets][1].resetAndDestroy();
    await eventually(() => first.resume().readableEnded || first.destroyed);
    second.write(Buffer.alloc(4_000_000));
    await once(second, "readable");
    second.destroy();
    await eventually(() => destination.sockets.size === 1);
    expect(await echo(bystander)).toBe("ping");
    bystander.end();
    await emptied();
  });

  it("says why it refuses, and counts denials apart from failures", async () => {
    const { proxy, destination, count, emptied } = await start();
    const denied = await requestTunnel(proxy, "other.test:443");
    expect([denied.status, String(await readToEnd(denied.socket.end()))]).toEqual([
      403,
      "other.test is not on the allowlist\n",
    ]);
    destination.close();
    const failed = await requestTunnel(proxy, destination.authority);
    expect(failed.status).toBe(502);
    failed.socket.destroy();
    expect(await readStatus(connectToProxy(proxy).end("GET / HTTP/1.1\r\n\r\n"))).toBe(405);
    expect(await readStatus(connectToProxy(proxy).end("x".repeat(1_000_000)))).toBe(431);
    expect([await count("connectDenied"), await count("dialErrors"), await count("connections")]).toEqual([1, 1, 0]);
    await emptied();
  });

  it("dials the addresses it checked, in turn, without asking again", async () => {
    const lookup = vi.fn(async () => ["127.0.0.2", "127.0.0.1"]);
    const { proxy, destination } = await start(undefined, { lookup });
    const socket = await openTunnel(proxy, `two.invalid:${destination.port}`);
    expect(await echo(socket)).toBe("ping");
    expect(lookup).toHaveBeenCalledOnce();
    socket.destroy();
  });

  it("gives up on a destination or a lookup that never answers", async () => {
    const hole = await startBlackHole("127.0.0.1");
    onTestFinished(hole.close);
    const { proxy, count, emptied } = await start(undefined, { dialMs: 200, lookup: () => new Promise(() => {}) });
    for (const authority of [`127.0.0.1:${hole.port}`, "github.com:443"]) {
      const { socket, status } = await requestTunnel(proxy, authority);
      expect([status, String(await readToEnd(socket.end()))]).toEqual([502, expect.stringContaining("timed out")]);
    }
    expect([await count("dialErrors"), await count("connections")]).toEqual([2, 0]);
    await emptied();
  });

  it("leaves time for the next address when the first never answers", async () => {
    const { proxy, destination } = await start(undefined, {
      dialMs: 8000,
      lookup: async () => ["127.0.0.2", "127.0.0.1"],
    });
    onTestFinished((await startBlackHole("127.0.0.2", destination.port)).close);
    const socket = await openTunnel(proxy, `two.invalid:${destination.port}`);
    expect(await echo(socket)).toBe("ping");
    socket.destroy();
  });

  it("survives mangled requests that end in any way, and tunnels only those for its one destination", async () => {
    // Whatever a request becomes, this allowlist lets nothing but the test's own destination be dialled.
    const allowlist = { current: new Allowlist() };
    const { proxy, destination, emptied } = await start(undefined, { allowlist, lookup: async () => ["127.0.0.1"] });
    const authority = `only.test:${destination.port}`;
    allowlist.current = new Allowlist({ enterpriseHosts: [authority] });
    const bystander = await openTunnel(proxy, authority);
    const piece = fc.oneof(
      fc.nat(255).map(String.fromCharCode),
      fc.constantFrom("", " ", "\r\n", "\n\n", ":", "@", "x".repeat(20_000)),
    );
    const request = fc.record({
      edits: fc.array(fc.tuple(fc.nat(64), fc.nat(3), piece), { maxLength: 3 }),
      splitAt: fc.nat(64),
      ending: fc.constantFrom("finish", "finish", "vanish"),
    });
    const statuses = new Set();
    for (const { edits, splitAt, ending } of await fc.sample(fc.noBias(request), { seed: 7, numRuns: 300 })) {
      const text = edits.reduce(
        (t, [at, cut, put]) => t.slice(0, at) + put + t.slice(at + cut),
        connectRequest(authority),
      );
      const socket = connectToProxy(proxy);
      await new Promise((sent) => socket.write(text.slice(0, splitAt), "latin1", sent));
      if (ending === "vanish") {
        socket.write(text.slice(splitAt), "latin1", () => socket.destroy());
        continue;
      }
      const status = await readStatus(socket.end(text.slice(splitAt), "latin1"));
      socket.destroy();
      statuses.add(status);
      if (status === 200) expect(text).toMatch(new RegExp(`^\\s*CONNECT only\\.test\\.?:${destination.port} `, "i"));
      if (edits.length === 0) expect(status).toBe(200);
    }
    expect([...statuses]).toEqual(expect.arrayContaining([0, 200, 400, 403, 405, 431]));
    expect(await echo(bystander)).toBe("ping");
    bystander.end();
    await emptied();
    await eventually(() => destination.sockets.size === 0);
  });

  it("drops clients that never finish a handshake or a header, however they trickle", async () => {
    const { proxy, emptied } = await start(undefined, { headerMs: 200 });
    const [silent, slow] = [connectToProxy({ port: proxy.port }), connectToProxy(proxy)];
    const trickle = setInterval(() => slow.write("C"), 20);
    onTestFinished(() => clearInterval(trickle));
    for (const status of await Promise.all([silent, slow].map(readStatus))) expect([0, 408]).toContain(status);
    await emptied();
  });

  it("ends a tunnel that carries nothing", async () => {
    const { open, emptied } = await start(undefined, { idleMs: 100 });
    expect(await readToEnd(await open())).toHaveLength(0);
    await emptied();
  });

  it("ends a busy tunnel at its lifetime", async () => {
    const { open, emptied } = await start(undefined, { lifetimeMs: 100 });
    const socket = await open();
    socket.pipe(socket).write("around");
    await emptied();
  });

  it("turns clients away while it is full", async () => {
    const { proxy, destination, open, count, emptied } = await start(undefined, { maxConnections: 1 });
    const first = await open();
    expect((await requestTunnel(proxy, destination.authority)).status).toBe(0);
    expect(await count("connectionsDropped")).toBe(1);
    first.end();
    await emptied();
    (await open()).destroy();
  });
});
