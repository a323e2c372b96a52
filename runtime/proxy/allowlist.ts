import { GitHub } from "../../generated/constants.ts";
import { readText } from "../process/files.ts";
import { AddressSet } from "../process/ip.ts";
import { destinationOf, isPublic } from "./addresses.ts";
import { isHostName, parseAuthority, type Target } from "./request.ts";

export interface Grants {
  /** Each covers its subdomains too, at public addresses. */
  hosts?: string[];
  /** Any name or address inside these, private or not. */
  cidrs?: string[];
  /** Any name or public address inside these. */
  githubRanges?: string[];
  /** `host` or `host:port`, at any address but only on that port. */
  enterpriseHosts?: string[];
}

const KEYS = ["hosts", "cidrs", "githubRanges", "enterpriseHosts"] satisfies (keyof Grants)[];

/** A tenant chooses its Enterprise Server's name, so the grant covers the subdomains that GitHub uses and no others. */
const ENTERPRISE_SUBDOMAIN =
  /^(?:api|assets|avatars|codeload|containers|docker|gist|maven|media|notebooks|npm|nuget|pages|raw|render|rubygems|uploads|viewscreen)\./;

function toSuffix(entry: string): string {
  const name = entry.toLowerCase().replace(/^\*?\.|\.$/g, "");
  if (!isHostName(name)) throw new Error(`${JSON.stringify(entry)} is not a domain such as example.com`);
  return name;
}

/** GitHub's own names, and whatever the grants add. */
export class Allowlist {
  readonly #suffixes: Set<string>;
  readonly #enterprise = new Set<string>();
  readonly #cidrs: AddressSet;
  readonly #github: AddressSet;
  /** Whether a name that is not listed could still pass by its address. */
  readonly hasRanges: boolean;

  constructor(...grants: Grants[]) {
    const all = (key: keyof Grants) => grants.flatMap((each) => each[key] ?? []);
    this.#suffixes = new Set([...GitHub.hosts, ...all("hosts")].map(toSuffix));
    this.#cidrs = new AddressSet(all("cidrs"));
    this.#github = new AddressSet(all("githubRanges"));
    this.hasRanges = all("cidrs").length + all("githubRanges").length > 0;
    for (const entry of all("enterpriseHosts")) {
      // No request can name a malformed host, and one tenant's typo must not stop a pool that others share.
      const target = parseAuthority(entry) ?? parseAuthority(`${entry}:443`);
      if (target) this.#enterprise.add(`${target.host} ${target.port}`);
    }
  }

  /** Whether the name itself is allowed, wherever it turns out to lead. */
  lists(target: Target): boolean {
    return this.#hasSuffix(target.host) || this.#isEnterprise(target);
  }

  /** Whether the proxy may dial this address, which is the target itself or one that its name resolved to. */
  permits(target: Target, text: string): boolean {
    const address = destinationOf(text);
    if (address === undefined) return false;
    if (this.#cidrs.has(address) || this.#isEnterprise(target)) return true;
    return isPublic(address) && (this.#github.has(address) || (text !== target.host && this.#hasSuffix(target.host)));
  }

  #hasSuffix(host: string): boolean {
    for (let start = 0; ;) {
      if (this.#suffixes.has(host.slice(start))) return true;
      start = host.indexOf(".", start) + 1;
      if (start === 0) return false;
    }
  }

  #isEnterprise({ host, port }: Target): boolean {
    const key = `${host} ${port}`;
    return this.#enterprise.has(key) || this.#enterprise.has(key.replace(ENTERPRISE_SUBDOMAIN, ""));
  }
}

function checkGrants(value: unknown): Grants {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("it must be a JSON object");
  for (const [key, list] of Object.entries(value)) {
    if (!KEYS.some((known) => known === key)) throw new Error(`${JSON.stringify(key)} is none of ${KEYS.join(", ")}`);
    if (!Array.isArray(list) || list.some((item) => typeof item !== "string")) {
      throw new Error(`${key} must be a list of strings`);
    }
  }
  return value;
}

export function readAllowlist(file: string, more: Grants): Allowlist {
  try {
    return new Allowlist(checkGrants(JSON.parse(readText(file))), more);
  } catch (cause) {
    throw new Error(`cannot use the allowlist ${file}`, { cause });
  }
}
