import { createPrivateKey } from "node:crypto";
import { createAppAuth } from "@octokit/auth-app";
import type { Caller } from "./caller.ts";
import { failedAs, GitHubError, serverTime } from "./errors.ts";
import { Fields } from "./fields.ts";
import { type Grant, Lease } from "./lease.ts";
import type { Rest } from "./rest.ts";
import { type VaultOptions, vaultSigner } from "./vault.ts";

interface App {
  /** The App's id or client id. */
  appId: string;
  installationId: number;
}

export type Credentials =
  | { type: "token"; token: string }
  | ({ type: "app"; privateKey: string } & App)
  | ({ type: "vault"; vault: VaultOptions } & App);

/** Makes the App's JWT for a server whose clock is this many seconds ahead of ours. */
type AppJwt = (skew: number) => Promise<string>;

function asPkcs8(pem: string): string {
  try {
    const key = createPrivateKey(pem.trim());
    if (key.asymmetricKeyType === "rsa") return key.export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    // OpenSSL's "DECODER routines::unsupported" would tell the user less than the error below.
  }
  throw new GitHubError("the GitHub App's private key is not an unencrypted RSA key in PEM", { kind: "unauthorized" });
}

/** An App id goes as a JSON number, and a client id as a string. */
const issuer = (appId: string) => (/^\d+$/.test(appId) ? Number(appId) : appId);

function keyJwt(appId: string, pem: string): AppJwt {
  const privateKey = asPkcs8(pem);
  return async (timeDifference) =>
    (await createAppAuth({ appId: issuer(appId), privateKey, timeDifference })({ type: "app" })).token;
}

function signedJwt(appId: string, sign: (input: string) => Promise<string>): AppJwt {
  return async (skew) => {
    const iat = Math.floor(Date.now() / 1000) + skew - 60;
    const input = [
      { alg: "RS256", typ: "JWT" },
      { iss: issuer(appId), iat, exp: iat + 540 },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${input}.${await sign(input)}`;
  };
}

/** GitHub hides what a credential may not see, so in sign-in "not found" means "not allowed". */
export function signInFailure(error: unknown, hint: string): never {
  if (!failedAs(error, "not-found") && !failedAs(error, "unauthorized")) throw error;
  throw error.as({ kind: "unauthorized" }, `${error.message}; ${hint}`);
}

async function installationToken(rest: Rest, { installationId }: App, jwt: AppJwt): Promise<Grant<string>> {
  const operation = "create an installation token";
  const attempt = async (skew: number) =>
    rest
      .as(`Bearer ${await jwt(skew)}`, operation)("POST /app/installations/{installation_id}/access_tokens", {
        installation_id: installationId,
      })
      .catch((error: unknown) => signInFailure(error, "check the App's id, key and installation id"));
  const { data, headers } = await attempt(0).catch((error: unknown) => {
    if (!(error instanceof GitHubError) || error.status !== 401 || Math.abs(error.skewMs) < 20_000) throw error;
    return attempt(Math.round(error.skewMs / 1000));
  });
  const answer = new Fields(data, operation);
  const lifetimeMs = (answer.time("expires_at") ?? 0) - serverTime({ headers: { date: headers.date } });
  return { value: answer.string("token"), lifetimeMs: lifetimeMs > 0 ? lifetimeMs : 3_600_000 };
}

interface TokenContext {
  rest: Rest;
  vault: Caller;
  onRefresh?: (error?: unknown) => void;
}

/** How long a personal token is used before its source is asked again. */
const PERSONAL_TOKEN_MS = 600_000;

function tokenSource(credentials: Credentials, context: TokenContext): () => Promise<Grant<string>> {
  if (credentials.type === "token") {
    const value = credentials.token.trim();
    if (!/^[!-~]+$/.test(value)) {
      throw new GitHubError("the GitHub token is empty, or holds spaces or other text", { kind: "unauthorized" });
    }
    return async () => ({ value, lifetimeMs: PERSONAL_TOKEN_MS });
  }
  const appId = credentials.appId.trim();
  const jwt =
    credentials.type === "app"
      ? keyJwt(appId, credentials.privateKey)
      : signedJwt(appId, vaultSigner(credentials.vault, context.vault));
  return () => installationToken(context.rest, credentials, jwt);
}

/** The token for REST calls: the given one, or an installation token that is kept fresh. */
export function accessToken(credentials: Credentials | (() => Credentials), context: TokenContext): Lease<string> {
  const rotates = typeof credentials === "function";
  const source = rotates ? () => tokenSource(credentials(), context)() : tokenSource(credentials, context);
  return new Lease({
    renewEarlyMs: 300_000,
    delays: context.vault.policy,
    ...(!rotates && credentials.type === "token" && { rejected: () => false }),
    async obtain() {
      try {
        const grant = await source();
        context.onRefresh?.();
        return grant;
      } catch (error) {
        context.onRefresh?.(error);
        throw error;
      }
    },
  });
}
