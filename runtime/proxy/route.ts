import { isIP } from "node:net";
import { describeError } from "../process/logger.ts";
import type { Allowlist } from "./allowlist.ts";
import type { Refusal, Target } from "./request.ts";
import type { Resolver } from "./resolver.ts";

/** The addresses that may be dialled for a target. Only these are dialled, so a second DNS answer changes nothing. */
export async function route(target: Target, allowlist: Allowlist, resolver: Resolver): Promise<string[] | Refusal> {
  const { host } = target;
  const listed = allowlist.lists(target);
  const unlisted: Refusal = { status: 403, reason: `${host} is not on the allowlist` };
  if (!listed && !allowlist.hasRanges) return unlisted;
  try {
    const addresses = isIP(host) ? [host] : await resolver.resolve(host, listed);
    const permitted = addresses.filter((address) => allowlist.permits(target, address));
    if (permitted.length > 0) return permitted;
    return listed
      ? { status: 403, reason: `${host} has only internal addresses, outside every listed CIDR` }
      : unlisted;
  } catch (error) {
    return listed ? { status: 502, reason: describeError(error) } : unlisted;
  }
}
