import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig, proofSettings, readCredentials, socketPath } from "../../../runtime/incus-runner/config.ts";
import { describeError } from "../../../runtime/process/logger.ts";
import { ROOT, scratch } from "../../support/cli.ts";

const MINIMAL = `github:
  config_url: https://github.com/acme/app
  scale_set: linux
incus: {project: p, image: i, owner: o}
`;

const load = (text = MINIMAL, env = {}, ...flags: string[]) =>
  loadConfig(["--config", join(scratch({ "config.yaml": text }), "config.yaml"), ...flags], env);

function refusal(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return describeError(error);
  }
  return "accepted";
}

test("a flag wins over a variable, a variable over the file, and the file over the default", () => {
  const env = {
    INCUS_GH_RUNNER_CAPACITY_MAX_RUNNERS: "7",
    INCUS_GH_RUNNER_CAPACITY_MIN_RUNNERS: "2",
    INCUS_GH_RUNNER_GITHUB_APP_INSTALLATION_ID: "9",
  };
  expect(
    load(`${MINIMAL}capacity: {min_runners: 1, max_runners: 1}\nretry: {initial: 1.5s}`, env, "--max-runners=8"),
  ).toMatchObject({
    capacity: { min_runners: 2, max_runners: 8 },
    retry: { initial: "1.5s", maximum: "30s" },
    github: { app: { installation_id: 9 }, runner_group: "default" },
    incus: { instance_type: "virtual-machine", profiles: [] },
  });
});

test("an empty file will do when variables say the rest", () => {
  const env = {
    GITHUB_CONFIG_URL: "https://ghes.test:8443/acme/",
    GITHUB_SCALE_SET: "a b",
    GITHUB_RUNNER_GROUP: "ci",
    INCUS_PROJECT: "p",
    INCUS_IMAGE: "i",
    INCUS_OWNER: "o",
  };
  const prefixed = Object.fromEntries(Object.entries(env).map(([key, value]) => [`INCUS_GH_RUNNER_${key}`, value]));
  expect(load("# nothing\n", prefixed).github.scale_set).toBe("a b");
});

test("a file as people save it reads the same, and the example is valid", () => {
  expect(load(`\uFEFF---\n# note\n${MINIMAL}---\n`.replaceAll("\n", "\r\n"))).toEqual(load());
  expect(load(readFileSync(join(ROOT, "deploy/systemd/config.example.yaml"), "utf8")).capacity.max_runners).toBe(4);
});

test.each([
  ["capacity: {max_runner: hunter2}", "capacity.max_runner is not a known field"],
  ['capacity: {max_runners: "2"}', "capacity.max_runners must be an integer"],
  ["capacity:", "capacity must be an object"],
  ["capacity: {min_runners: 2}", "capacity.max_runners must be at least capacity.min_runners"],
  ["reconcile_interval: 5", "reconcile_interval must be a string"],
  ["reconcile_interval: hunter2", "reconcile_interval must be a duration such as 30s"],
  ["timeouts: {shutdown: 0s}", "timeouts.shutdown must be longer than 0s"],
  ["retry: {initial: 1m}", "retry.maximum must be at least retry.initial"],
  ["metrics: {listen: hunter2}", "metrics.listen must be an address"],
  ["github: hunter2", "config.yaml:5:1: duplicated mapping key"],
  ["retry: {initial: &a 1s, maximum: *a}", "aliases are not allowed"],
  ["retry: {<<: {initial: 1s}}", "retry.<< is not a known field"],
  ["__proto__: {log_level: debug}", "__proto__ is not a known field"],
  ["---\nlog_level: info", "more than one YAML document"],
])("%j is refused by its field, never by its value", (extra, message) => {
  const said = refusal(() => load(MINIMAL + extra));
  expect(said).toContain(message);
  expect(said).not.toContain("hunter2");
});

test.each([
  "http://github.com/acme/app",
  "https://github.com/enterprises/acme",
  "https://me:hunter2@github.com/acme/app",
  "https://github.com/acme/app?",
  "https://github.com/acme/app#",
  "https://github.com/acme/%61pp",
  "https://github.com/acme/..",
  "https://github.com//app",
  "https://github.com/a/b/c",
  " https://github.com/acme/app",
  "https://github.com./acme/app",
  "https://GitHub.com:443/acme/app",
  "https://corp.ghe.com:8443/acme/app",
  "https://ghes.test:0/acme/app",
  "https://ghes.test:65536/acme/app",
])("the URL %j is refused", (url) => {
  expect(refusal(() => load(MINIMAL, { INCUS_GH_RUNNER_GITHUB_CONFIG_URL: url }))).toMatch(
    /github\.config_url (?!.*hunter2)/,
  );
});

test.each([
  [{ GITHUB_RUNNER_GROUP: "ci" }, "must be default for a repository"],
  [{ GITHUB_CONFIG_URL: "https://github.com/acme", GITHUB_RUNNER_GROUP: "Default" }, "other than default"],
  [{ GITHUB_SCALE_SET: "a&b" }, "github.scale_set must be a name"],
  [{ GITHUB_MESSAGE_POLL_TIMEOUT: "4s" }, "must be 0s, or from 5s"],
  [{}, "exactly one GitHub credential"],
  [{ GITHUB_TOKEN: "t", GITHUB_TOKEN_FILE: "/f" }, "exactly one GitHub credential"],
  [{ GITHUB_APP_CLIENT_ID: "c" }, "needs all of client_id"],
  [
    { GITHUB_TOKEN_FILE: "hunter2" },
    "cannot read github.token_file: ENOENT: no such file or directory, open 'the file'",
  ],
  [{ GITHUB_TOKEN: "t", JOB_PROOF_HOST_ID: "h" }, "both host_id and signing_key_file"],
])("%j is refused", (env, message) => {
  const prefixed = Object.fromEntries(Object.entries(env).map(([key, value]) => [`INCUS_GH_RUNNER_${key}`, value]));
  expect(
    refusal(() => {
      const config = load(MINIMAL, prefixed);
      readCredentials(config);
      proofSettings(config);
    }),
  ).toContain(message);
});

test("a named file must exist, and the socket follows Incus's own variables", () => {
  expect(refusal(() => loadConfig(["--config", join(scratch(), "none.yaml")], {}))).toContain(
    "cannot read the configuration: ENOENT",
  );
  expect(socketPath(load(), { INCUS_DIR: "/d" })).toBe("/d/unix.socket");
  expect(socketPath(load(), { INCUS_DIR: "/d", INCUS_SOCKET: "/s" })).toBe("/s");
});
