import { randomUUID } from "node:crypto";
import { onTestFinished, vi } from "vitest";
import { metrics as descriptors } from "../../../../generated/components/agc.ts";
import { Classic, DataKeys } from "../../../../generated/constants.ts";
import { startClassic } from "../../../../runtime/agc/classic/index.ts";
import { createGitHub } from "../../../../runtime/github/client.ts";
import { ApiError } from "../../../../runtime/kube/errors.ts";
import { createLogger } from "../../../../runtime/process/logger.ts";
import { createMetrics } from "../../../../runtime/process/metrics.ts";
import { seededRandom } from "../../../fakes/github/clock.ts";
import { createFakeGitHub, type FakeOptions, memoryTransport } from "../../../fakes/github/index.ts";

// Hours pass in a moment here, which no API server allows. The fault run and the cutover use a real one.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const LABELS = ["self-hosted", "linux"];

function secretStore() {
  const stored = new Map();
  let version = 0;
  const fail = (code: number) => Promise.reject(new ApiError({ code }));
  function put(secret, uid: string, creationTimestamp: string) {
    const metadata = { ...secret.metadata, uid, creationTimestamp, resourceVersion: String(++version) };
    stored.set(metadata.name, { ...secret, metadata });
    return stored.get(metadata.name);
  }
  const calls = {
    list: () => [...stored.values()],
    get: (_, { name }) => stored.get(name),
    create: (_, secret) =>
      stored.has(secret.metadata.name) ? fail(409) : put(secret, randomUUID(), new Date().toISOString()),
    replace(_, secret) {
      const old = stored.get(secret.metadata.name)?.metadata;
      if (!old) return fail(404);
      const stale = (secret.metadata.resourceVersion ?? old.resourceVersion) !== old.resourceVersion;
      return stale ? fail(409) : put(secret, old.uid, old.creationTimestamp);
    },
    delete: (_, { name }) => stored.delete(name),
  };
  return { stored, calls };
}

