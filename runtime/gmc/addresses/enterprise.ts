import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { GitHub } from "../../../generated/constants.ts";
import type { EgressRule } from "../../kube/builtin.ts";
import { sleep } from "../../process/backoff.ts";
import { messageOf } from "../../process/errors.ts";
import { AddressSet, hostCidr, mergeCidrs, unbracketed } from "../../process/ip.ts";
import { blocksOf, egressTo } from "../desired/network.ts";
import { Recent } from "./recent.ts";

/** A GitHub that is not github.com: Enterprise Server, or a ghe.com subdomain. */
export interface EnterpriseHost {
  name: string;
  port: number;
  /** With the port, unless that is 443. */
  authority: string;
}

export function enterpriseHost(githubUrl: string): EnterpriseHost | undefined {
  const url = URL.canParse(githubUrl) ? new URL(githubUrl) : undefined;
  if (!url || GitHub.publicHosts.some((host) => host === url.hostname)) return undefined;
  return { name: unbracketed(url.hostname), port: Number(url.port || 443), authority: url.host };
}

export interface EnterpriseEgress {
  rules: EgressRule[];
  /** Why a host has no rule. */
  problem?: string;
  refreshInMs?: number;
}

const REFRESH_MS = 5 * 60_000;
const RETRY_MS = 30_000;
const KEEP_MS = 60 * 60_000;
const LOOKUP_TIMEOUT_MS = 5000;

/** A tenant chooses the name and so the address, which must never be the node's own or the cloud's metadata service. */
const NEVER = new AddressSet([
  "0.0.0.0/8",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "::/127",
  "fe80::/10",
  "fd00:ec2::254/128",
]);

interface Answer {
  cidrs: string[];
  error?: string;
}

type Resolve = (name: string) => Promise<string[]>;

const systemResolver: Resolve = async (name) => (await lookup(name, { all: true })).map(({ address }) => address);

/** Turns such hosts into NetworkPolicy rules, which know only addresses. A failed lookup keeps the last good answer. */
export class EnterpriseAddresses {
  readonly #resolve: Resolve;
  readonly #names = new Map<string, { recent: Recent; at: number; answer: Promise<Answer> }>();

  constructor(resolve = systemResolver) {
    this.#resolve = resolve;
  }

  async egress(hosts: EnterpriseHost[], now = Date.now()): Promise<EnterpriseEgress> {
    const found = await Promise.all(hosts.map(async (host) => ({ host, ...(await this.#cidrs(host.name, now)) })));
    const missing = found.find(({ cidrs }) => cidrs.length === 0);
    return {
      rules: found.flatMap(({ host, cidrs }) => egressTo(blocksOf(cidrs), host.port)),
      problem:
        missing && `no rule admits ${missing.host.name}: ${missing.error ?? "it is a loopback or link-local address"}`,
      refreshInMs: hosts.every(({ name }) => isIP(name)) ? undefined : missing ? RETRY_MS : REFRESH_MS,
    };
  }

  #cidrs(name: string, now: number): Promise<Answer> {
    const known = this.#names.get(name);
    if (known && now - known.at < RETRY_MS / 2) return known.answer;
    for (const [other, { at }] of this.#names) if (now - at > KEEP_MS) this.#names.delete(other);
    const recent = known?.recent ?? new Recent(KEEP_MS);
    const answer = this.#lookUp(name).then(
      (addresses) => ({
        cidrs: mergeCidrs(
          recent.update(
            addresses.map(hostCidr).filter((cidr) => !NEVER.covers(cidr)),
            now,
          ),
        ),
      }),
      (error: unknown) => ({ cidrs: mergeCidrs(recent.update([], now)), error: messageOf(error) }),
    );
    this.#names.set(name, { recent, at: now, answer });
    return answer;
  }

  async #lookUp(name: string): Promise<string[]> {
    if (isIP(name)) return [name];
    const names = name.endsWith(GitHub.residencySuffix) ? [name, `api.${name}`] : [name];
    const done = new AbortController();
    const found = await Promise.race([
      Promise.all(names.map(this.#resolve)),
      sleep(LOOKUP_TIMEOUT_MS, done.signal),
    ]).finally(() => done.abort());
    if (!found) throw new Error("DNS gave no answer");
    return found.flat().filter((address) => !address.includes("%"));
  }
}
