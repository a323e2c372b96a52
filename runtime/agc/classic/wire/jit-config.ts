import { createPrivateKey, type KeyObject } from "node:crypto";
import { Fields } from "../../../github/fields.ts";

const SOURCE = "read a runner's configuration";

/** What a JIT config says about its runner. The key stays in the config until it is needed. */
export interface RunnerConfig {
  encoded: string;
  id: number;
  name: string;
  clientId: string;
  tokenUrl: string;
  /** It signs with PS256, and has session keys wrapped with SHA-256. */
  fips: boolean;
  /** The broker or, in the older flow, the runner's pool. No trailing slash. */
  serverUrl: string;
  flow: "broker" | "pool";
}

const decode = (text: string) => Fields.parse(Buffer.from(text, "base64").toString(), SOURCE);
const file = (encoded: string, name: string) => decode(decode(encoded).string(name));

export const withoutSlash = (url: string): string => url.replace(/\/+$/, "");

export function readRunnerConfig(encoded: string): RunnerConfig {
  const runner = file(encoded, ".runner");
  const credentials = file(encoded, ".credentials").object("data");
  const flow = runner.boolean("useV2Flow") ? "broker" : "pool";
  return {
    encoded,
    id: runner.number("agentId"),
    name: runner.string("agentName"),
    clientId: credentials.string("clientId"),
    tokenUrl: credentials.string("authorizationUrl"),
    fips: credentials.boolean("requireFipsCryptography"),
    flow,
    serverUrl:
      flow === "broker"
        ? withoutSlash(runner.string("serverUrlV2"))
        : `${withoutSlash(runner.string("serverUrl"))}/_apis/distributedtask/pools/${runner.number("poolId")}`,
  };
}

const JWK_NAMES = { n: "modulus", e: "exponent", d: "d", p: "p", q: "q", dp: "dp", dq: "dq", qi: "inverseQ" };

export function runnerKey({ encoded }: RunnerConfig): KeyObject {
  const parameters = file(encoded, ".credentials_rsaparams");
  const numbers = Object.entries(JWK_NAMES).map(([jwk, name]): [string, string] => [
    jwk,
    Buffer.from(parameters.string(name), "base64").toString("base64url"),
  ]);
  return createPrivateKey({ format: "jwk", key: { kty: "RSA", ...Object.fromEntries(numbers) } });
}
