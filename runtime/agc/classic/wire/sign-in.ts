import { constants, randomUUID, sign } from "node:crypto";
import type { Caller } from "../../../github/caller.ts";
import { GitHubError } from "../../../github/errors.ts";
import { Fields } from "../../../github/fields.ts";
import { type Grant, Lease } from "../../../github/lease.ts";
import { type RunnerConfig, runnerKey } from "./jit-config.ts";

const OPERATION = "sign in as a runner";
/** The `typeName` of a failure that only a new registration mends, as the broker spells it. */
export const RUNNER_GONE = "RunnerNotFound";

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

function assertion(runner: RunnerConfig, skewMs: number): string {
  const nbf = Math.floor((Date.now() + skewMs) / 1000);
  const { clientId, tokenUrl, fips } = runner;
  const claims = { iss: clientId, sub: clientId, aud: tokenUrl, nbf, exp: nbf + 300, jti: randomUUID() };
  const input = `${encode({ typ: "JWT", alg: fips ? "PS256" : "RS256" })}.${encode(claims)}`;
  const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
  const signature = sign("sha256", Buffer.from(input), { key: runnerKey(runner), ...(fips && pss) });
  return `${input}.${signature.toString("base64url")}`;
}

async function signIn(caller: Caller, runner: RunnerConfig, skewMs = 0): Promise<Grant<string>> {
  const form = {
    grant_type: "client_credentials",
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    client_assertion: assertion(runner, skewMs),
  };
  try {
    const { text } = await caller.send(OPERATION, {
      method: "POST",
      url: runner.tokenUrl,
      headers: { accept: "application/json", "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams(form).toString(),
      multiplex: true,
    });
    const answer = Fields.parse(text, OPERATION);
    return { value: answer.string("access_token"), lifetimeMs: answer.number("expires_in", 600) * 1000 };
  } catch (error) {
    if (!(error instanceof GitHubError) || error.transient) throw error;
    if (skewMs === 0 && Math.abs(error.skewMs) > 20_000) return signIn(caller, runner, error.skewMs);
    throw error.as({ typeName: RUNNER_GONE });
  }
}

/** A runner's OAuth token. Its users do their own waiting between failures. */
export const runnerToken = (caller: Caller, runner: RunnerConfig): Lease<string> =>
  new Lease({ obtain: () => signIn(caller, runner), renewEarlyMs: 120_000, delays: { initialMs: 0, maxMs: 0 } });
