import { X509Certificate } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { settings } from "../../generated/components/agc.ts";
import { DataKeys, Managers, Paths } from "../../generated/constants.ts";
import { createGitHub, type GitHub } from "../github/client.ts";
import type { Credentials } from "../github/credentials.ts";
import { GitHubError } from "../github/errors.ts";
import { createTransport } from "../github/transport.ts";
import { readText, watchFiles } from "../process/files.ts";
import { describeError, type Logger } from "../process/logger.ts";
import { VERSION } from "../process/metrics.ts";
import type { Agc } from "./types.ts";

type Config = Agc["config"];

/** True for a dangling link too, which is a broken mount and not a missing one. */
export const isMounted = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Follows a file of certificates. One that is there but useless stops the start: no call could succeed. */
function authorities(file: string, log: Logger): (() => string) | undefined {
  if (!isMounted(file)) return undefined;
  function load(): string {
    try {
      const pem = readText(file);
      new X509Certificate(pem);
      return pem;
    } catch (cause) {
      throw new Error(`cannot read a certificate from ${file}`, { cause });
    }
  }
  const watched = watchFiles([file], load, { log, intervalMs: 5000 });
  return () => watched.current;
}

function installation(text: string, place: string): number {
  if (/^[1-9]\d*$/.test(text.trim())) return Number(text);
  throw new GitHubError(`${place} is not a positive whole number`, { kind: "unauthorized" });
}

function fromSecret(folder: string): Credentials {
  const has = (key: string) => isMounted(join(folder, key));
  function read(key: string): string {
    if (has(key)) return readText(join(folder, key));
    throw new GitHubError(`the credential Secret has no key ${key}`, { kind: "unauthorized" });
  }
  if (has(DataKeys.personalToken) && !has(DataKeys.privateKey)) {
    return { type: "token", token: read(DataKeys.personalToken) };
  }
  return {
    type: "app",
    appId: read(DataKeys.appId),
    installationId: installation(read(DataKeys.installationId), `the credential Secret's ${DataKeys.installationId}`),
    privateKey: read(DataKeys.privateKey),
  };
}

function fromVault(config: Config): Credentials {
  function need(key: "appId" | "installationId" | "vaultAddress" | "vaultTransitKey" | "vaultAuthRole"): string {
    const value = config[key];
    if (!value) throw new Error(`workload identity needs ${settings[key].env}`);
    return value;
  }
  return {
    type: "vault",
    appId: need("appId"),
    installationId: installation(need("installationId"), settings.installationId.env),
    vault: {
      address: need("vaultAddress"),
      key: need("vaultTransitKey"),
      role: need("vaultAuthRole"),
      transitMount: config.vaultTransitMount,
      authMount: config.vaultAuthMount,
      tokenFile: config.vaultTokenPath,
    },
  };
}

/** The gateway's GitHub, through its proxy, under whatever its Secret holds at each sign-in. */
export function connectGitHub(config: Config, log: Logger, onTokenRefresh: (error?: unknown) => void): GitHub {
  const mounted = (...path: string[]) => join(config.mountRoot, ...path);
  const url = config.httpsProxy ?? config.httpProxy;
  const proxyCa = authorities(mounted(Paths.proxyCa, DataKeys.certificate), log);
  return createGitHub({
    url: config.githubUrl,
    api: config.githubApiUrl,
    credentials:
      config.credentialType === "WorkloadIdentity" ? fromVault(config) : () => fromSecret(mounted(Paths.githubApp)),
    transport: createTransport({
      proxy: url ? { url, ca: proxyCa, bypass: config.noProxy.join() } : undefined,
      ca: authorities(mounted(Paths.githubCa, DataKeys.ca), log),
    }),
    userAgent: `${Managers.agc}/${VERSION}`,
    policy: { ...backoffOf(config), timeoutMs: config.githubTimeout },
    onTokenRefresh,
  });
}

export const backoffOf = ({ maxBackoff }: Config) => ({ initialMs: maxBackoff / 30, maxMs: maxBackoff });

/** For a condition, where request ids would make each failure a new message. */
export const steadyMessage = (error: unknown): string => describeError(error).replace(/ \(request [^)]*\)/g, "");
