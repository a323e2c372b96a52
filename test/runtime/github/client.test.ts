import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseGitHubUrl } from "../../../runtime/github/address.ts";
import { createGitHub, type GitHubOptions } from "../../../runtime/github/client.ts";
import { readBatch } from "../../../runtime/github/messages.ts";
import { createFakeGitHub, type FakeOptions, memoryTransport } from "../../fakes/github/index.ts";
import { eventually } from "../../testbed/process.ts";

function setUp(options: FakeOptions = {}, client: Partial<GitHubOptions> & { path?: string } = {}) {
  const fake = createFakeGitHub(options);
  onTestFinished(() => {
    fake.world.clock.stop();
    expect(fake.findings().violations).toEqual([]);
  });
  const github = createGitHub({
    url: fake.origin + (client.path ?? "/acme"),
    credentials: fake.appCredentials(),
    transport: memoryTransport(fake),
    userAgent: "test",
    policy: { initialMs: 1, maxMs: 20 },
    ...client,
  });
  return { fake, ...github, ensure: () => github.scaleSets.ensure({ name: "linux" }) };
}

/** Moves our clock and the fake's together. */
function travel(ms: number) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + ms);
}

describe("addresses", () => {
  test.each([
    ["https://github.com/acme/", "https://api.github.com", "/orgs/acme"],
    ["https://WWW.github.com/acme/app", "https://api.github.com", "/repos/acme/app"],
    ["https://corp.ghe.com/Enterprises/corp", "https://api.corp.ghe.com", "/enterprises/corp"],
    ["https://github.com.corp.test:8443/acme", "https://github.com.corp.test:8443/api/v3", "/orgs/acme"],
  ])("%s has its API at %s", (url, api, scope) => {
    expect(parseGitHubUrl(url)).toMatchObject({ api, scope });
  });

  test.each([
    "github.com/acme",
    "https://github.com",
    "https://github.com/a/b/c",
    "https://me:hunter2@github.com/acme",
  ])("%s is refused, and no password is repeated", (url) =>
    expect(() => parseGitHubUrl(url)).toThrow(/^the GitHub URL(?!.*hunter2)/),
  );

  test.each([
    ["https://github.com", "/acme"],
    ["https://corp.ghe.com", "/acme/app"],
    ["https://ghes.test", "/acme"],
  ])("a job reaches a scale set on %s%s", async (origin, path) => {
    const { fake, scaleSets, ensure } = setUp({ origin, queueUrlHasQuery: true }, { path });
    const session = await scaleSets.openSession((await ensure()).id, "test");
    const job = fake.queueJob({ labels: "linux" });
    const batch = await session.poll({ after: 0, capacity: 1 });
    expect(batch?.jobs).toMatchObject([{ type: "JobAssigned", jobId: job.id, runId: job.runId, startedAt: undefined }]);
    await session.acknowledge(batch?.id as number);
    expect(fake.findings().undeletedMessages).toEqual([]);
  });
});