/** One namespace and one GitHub, in virtual time. */
export function createRig(options: FakeOptions = {}) {
  vi.useFakeTimers();
  const jitter = vi.spyOn(Math, "random").mockImplementation(seededRandom(options.seed ?? 1));
  onTestFinished(() => {
    jitter.mockRestore();
    vi.useRealTimers();
  });
  const fake = createFakeGitHub(options);
  const { stored, calls } = secretStore();
  const lines: string[] = [];
  const rig = {
    fake,
    secrets: stored,
    lines,
    /** Called before each call to the cluster. It throws to fail it. */
    onCall(_verb: string, _name: string) {},
    run: (ms: number) => vi.advanceTimersByTimeAsync(ms),
    online: () => fake.runners().filter(({ online }) => online),
    fleet: (settings = {}, gateway?: string) => createFleet(settings, gateway),
  };

  function createFleet(settings: object, gateway: string | undefined) {
    const pods = new Map();
    let life = { alive: true, listeners: [], beforeReap: undefined, reserved: 0 };
    const change = (name: string, changes?: object) => {
      const before = pods.get(name);
      if (!before) return;
      if (changes) pods.set(name, { ...before, ...changes });
      else pods.delete(name);
      for (const listener of life.listeners) listener(pods.get(name), before);
    };
    const active = () => [...pods.values()].filter(({ phase }) => phase !== "ended").length;
    const fleet = {
      spec: {
        kind: gateway ? "RunnerSet" : "RunnerGroup",
        name: "linux",
        owner: {},
        runnerLabels: LABELS,
        runnerGroup: 1,
        maxListeners: 3,
        minRunners: 0,
        ceiling: Infinity,
        pendingPodDeadlineMs: 10 * MINUTE,
        ...settings,
      },
      mode: "serve",
      pods,
      peak: 0,
      warnings: [] as string[],
      lost: [] as object[],
      removed: [] as string[],
      /** How long a pod takes to start. */
      startMs: SECOND,
      /** Awaited before each pod is made. */
      async onLaunch(_order) {},
      /** A pod whose creation seemed to have failed. */
      appear: (order) => change(launch(order).name, {}),
      metrics: createMetrics("agc", descriptors),
      acquirer: undefined,
      start,
      /** SIGKILL: nothing more that it does has any effect. */
      kill() {
        life.alive = false;
        life.listeners = [];
        void fleet.acquirer.stop();
      },
      set(changes: object, mode = "serve") {
        Object.assign(fleet.spec, changes);
        fleet.mode = mode;
        fleet.acquirer.update();
      },
      /** A pod that disappears with no word to GitHub. */
      vanish(name: string) {
        fake.signalWorker(name, "kill");
        change(name);
      },
      async reapPending(name: string) {
        await life.beforeReap(pods.get(name), "pending_deadline");
        change(name);
      },
      count: async (metric: string, labels = {}) =>
        (await fleet.metrics[metric].get()).values
          .filter((each) => Object.entries(labels).every(([key, value]) => each.labels[key] === value))
          .reduce((sum, { value }) => sum + value, 0),
    };

    function launch({ name, secret, job }) {
      if (pods.has(name)) return pods.get(name);
      const payload = secret.data[DataKeys.payload];
      pods.set(name, { name, job, payload, metadata: { name }, phase: "starting", gated: true });
      fleet.peak = Math.max(fleet.peak, active());
      return pods.get(name);
    }

    function openGate(_, path: string) {
      const name = path.split("/").at(-1);
      change(name, { gated: false });
      setTimeout(async () => {
        if (pods.get(name)?.phase !== "starting") return;
        change(name, { phase: "running", startedAt: Date.now() });
        change(name, { phase: "ended", exitCode: await fake.runWorker(name, pods.get(name).payload) });
      }, fleet.startMs);
    }

    function start() {
      const own = { alive: true, listeners: [], beforeReap: undefined, reserved: 0 };
      life = own;
      const whileAlive =
        (call, verb = "") =>
        async (...args) => {
          if (own.alive && verb) rig.onCall(verb, args[1].name ?? args[1].metadata?.name ?? "");
          if (!own.alive) throw new Error("killed");
          return call(...args);
        };
      const patch = (_, { name }, { metadata }) =>
        metadata.annotations[Classic.cancelAnnotation] && fake.signalWorker(name, "cancel");
      const verbs = Object.entries({ ...calls, patch, request: openGate });
      const client = Object.fromEntries(verbs.map(([verb, call]) => [verb, whileAlive(call, verb)]));
      const transport = { send: whileAlive((request) => memoryTransport(fake).send(request)), close() {} };
      const github = createGitHub({ url: fake.url, credentials: fake.tokenCredentials(), transport, userAgent: "t" });
      const room = () => Math.max(0, fleet.spec.ceiling - active() - own.reserved);
      const workers = {
        room,
        current: () => [...pods.values()],
        get: (name) => pods.get(name),
        onChange: (listener) => own.listeners.push(listener),
        reap: (before) => Object.assign(own, { beforeReap: before }),
        lost: whileAlive((job, how) => fleet.lost.push({ ...job, ...how })),
        remove: whileAlive(({ name }, reason) => {
          fleet.removed.push(reason);
          fake.signalWorker(name, "stop");
          change(name);
        }),
        reserve() {
          if (room() === 0) return undefined;
          let held = ++own.reserved > 0;
          const release = () => {
            own.reserved -= Number(held);
            held = false;
          };
          const create = (order) => fleet.onLaunch(order).then(() => whileAlive(launch)(order));
          return { release, launch: (order) => create(order).finally(release) };
        },
      };
      const log = createLogger({ component: "agc", level: "debug" }, { write: (line) => void lines.push(line) });
      const config = {
        namespace: "team",
        gateway,
        runnerVersion: "2.335.1",
        maxBackoff: 30_000,
        githubTimeout: 30_000,
      };
      fleet.acquirer = startClassic({
        agc: { config, client, github, metrics: fleet.metrics, log },
        log,
        workers,
        fleet: fleet.spec,
        get mode() {
          return fleet.mode;
        },
        warn: (reason, message) => own.alive && fleet.warnings.push(`${reason}: ${message}`),
        changed() {},
      });
      return fleet;
    }
    return fleet;
  }
  return rig;
}

/** A rig with one fleet that has had time to start. */
export async function started(settings = {}, options: FakeOptions = {}) {
  const rig = createRig(options);
  const fleet = rig.fleet(settings).start();
  await rig.run(15 * SECOND);
  return { rig, fleet, fake: rig.fake, run: rig.run };
}

/** Drains the fleets, and gives what is wrong or left over. */
export async function afterDrain(rig: ReturnType<typeof createRig>, ...fleets) {
  for (const fleet of fleets) fleet.set({}, "drain");
  await rig.run(3 * MINUTE);
  const open = rig.fake.deliveries().filter(({ outcome }) => ["open", "lapsed"].includes(outcome));
  const undrained = fleets.filter((fleet) => !fleet.acquirer.report().drained).length;
  const leaked = rig.fake.secrets().filter((token) => rig.lines.some((line) => line.includes(token)));
  const found = { ...rig.fake.findings(), open, secrets: [...rig.secrets.keys()], undrained, leaked };
  return Object.fromEntries(Object.entries(found).filter(([, value]) => (value.length ?? value) > 0));
}
