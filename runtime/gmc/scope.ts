import { GitHub } from "../../generated/constants.ts";
import { AddressSet, hostCidr, parseIp, unbracketed } from "../process/ip.ts";

const parseUrl = (text: string) => (URL.canParse(text) ? new URL(text) : undefined);

/** What two scale sets must not share: GitHub ignores case in owners and labels, and URLs have many spellings. */
export function labelClaim(githubUrl: string, label: string): string {
  const url = parseUrl(githubUrl);
  const host = url?.host.replace(/\.(?=:|$)/, "") ?? githubUrl;
  const path = (url?.pathname ?? "").replace(/%([0-7][0-9a-f])/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  const scope = [GitHub.publicHosts.some((each) => each === host) ? GitHub.publicHosts[0] : host, ...path.split("/")];
  return `${scope
    .filter(Boolean)
    .join("/")
    .replace(/\.git$/i, "")} ${label}`.toLowerCase();
}

/** Whether an entry of `noProxyCIDRs` would send traffic for this host around the proxy. */
export function coversHost(entry: string, host: string): boolean {
  const name = unbracketed(host).toLowerCase().replace(/\.$/, "");
  const address = parseIp(name);
  // NO_PROXY is one list, so an entry with a comma in it is several.
  return entry.split(/[,\s]+/).some((part) => {
    if (part === "*") return true;
    if (address === undefined) {
      const domain = part.toLowerCase().replace(/^\*?\.?|\.?(:\d+)?$/g, "");
      return domain !== "" && (name === domain || name.endsWith(`.${domain}`));
    }
    try {
      return new AddressSet([part.includes("/") ? part : hostCidr(unbracketed(part))]).has(address);
    } catch {
      return false;
    }
  });
}

/** The first entry that covers the gateway's GitHub host or one of github.com's own. */
export function bypassingEntry(noProxy: readonly string[], githubUrl: string): string | undefined {
  const hosts = [...GitHub.protectedHosts, parseUrl(githubUrl)?.hostname ?? ""];
  return noProxy.find((entry) => hosts.some((host) => coversHost(entry, host)));
}