describe("signing in", () => {
  test("many callers share one sign-in, and one renewal after an early 401", async () => {
    const { fake, scaleSets } = setUp();
    const many = () => Promise.all(Array.from({ length: 50 }, () => scaleSets.find({ name: "linux" })));
    await many();
    fake.expireTokens("admin");
    fake.expireTokens("installation");
    await many();
    expect(fake.requestCounts()).toMatchObject({ "installation-token": 2, "admin-token": 2 });
  });

  test("tokens are renewed before they end, so no call meets a 401", async () => {
    const { fake, ensure } = setUp();
    await ensure();
    for (const [minutes, route] of [
      [14.5, "admin-token"],
      [42, "installation-token"],
    ] as const) {
      travel(minutes * 60_000);
      await ensure();
      await eventually(() => fake.requestCounts()[route] === 2);
      // The answer must be in before time jumps again.
      await new Promise(setImmediate);
    }
    expect(fake.requests().filter(({ status }) => status === 401)).toEqual([]);
  });

  test.each([-3_600_000, 3_600_000])(
    "a clock that is %i ms off costs one retry, not a token for each call",
    async (skewMs) => {
      const { fake, ensure } = setUp({ skewMs });
      for (let i = 0; i < 3; i++) await ensure();
      expect(fake.requestCounts()).toMatchObject({ "installation-token": 2, "admin-token": 1 });
    },
  );

  test("a key saved with a BOM and CRLF, and a client id for the App's id, both work", async () => {
    const app = createFakeGitHub().appCredentials();
    const privateKey = `\uFEFF${app.privateKey.replaceAll("\n", "\r\n")}`;
    await setUp({}, { credentials: { ...app, appId: app.clientId, privateKey } }).ensure();
  });

  test("a key or token that cannot be right is refused at once, unquoted", () => {
    const app = createFakeGitHub().appCredentials();
    expect(() => setUp({}, { credentials: { ...app, privateKey: "hunter2" } })).toThrow(
      /^the GitHub App's private key is not[^2]*$/,
    );
    expect(() => setUp({}, { credentials: { type: "token", token: "a\nb" } })).toThrow("the GitHub token");
  });

  test("a missing permission is named, and GitHub is not asked again at once", async () => {
    const { fake, ensure } = setUp({ scopes: [] }, { policy: { initialMs: 60_000, maxMs: 60_000 } });
    for (let i = 0; i < 3; i++) {
      await expect(ensure()).rejects.toMatchObject({
        kind: "unauthorized",
        message: expect.stringContaining("Self-hosted runners"),
      });
    }
    expect(fake.requestCounts()["registration-token"]).toBe(1);
  });

  test("a registration token that the service does not know yet is tried again", async () => {
    const { fake, ensure } = setUp();
    fake.inject({ route: "admin-token", fault: "forbidden", times: 2 });
    expect((await ensure()).name).toBe("linux");
  });
});

describe("failures", () => {
  test.each([
    "server-error",
    "too-many-requests-bare",
    "html",
    "empty",
    "truncated",
    "reset",
    "lost-response",
  ] as const)("%s on any call still leaves one set and one registration", async (fault) => {
    const { fake, scaleSets, ensure } = setUp();
    for (const route of ["installation-token", "admin-token", "find-set", "create-set", "mint", "remove-runner"]) {
      fake.inject({ route, fault });
    }
    const { runner } = await scaleSets.registerRunner((await ensure()).id, "one");
    expect(fake.scaleSets()).toHaveLength(1);
    expect(fake.runners()).toMatchObject([{ id: runner.id }]);
    expect(await scaleSets.removeRunner(runner.id)).toBe("removed");
    expect(fake.runners()).toEqual([]);
  });

  test.each([
    ["too-many-requests", 120],
    ["primary-limit", 120],
    ["secondary-limit", 60],
  ] as const)("after %s nothing is sent until the limit ends", async (fault, seconds) => {
    const { fake, runs } = setUp();
    const run = { owner: "acme", repository: "app", runId: fake.queueJob({ labels: "x" }).runId };
    fake.inject({ route: "get-run", fault, seconds });
    travel(0);
    await expect(runs.get(run)).rejects.toMatchObject({ kind: "rate-limited" });
    travel(seconds * 1000 - 2000);
    await expect(runs.get(run)).rejects.toMatchObject({ kind: "rate-limited" });
    expect(fake.requestCounts()["get-run"]).toBe(1);
    travel(4000);
    expect((await runs.get(run)).status).toBe("queued");
  });

  test("a name that another set holds is not taken from it", async () => {
    const { fake, scaleSets, ensure } = setUp();
    await scaleSets.registerRunner((await scaleSets.ensure({ name: "other" })).id, "one");
    await expect(scaleSets.registerRunner((await ensure()).id, "one")).rejects.toMatchObject({ kind: "conflict" });
    expect(fake.runners()).toMatchObject([{ scaleSet: "other" }]);
  });

  test("a bare 404 does not pass for a removed runner", async () => {
    const { fake, scaleSets, ensure } = setUp();
    const { runner } = await scaleSets.registerRunner((await ensure()).id, "one");
    fake.router.add([
      { name: "gateway", base: "service", method: "DELETE", path: "/.*", handle: () => ({ status: 404 }) },
    ]);
    await expect(scaleSets.removeRunner(runner.id)).rejects.toThrow("HTTP 404");
  });

  test("a batch with an unreadable body still gives its statistics", () => {
    const text =
      '{"MessageId":"7","messageType":"RunnerScaleSetJobMessages","body":"[{","statistics":{"totalAssignedJobs":3}}';
    expect(readBatch(text, "poll")).toMatchObject({ id: 7, jobs: [], statistics: { assignedJobs: 3 } });
  });
});

