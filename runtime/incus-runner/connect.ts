import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { createGitHub, type GitHub } from "../github/client.ts";
import { failedAs } from "../github/errors.ts";
import { proxyFromEnv } from "../github/proxy.ts";
import type { ScaleSet } from "../github/scale-sets.ts";
import type { Session } from "../github/session.ts";
import { createTransport } from "../github/transport.ts";
import { type Backoff, retry } from "../process/backoff.ts";
import { readText } from "../process/files.ts";
import type { Logger } from "../process/logger.ts";
import { BUILD, PROGRAM } from "./build.ts";
import { type Config, readCredentials } from "./config.ts";
import { isAlive, readState } from "./state-file.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
/** A killed controller's session lapses in about 90 s. Exiting sooner would use up systemd's restarts. */
const SESSION_LAPSE_MS = 120_000;

export const SESSION_OWNER = `${PROGRAM}@${hostname()}`;

/** Node trusts only its own roots, but a host's private authority is installed in the system's bundle. */
function hostAuthorities(env: NodeJS.ProcessEnv): string {
  const files = [env.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync), env.NODE_EXTRA_CA_CERTS];
  return files.flatMap((file) => (file ? readText(file) : [])).join("\n");
}

export function connectGitHub(config: Config, delays: Backoff, env: NodeJS.ProcessEnv): GitHub {
  const credentials = readCredentials(config);
  const authorities = hostAuthorities(env);
  const ca = () => authorities;
  const proxy = proxyFromEnv(env);
  const transport = createTransport({ ca, proxy: proxy && { ...proxy, ca } });
  const userAgent = `${PROGRAM}/${BUILD.version}`;
  return createGitHub({ url: config.github.config_url, credentials, transport, userAgent, policy: delays });
}

export async function ensureScaleSet(github: GitHub, config: Config, signal: AbortSignal): Promise<ScaleSet> {
  const { scale_set: name, runner_group: group } = config.github;
  const set = await github.scaleSets.ensure({ name, group }, { signal });
  if (set.labels.length !== 1 || set.labels[0]?.toLowerCase() !== name.toLowerCase()) {
    throw new Error(`the scale set "${name}" exists with other labels than its name`);
  }
  if (!set.disableUpdate) throw new Error(`the scale set "${name}" exists with runner self-update on`);
  return set;
}

/** Holding the session also proves that no other controller is at work on these instances. */
export async function openFirstSession(
  github: GitHub,
  config: Config,
  context: { scaleSetId: number; delays: Backoff; log: Logger; signal: AbortSignal },
): Promise<Session> {
  const { scaleSetId, delays, log, signal } = context;
  const earlier = config.state_dir ? readState(config.state_dir, config) : undefined;
  if (earlier?.session && (earlier.pid === process.pid || !isAlive(earlier.pid))) {
    await github.scaleSets.closeSession(earlier.session, { signal });
  }
  const deadline = Date.now() + SESSION_LAPSE_MS;
  return retry(() => github.scaleSets.openSession(scaleSetId, SESSION_OWNER), {
    initialMs: delays.initialMs,
    maxMs: Math.min(delays.maxMs, 5000),
    signal,
    onError(err) {
      if (!failedAs(err, "conflict") || Date.now() > deadline) throw err;
      log.warn({ err }, "the scale set has another session; waiting for it to lapse");
    },
  });
}
