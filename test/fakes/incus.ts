import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const FINGERPRINT = "1".repeat(64);
const STATUS = "/run/incus-gh-runner/status.json";

export interface Vm {
  name: string;
  status: string;
  config: Record<string, string>;
  devices: object;
  /** `down` answers file calls with 500, and `hung` never answers them. */
  agent: "up" | "down" | "hung";
  files: Map<string, string>;
  modes: Map<string, string>;
  console: string;
}

interface Reply {
  status?: number;
  headers?: object;
  body: unknown;
}

const sync = (metadata: unknown, headers?: object): Reply => ({ headers, body: { type: "sync", metadata } });
const failure = (status: number, error: string): Reply => ({
  status,
  body: { type: "error", error, error_code: status },
});

/**
 * What a real daemon cannot show here: VMs with their agents, and the answers of Incus 7. As the real one does, it
 * ignores If-Match on a stop and a delete.
 */
export async function startFakeIncus(socket: string) {
  const operations = new Map<string, string | undefined>();
  const fake = {
    socket,
    vms: new Map<string, Vm>(),
    /** Everything but instances, by path under /1.0. */
    resources: new Map<string, object>([
      ["/projects/runners", {}],
      ["/images/aliases/tiny", { target: FINGERPRINT }],
      [`/images/${FINGERPRINT}`, { fingerprint: FINGERPRINT, type: "virtual-machine", profiles: null }],
      [
        "/profiles/default",
        { config: { "limits.cpu": "2" }, devices: { root: { type: "disk", path: "/", pool: "p" } } },
      ],
    ]),
    calls: [] as string[],
    /** Sees each call, such as "PUT /instances/x/state", before it is served. An Error becomes its answer. */
    before: (_call: string): unknown => undefined,
    onStart: (_vm: Vm) => {},
    /** The guest has read its payload. */
    onPayload: (_vm: Vm, _jitConfig: string) => {},
    report: (vm: Vm, state: string) => void vm.files.set(STATUS, JSON.stringify({ version: 1, state, later: "field" })),
    add(name: string, config: object, more: Partial<Vm> = {}) {
      const files = { files: new Map(), modes: new Map(), console: `console of ${name}\n` };
      const vm: Vm = {
        name,
        status: "Stopped",
        agent: "up",
        devices: {},
        ...files,
        config: { "volatile.uuid": randomUUID(), ...config },
        ...more,
      };
      fake.vms.set(name, vm);
      return vm;
    },
    stop: () => server.close().closeAllConnections(),
  };

  const show = ({ name, status, config, devices }: Vm) => ({
    name,
    status,
    config,
    devices,
    profiles: [],
    created_at: new Date().toISOString(),
  });
  const etag = (vm: Vm) => `"${createHash("sha256").update(JSON.stringify(vm.config)).digest("hex")}"`;
  function operation(error?: string): Reply {
    const id = randomUUID();
    operations.set(id, error);
    return { status: 202, body: { type: "async", operation: `/1.0/operations/${id}`, metadata: { id } } };
  }

  function file(vm: Vm, method: string, path: string, body: string, mode: string): Reply | Promise<Reply> {
    if (vm.agent === "hung") return new Promise(() => {});
    if (vm.agent === "down" || vm.status !== "Running") return failure(500, "VM agent isn't currently running");
    if (method === "GET")
      return vm.files.has(path)
        ? { headers: { "x-incus-type": "file" }, body: vm.files.get(path) }
        : failure(404, "not found");
    vm.files.set(path, body);
    vm.modes.set(path, mode);
    if (path.endsWith("payload.ready")) {
      const payload = JSON.parse(vm.files.get("/run/incus-gh-runner/payload.json") as string);
      vm.files.clear();
      fake.report(vm, "running");
      fake.onPayload(vm, payload.jit_config);
    }
    return sync({});
  }

  function answer(method: string, path: string, query: URLSearchParams, body: string, headers): Reply | Promise<Reply> {
    const [, kind, name, part = ""] = path.split("/");
    if (kind === "operations")
      return sync({ status_code: operations.get(name) ? 400 : 200, err: operations.get(name) ?? "" });
    if (kind !== "instances")
      return fake.resources.has(path) ? sync(fake.resources.get(path)) : failure(404, "not found");
    if (!name && method === "GET") return sync([...fake.vms.values()].map(show));
    if (!name) {
      const wanted = JSON.parse(body);
      if (wanted.type !== "virtual-machine" || wanted.source.fingerprint !== FINGERPRINT)
        return operation("bad request");
      fake.add(wanted.name, wanted.config, { devices: wanted.devices });
      return operation();
    }
    const vm = fake.vms.get(name);
    if (!vm) return failure(404, "Instance not found");
    if (part === "files") return file(vm, method, query.get("path") as string, body, headers["x-incus-mode"]);
    if (part === "console") return { body: vm.console };
    if (part === "state") {
      const status = JSON.parse(body).action === "start" ? "Running" : "Stopped";
      if (vm.status === status) return operation(`The instance is already ${status}`);
      vm.status = status;
      if (status === "Running") fake.onStart(vm);
      return operation();
    }
    if (method === "GET") return sync(show(vm), { etag: etag(vm) });
    if (method === "DELETE" && vm.status === "Running") return failure(400, "Instance is running");
    if (method === "PATCH" && headers["if-match"] !== etag(vm)) return failure(412, "ETag doesn't match");
    if (method === "PATCH") {
      Object.assign(vm.config, JSON.parse(body).config);
      return sync({});
    }
    fake.vms.delete(name);
    return operation();
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url as string, "http://incus");
    const path = pathname.replace("/1.0", "");
    const call = `${request.method} ${path}`;
    const sent = await text(request).catch(() => undefined);
    if (sent === undefined) return;
    fake.calls.push(call);
    const refusal = await fake.before(call);
    const {
      status = 200,
      headers = {},
      body,
    } = refusal instanceof Error
      ? failure(500, refusal.message)
      : await answer(request.method as string, path, searchParams, sent, request.headers);
    response.writeHead(status, { ...headers }).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(socket), "listening");
  return fake;
}
