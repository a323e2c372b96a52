export interface GitHubAddress {
  /** The organization, repository or enterprise, without a trailing slash. */
  url: string;
  /** The REST base. */
  api: string;
  kind: "organization" | "repository" | "enterprise";
  /** The REST path that owns the runners, such as `/orgs/acme`. */
  scope: string;
}

/** True for github.com and ghe.com, false for Enterprise Server. */
export function isHosted(hostname: string): boolean {
  return ["github.com", "www.github.com", "github.localhost"].includes(hostname) || hostname.endsWith(".ghe.com");
}

export function parseGitHubUrl(
  text: string,
  options: { api?: string; enterpriseServer?: boolean } = {},
): GitHubAddress {
  const url = URL.parse(text);
  // The text stays out of these errors, because it may hold a password.
  if (!url || !["https:", "http:"].includes(url.protocol)) throw new Error("the GitHub URL is not an http(s) URL");
  if (url.username || url.password) throw new Error("the GitHub URL must not hold a user name or password");

  const path = url.pathname.replace(/^\/+|\/+$/g, "");
  const [first, second, ...rest] = path.split("/");
  if (!first || second === "" || rest.length > 0) {
    throw new Error(`the GitHub URL's path must be /ORG, /OWNER/REPO or /enterprises/NAME, not ${url.pathname}`);
  }
  const derived =
    isHosted(url.hostname) && !options.enterpriseServer
      ? `${url.protocol}//api.${url.host.replace(/^www\.(?=github\.com)/, "")}`
      : `${url.origin}/api/v3`;
  const base = { url: `${url.origin}/${path}`, api: options.api?.replace(/\/+$/, "") || derived };

  if (second === undefined) return { ...base, kind: "organization", scope: `/orgs/${first}` };
  if (first.toLowerCase() === "enterprises") return { ...base, kind: "enterprise", scope: `/enterprises/${second}` };
  return { ...base, kind: "repository", scope: `/repos/${path}` };
}