describe("scale sets", () => {
  test("a set is made in its runner group, and can be moved and deleted", async () => {
    const { fake, scaleSets } = setUp({ groups: [{ name: "GPU & more" }] });
    await expect(scaleSets.ensure({ name: "a", group: "typo" })).rejects.toThrow('runner group "typo" does not exist');
    const { id } = await scaleSets.ensure({ name: "a", group: "GPU & more" });
    expect(fake.scaleSets()).toMatchObject([{ group: "GPU & more", labels: ["a"] }]);
    expect(await scaleSets.move(id, "default")).toMatchObject({ id, groupId: 1, disableUpdate: true });
    await scaleSets.delete(id);
    await scaleSets.delete(id);
    expect(fake.scaleSets()).toEqual([]);
  });

  test("a session outlives its queue token, blocks a second one, and is replayed to the next", async () => {
    const { fake, scaleSets, ensure } = setUp();
    const { id } = await ensure();
    const session = await scaleSets.openSession(id, "one");
    await expect(scaleSets.openSession(id, "two")).rejects.toMatchObject({ kind: "conflict" });
    fake.queueJob({ labels: "linux" });
    fake.expireTokens("queue");
    const batch = await session.poll({ after: 0, capacity: 1 });
    expect(await session.poll({ after: batch?.id as number, capacity: 1, timeoutMs: 10 })).toBeUndefined();
    await scaleSets.closeSession(session);
    await expect(session.poll({ after: 0, capacity: 1 })).rejects.toMatchObject({ kind: "not-found" });
    expect((await (await scaleSets.openSession(id, "two")).poll({ after: 0, capacity: 1 }))?.jobs).toEqual(batch?.jobs);
  });

  test("callers share one listing of all the pages of runners", async () => {
    const { fake, runners } = setUp();
    for (let i = 0; i < 250; i++) fake.world.addRunner("acme", `runner-${i}`);
    const listings = await Promise.all([runners.list(1000), runners.list(1000)]);
    expect(listings.map((listing) => listing.runners.size)).toEqual([250, 250]);
    await runners.list(0);
    expect(fake.requestCounts()["list-runners"]).toBe(3);
  });
});

test("a re-run tells GitHub's refusals apart, and is never sent twice", async () => {
  const { fake, runs } = setUp();
  const first = fake.queueJob({ labels: "x", name: "first" });
  const second = fake.queueJob({ labels: "x", runId: first.runId });
  const run = { owner: "acme", repository: "app", runId: first.runId };
  fake.finishJob(first.id, "failed");
  expect(await runs.rerunFailedJobs(run)).toEqual({ outcome: "still-running" });
  fake.finishJob(second.id);
  expect(await runs.jobs(run)).toMatchObject([{ name: "first", conclusion: "failure" }, { conclusion: "success" }]);

  fake.inject({ route: "rerun", fault: "lost-response" });
  await expect(runs.rerunFailedJobs(run)).rejects.toMatchObject({ kind: "unavailable" });
  expect(await runs.get(run)).toEqual({ status: "queued", conclusion: "", attempt: 2 });
  fake.finishJob(fake.jobs()[2].id);
  expect(await runs.rerunFailedJobs(run)).toMatchObject({
    outcome: "refused",
    reason: expect.stringContaining("cannot be retried"),
  });
  await runs.forceCancel(run);
  expect(fake.reruns()).toHaveLength(1);
});
