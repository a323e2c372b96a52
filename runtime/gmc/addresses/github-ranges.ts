import { once } from "node:events";
import { type IncomingMessage, get as plainGet } from "node:http";
import { get as tlsGet } from "node:https";
import { DataKeys, GitHub, Install } from "../../../generated/constants.ts";
import { configMaps, type NetworkPeer } from "../../kube/builtin.ts";
import type { Client } from "../../kube/client.ts";
import type { Log } from "../../kube/objects.ts";
import { backoffDelay, retry, sleep } from "../../process/backoff.ts";
import { mergeCidrs } from "../../process/ip.ts";
import { describeError } from "../../process/logger.ts";
import type { Config } from "../config.ts";
import { blocksOf } from "../desired/network.ts";

type Section = (typeof GitHub.metaRanges)[number];
type Sections = Partial<Record<Section, string[]>>;

const FETCH_TIMEOUT_MS = 15_000;
const MAX_BODY = 16 << 20;
/** A NetworkPolicy with more would not fit in etcd. */
const MAX_RANGES = 20_000;
const MIN_PREFIX = 8;

/** The ranges in GitHub's answer. A section that is missing or empty keeps what it had. */
export function readRanges(meta: unknown, previous: Sections): Sections {
  const given = GitHub.metaRanges.flatMap((section) => {
    const list = (meta as Record<string, unknown> | null)?.[section];
    return Array.isArray(list) && list.length > 0 ? [[section, mergeCidrs(list.map(String))] as const] : [];
  });
  const all = given.flatMap(([, cidrs]) => cidrs);
  if (all.length === 0) throw new Error("the answer lists no ranges");
  if (all.length > MAX_RANGES) throw new Error(`the answer lists more than ${MAX_RANGES} ranges`);
  const vast = all.find((cidr) => Number(cidr.split("/")[1]) < MIN_PREFIX);
  if (vast) throw new Error(`the answer lists ${vast}, which would open far more than GitHub`);
  return { ...previous, ...Object.fromEntries(given) };
}

/** `fetch` would hold its HTTP library in memory all day for this one request. */
async function fetchMeta(url: string, signal: AbortSignal): Promise<unknown> {
  const request = (url.startsWith("http:") ? plainGet : tlsGet)(url, {
    agent: false,
    headers: { accept: "application/vnd.github+json", "user-agent": "actions-gateway" },
    signal,
  });
  const deadline = setTimeout(() => request.destroy(new Error("it took too long")), FETCH_TIMEOUT_MS);
  // A failure after the headers also ends the body, where it is noticed.
  request.on("error", () => {}).on("close", () => clearTimeout(deadline));
  const [response] = (await once(request, "response")) as [IncomingMessage];
  let text = "";
  for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
    text += chunk;
    if (text.length > MAX_BODY) throw new Error("the answer is too large");
  }
  if (response.statusCode !== 200) throw new Error(`the answer has status ${response.statusCode}`);
  return JSON.parse(text);
}

/** GitHub's published address ranges. The last good set is also stored, so a restart during an outage loses nothing. */
export class GitHubRanges {
  cidrs: string[] = [];
  /** The same, as one frozen list for every policy to share. */
  peers: NetworkPeer[] = [];
  #sections: Sections = {};
  #fetchedAt?: number;
  #error?: string;
  #announced = "";
  readonly #client: Client;
  readonly #config: Config;
  readonly #log: Log;
  readonly #onChange: () => void;

  constructor(client: Client, config: Config, log: Log, onChange: () => void) {
    this.#client = client;
    this.#config = config;
    this.#log = log;
    this.#onChange = onChange;
  }

  /** Stalled after two missed refreshes and a margin: 49 hours by default. */
  get freshness(): { state: "current" | "pending" | "stalled"; error?: string } {
    if (this.#fetchedAt === undefined) return { state: "pending", error: this.#error };
    const stalled = Date.now() - this.#fetchedAt > (this.#config.githubRangesInterval * 49) / 24;
    return stalled ? { state: "stalled", error: this.#error } : { state: "current" };
  }

  /** Resolves with the stored ranges, or else after the first fetch, so that no policy is first written without any. */
  async start(signal: AbortSignal): Promise<void> {
    const onError = (error: unknown) => this.#log.warn({ error }, "cannot read the stored GitHub ranges");
    const stored = await retry(() => this.#client.get(configMaps, this.#name), {
      initialMs: 200,
      maxMs: 5000,
      signal,
      onError,
    });
    try {
      const saved = JSON.parse(stored?.data?.[DataKeys.githubRanges] ?? "null") as { fetchedAt: string } | null;
      if (saved) this.#accept(readRanges(saved, {}), Date.parse(saved.fetchedAt) || 0);
    } catch (error) {
      onError(error);
    }
    const first = this.#refresh(signal);
    void this.#keepRefreshing(first, signal);
    if (this.#fetchedAt === undefined) await first;
  }

  get #name() {
    return { namespace: this.#config.namespace, name: Install.githubRanges };
  }

  async #keepRefreshing(first: Promise<boolean>, signal: AbortSignal): Promise<void> {
    const interval = this.#config.githubRangesInterval;
    // GitHub allows an anonymous address 60 requests an hour, so a long outage is retried more slowly than that.
    const backoff = { initialMs: 1000, maxMs: Math.min(interval, 120_000) };
    for (let failures = (await first) ? 0 : 1; !signal.aborted;) {
      await sleep(failures ? backoffDelay(failures, backoff) : interval, signal);
      if (!signal.aborted) failures = (await this.#refresh(signal)) ? 0 : failures + 1;
    }
  }

  async #refresh(signal: AbortSignal): Promise<boolean> {
    const url = this.#config.githubMetaUrl;
    try {
      const now = new Date();
      this.#accept(readRanges(await fetchMeta(url, signal), this.#sections), now.getTime());
      this.#error = undefined;
      const data = { [DataKeys.githubRanges]: JSON.stringify({ fetchedAt: now, ...this.#sections }) };
      await this.#client.apply(configMaps, { metadata: this.#name, data }, { force: true });
    } catch (error) {
      this.#error = describeError(error);
      if (!signal.aborted) this.#log.warn({ url, error }, "cannot refresh GitHub's ranges; the last good set stays");
    }
    this.#announce();
    return this.#error === undefined;
  }

  #accept(sections: Sections, fetchedAt: number): void {
    this.#sections = sections;
    this.#fetchedAt = fetchedAt;
    this.cidrs = mergeCidrs(Object.values(sections).flat());
    this.peers = blocksOf(this.cidrs);
    Object.freeze(this.peers);
  }

  #announce(): void {
    const state = `${this.freshness.state} ${this.cidrs.join()}`;
    if (state !== this.#announced) this.#onChange();
    this.#announced = state;
  }
}
