import type { metrics } from "../../generated/components/gmc.ts";
import { DataKeys, Managers } from "../../generated/constants.ts";
import { configMaps, secrets } from "../kube/builtin.ts";
import type { Cache } from "../kube/cache.ts";
import type { Term } from "../kube/election.ts";
import { EventRecorder } from "../kube/events.ts";
import type { Log } from "../kube/objects.ts";
import { ObjectWriter, type WithStatus } from "../kube/status.ts";
import type { Metrics } from "../process/metrics.ts";
import { ApiServerAddresses } from "./addresses/api-server.ts";
import { EnterpriseAddresses } from "./addresses/enterprise.ts";
import { GitHubRanges } from "./addresses/github-ranges.ts";
import { ChildWriter } from "./children/writer.ts";
import { LabelClaims } from "./claims.ts";
import type { Config } from "./config.ts";
import { Lookup } from "./lookup.ts";
import { createState } from "./state.ts";
import { holdsCertificate } from "./x509.ts";

export type GmcMetrics = Metrics<typeof metrics>;

/** Changes that do not come through a cache. */
export interface Signals {
  addresses(this: void): void;
  credential(this: void, key: string): void;
  caBundle(this: void, key: string): void;
}

/** What reconcilers remember between runs, by object uid. Losing it costs a repeated Event or a longer wait. */
class Memory {
  readonly #notes = new Map<string | undefined, Map<string, string | number>>();

  /** True when `text` differs from the last one under this topic. */
  isNews(uid: string | undefined, topic: string, text: string): boolean {
    const notes = this.#of(uid);
    const before = notes.get(topic);
    notes.set(topic, text);
    return before !== text;
  }

  recall(uid: string | undefined, topic: string): string | number | undefined {
    return this.#notes.get(uid)?.get(topic);
  }

  /** How long `holds` has been true at every call, in milliseconds. */
  lasted(uid: string | undefined, topic: string, holds: boolean): number {
    const notes = this.#of(uid);
    if (!holds || !notes.has(topic)) notes.set(topic, performance.now());
    const elapsed = performance.now() - Number(notes.get(topic));
    if (!holds) notes.delete(topic);
    return elapsed;
  }

  forget(uid: string | undefined): void {
    this.#notes.delete(uid);
  }

  #of(uid: string | undefined) {
    const notes = this.#notes.get(uid) ?? new Map<string, string | number>();
    this.#notes.set(uid, notes);
    return notes;
  }
}

/** All that reconcilers work with. It lasts for one term of leadership. */
export function createContext({ client, signal }: Term, config: Config, log: Log, metrics: GmcMetrics, on: Signals) {
  const state = createState(client, log);
  const recorder = new EventRecorder(client, { component: Managers.gmc, log });
  const writerOf = <T extends WithStatus>(cache: Cache<T>) => new ObjectWriter(client, cache.resource, recorder, cache);
  return {
    client,
    config,
    metrics,
    state,
    recorder,
    children: new ChildWriter(client, state.children, state.namespaces),
    claims: new LabelClaims(),
    memory: new Memory(),
    /** Pod Security labels that are being written, by namespace. */
    stamping: new Map<string, Promise<void>>(),
    ranges: new GitHubRanges(client, config, log, on.addresses),
    apiServer: new ApiServerAddresses(client, config, log, on.addresses),
    enterprise: new EnterpriseAddresses(),
    credentials: new Lookup(client, secrets, {
      log,
      signal,
      metadataOnly: true,
      read: Boolean,
      onChange: on.credential,
    }),
    caBundles: new Lookup(client, configMaps, {
      log,
      signal,
      read: (found) => found && { valid: holdsCertificate(found.data?.[DataKeys.ca] ?? "") },
      onChange: on.caBundle,
    }),
    write: {
      gateways: writerOf(state.gateways),
      v1Gateways: writerOf(state.v1Gateways),
      proxies: writerOf(state.proxies),
      sets: writerOf(state.sets),
      groups: writerOf(state.groups),
      templates: writerOf(state.templates),
      clusterTemplates: writerOf(state.clusterTemplates),
    },
  };
}

export type Context = ReturnType<typeof createContext>;
