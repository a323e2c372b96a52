import { existsSync, readFileSync } from "node:fs";
import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Cluster, User } from "@kubernetes/client-node/dist/config_types.js";
import { loadAll } from "js-yaml";
import { messageOf } from "../process/errors.ts";
import type { Connection } from "./connection.ts";

/** kubectl's connection flags. Each one overrides what the kubeconfig says. */
export interface Overrides {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  namespace?: string;
  server?: string;
  token?: string;
  certificateAuthority?: string;
  clientCertificate?: string;
  clientKey?: string;
  insecureSkipTlsVerify?: boolean;
  tlsServerName?: string;
  as?: string;
  asGroups?: string[];
}

export class NoCluster extends Error {}

interface Document {
  users?: { user?: { tokenFile?: string; "auth-provider"?: unknown } }[];
}

function readConfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const document = (loadAll(readFileSync(file, "utf8"))[0] ?? {}) as Document;
    // client-node knows kubectl's `tokenFile` only in the form of an auth provider.
    for (const { user } of document.users ?? []) {
      if (user?.tokenFile) user["auth-provider"] = { config: { tokenFile: resolve(dirname(file), user.tokenFile) } };
    }
    config.loadFromString(JSON.stringify(document));
  } catch (error) {
    // After its first line, a YAML error quotes the file, which holds credentials.
    throw new Error(`cannot read the kubeconfig ${file}: ${messageOf(error).split("\n")[0]}`);
  }
  config.makePathsAbsolute(dirname(file));
  return config;
}

function named<T extends { name: string }>(what: string, entries: T[], name: string | undefined): T | undefined {
  const found = entries.find((entry) => entry.name === name);
  if (name && !found) throw new Error(`the kubeconfig has no ${what} named "${name}"`);
  return found;
}

/** Picks the cluster and user as kubectl does: of several files, the first to name something wins. */
function select(flags: Overrides) {
  const listed = (process.env.KUBECONFIG || join(homedir(), ".kube/config")).split(delimiter);
  const configs = (flags.kubeconfig ? [flags.kubeconfig] : listed.filter(existsSync)).map(readConfig);
  const all = <K extends "contexts" | "clusters" | "users">(key: K) =>
    configs.flatMap((config): KubeConfig[K][number][] => config[key]);
  const current = configs.find((config) => config.currentContext)?.currentContext;
  const context = named("context", all("contexts"), flags.context ?? current);
  const stored = named("cluster", all("clusters"), flags.cluster ?? context?.cluster);
  const server = flags.server ?? stored?.server;
  if (!server) throw new NoCluster("no cluster is configured: set KUBECONFIG, or pass --kubeconfig or --server");
  const cluster: Cluster = {
    ...stored,
    name: "cluster",
    server: server.includes("://") ? server : `https://${server}`,
    tlsServerName: flags.tlsServerName ?? stored?.tlsServerName,
    // client-node accepts a plain http server only under this setting.
    skipTLSVerify: server.startsWith("http:") || (flags.insecureSkipTlsVerify ?? stored?.skipTLSVerify ?? false),
    ...(flags.certificateAuthority && { caFile: flags.certificateAuthority, caData: undefined }),
  };
  const user: User = {
    ...named("user", all("users"), flags.user ?? context?.user),
    name: "user",
    ...(flags.token && { token: flags.token, exec: undefined, authProvider: undefined }),
    ...(flags.clientCertificate && { certFile: flags.clientCertificate, certData: undefined }),
    ...(flags.clientKey && { keyFile: flags.clientKey, keyData: undefined }),
    ...(flags.as && { impersonateUser: flags.as }),
  };
  return { cluster, user, context };
}

/** `context` is the name of the context in use, if there is one. */
export function fromKubeconfig(flags: Overrides = {}): Connection & { context?: string } {
  const { cluster, user, context } = select(flags);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  let pooled: { agent: Agent; material: string } | undefined;
  return {
    server: cluster.server,
    namespace: flags.namespace ?? context?.namespace ?? "default",
    context: context?.name,
    async credentials() {
      const options: RequestOptions = {};
      // client-node would give its first agent for ever, and with it a certificate that has since been renewed.
      (config as unknown as { agentCache: Map<string, Agent> }).agentCache.clear();
      await config.applyToHTTPSOptions(options);
      const material = JSON.stringify([options.ca, options.cert]);
      if (pooled?.material !== material) {
        pooled = { agent: Object.assign(options.agent as Agent, { keepAlive: true }), material };
      }
      const headers = Object.entries(options.headers ?? {}).map(
        ([name, value]) => [name, String(value).trim()] as const,
      );
      return {
        agent: pooled.agent,
        // As with kubectl, credentials never travel without TLS.
        headers: {
          ...Object.fromEntries(
            headers.filter(([name]) => name !== "Authorization" || cluster.server.startsWith("https:")),
          ),
          ...(flags.asGroups?.length && { "impersonate-group": flags.asGroups }),
        },
      };
    },
  };
}
