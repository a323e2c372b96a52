import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadAll, YAMLException } from "js-yaml";
import { settings } from "../../generated/components/incus-runner.ts";
import { IncusRunner } from "../../generated/constants.ts";
import { type IncusConfig, overrides, validateIncusConfig } from "../../generated/formats/incus-config.ts";
import type { Problem } from "../../generated/formats/support.ts";
import { isHosted } from "../github/address.ts";
import type { Credentials } from "../github/credentials.ts";
import { MAX_TIMER_MS } from "../process/backoff.ts";
import { parseDuration } from "../process/duration.ts";
import { describeError } from "../process/logger.ts";
import { parseBindAddress } from "../process/servers.ts";
import { parseSettings } from "../process/settings.ts";
import { failWith, isRecord, readRegularFile, textOf, valid } from "./documents.ts";

export const CONTROLLER_SETTINGS = { ...settings, ...overrides };

const MAX_FILE_BYTES = 1 << 20;

export type Config = IncusConfig & { token: string };

function readConfigFile(path: string): unknown {
  const text = textOf(readRegularFile("the configuration", path, MAX_FILE_BYTES));
  try {
    const documents = loadAll(text, { maxAliases: 0 }).filter((document) => document != null);
    if (documents.length > 1) throw new Error(`${path} holds more than one YAML document`);
    return documents[0] ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Its full message quotes the lines around the fault.
    const reason = /alias/i.test(error.reason) ? "aliases are not allowed" : error.reason;
    throw new Error(`${path}${error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : ""}: ${reason}`);
  }
}

function override(document: unknown, [key = "", ...rest]: string[], value: unknown): void {
  if (!isRecord(document)) return;
  if (rest.length === 0) document[key] = value;
  else override(Object.hasOwn(document, key) ? document[key] : (document[key] = {}), rest, value);
}

/** Judged as written, because a URL parser would tidy away what is refused here. */
function urlProblem(text: string): string | undefined {
  const [, host, port, path] =
    /^https:\/\/(\[[\da-f:.]+\]|[^\s/:@?#%\\]+)(?::(\d*))?(\/[^\s?#%\\]*)$/i.exec(text) ?? [];
  const segments = path?.replace(/\/$/, "").split("/").slice(1) ?? [];
  if (!host || !URL.canParse(text) || ![1, 2].includes(segments.length) || segments.some((s) => /^\.{0,2}$/.test(s))) {
    return "must be https://HOST/ORG or https://HOST/OWNER/REPO, with no user, query, fragment or escapes";
  }
  if (segments.length === 2 && segments[0]?.toLowerCase() === "enterprises") return "cannot name an enterprise";
  if (host.endsWith(".")) return "must not end its host with a dot";
  if (port === undefined) return undefined;
  if (isHosted(host.toLowerCase())) return "must not give a port for GitHub's own hosts";
  return Number(port) > 0 ? undefined : "must have a port from 1 to 65535";
}

function* ruleProblems({ github, incus, capacity, retry, timeouts, metrics, reconcile_interval }: Config) {
  const problem = (path: string, message: string): Problem => ({ path, message });
  const url = urlProblem(github.config_url);
  if (url) yield problem("github.config_url", url);
  else if (new URL(github.config_url).pathname.replace(/\/$/, "").split("/").length === 3) {
    if (github.runner_group !== "default") yield problem("github.runner_group", "must be default for a repository");
  } else if (github.runner_group.toLowerCase() === "default") {
    yield problem("github.runner_group", "must name a group other than default for an organization");
  }

  const poll = parseDuration(github.message_poll_timeout);
  if (poll !== 0 && (poll < 5000 || poll > MAX_TIMER_MS)) {
    yield problem("github.message_poll_timeout", "must be 0s, or from 5s to 596h");
  }
  const positive = {
    "incus.bootstrap_timeout": incus.bootstrap_timeout,
    reconcile_interval,
    "timeouts.incus_operation": timeouts.incus_operation,
    "timeouts.shutdown": timeouts.shutdown,
    "retry.initial": retry.initial,
  };
  for (const [path, text] of Object.entries(positive)) {
    if (parseDuration(text) <= 0) yield problem(path, "must be longer than 0s");
  }
  if (parseDuration(retry.maximum) < parseDuration(retry.initial)) {
    yield problem("retry.maximum", "must be at least retry.initial");
  }
  if (capacity.max_runners < capacity.min_runners) {
    yield problem("capacity.max_runners", "must be at least capacity.min_runners");
  }
  try {
    parseBindAddress(metrics.listen);
  } catch {
    yield problem("metrics.listen", "must be an address such as 127.0.0.1:9464");
  }
}

/** Flags over variables over the file over defaults. Reads no secret file. */
export function loadConfig(argv: string[], env: NodeJS.ProcessEnv): Config {
  const { config: chosen, token = "", ...given } = parseSettings(CONTROLLER_SETTINGS, argv, env);
  const path = chosen || (existsSync(IncusRunner.configFile) ? IncusRunner.configFile : undefined);
  const document = path ? readConfigFile(path) : {};
  for (const [field, value] of Object.entries(given)) {
    if (value !== undefined) override(document, field.split("."), value);
  }
  const what = path
    ? `invalid configuration (${path})`
    : `invalid configuration (there is no ${IncusRunner.configFile})`;
  const config = { ...valid(what, validateIncusConfig(document)), token: token.trim() };
  const problems = [...ruleProblems(config)];
  return problems.length > 0 ? failWith(what, problems) : config;
}

export function readCredentials({ github: { app, token_file }, token }: Config): Credentials {
  const appFields = [app.client_id.trim(), app.installation_id, app.private_key_file.trim()].filter(Boolean);
  if (appFields.length > 0 && appFields.length < 3) {
    throw new Error("github.app needs all of client_id, installation_id and private_key_file");
  }
  if ([appFields.length, token_file.trim(), token].filter(Boolean).length !== 1) {
    throw new Error(`set exactly one GitHub credential: github.app, github.token_file or ${settings.token.env}`);
  }
  if (token) return { type: "token", token };
  const read = (field: string, path: string) => {
    try {
      return textOf(readRegularFile(field, path.trim(), MAX_FILE_BYTES));
    } catch (error) {
      // People paste the secret itself where its path belongs, so the path stays out of the message.
      throw new Error(describeError(error).replaceAll(path.trim(), "the file"));
    }
  };
  if (appFields.length === 0) return { type: "token", token: read("github.token_file", token_file) };
  const privateKey = read("github.app.private_key_file", app.private_key_file);
  return { type: "app", appId: app.client_id, installationId: app.installation_id, privateKey };
}

/** Checked apart from the rest, because the key's path comes from a systemd drop-in that `status` does not see. */
export function proofSettings({ job_proof }: Config): { hostId: string; keyFile: string } | undefined {
  const [hostId, keyFile] = [job_proof.host_id.trim(), job_proof.signing_key_file.trim()];
  if (!hostId !== !keyFile) throw new Error("job_proof needs both host_id and signing_key_file, or neither");
  return hostId ? { hostId, keyFile } : undefined;
}

export function socketPath({ incus }: Config, env: NodeJS.ProcessEnv): string {
  const fallback = existsSync("/run/incus/unix.socket") ? "/run/incus" : "/var/lib/incus";
  return incus.socket || env.INCUS_SOCKET || join(env.INCUS_DIR || fallback, "unix.socket");
}
