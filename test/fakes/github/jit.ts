import type { Context } from "./context.ts";
import type { Runner } from "./model.ts";
import { rsaKey } from "./tokens.ts";

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64");
const decode = (text: string) => JSON.parse(Buffer.from(text, "base64").toString());

let rsaParameters: string | undefined;

export function jitConfig({ origin, bases, world }: Context, runner: Runner) {
  const { flow, fips } = (runner.labels && world.options.classic) ?? {};
  if (!rsaParameters) {
    const { n, e, d, p, q, dp, dq, qi } = rsaKey("runner").privateKey.export({ format: "jwk" });
    // .NET wants each number at its full width, which a JWK's leading zero would not be.
    const wide = (value = "", bytes: number) =>
      Buffer.from(
        Buffer.from(value, "base64url")
          .toString("hex")
          .padStart(bytes * 2, "0"),
        "hex",
      ).toString("base64");
    const halves = Object.entries({ p, q, dp, dq, inverseQ: qi }).map(([name, value]) => [name, wide(value, 128)]);
    rsaParameters = encode({
      modulus: wide(n, 256),
      exponent: wide(e, 3),
      d: wide(d, 256),
      ...Object.fromEntries(halves),
    });
  }
  return encode({
    ".runner": encode({
      agentId: runner.id,
      agentName: runner.name,
      poolId: 1,
      ephemeral: true,
      disableUpdate: true,
      serverUrl: `${bases.broker}/`,
      ...(!flow && { serverUrlV2: `${bases.broker}/`, useV2Flow: true }),
      gitHubUrl: `${origin}/${runner.scope}`,
      workFolder: "_work",
    }),
    ".credentials": encode({
      Scheme: "OAuth",
      Data: {
        ClientId: runner.clientId,
        AuthorizationUrl: `${bases.oauth}/oauth2/token/${runner.id}`,
        ...(fips && { RequireFipsCryptography: "True" }),
      },
    }),
    ".credentials_rsaparams": rsaParameters,
  });
}

export function runnerInJitConfig(config: string): { id: number; name: string } {
  const { agentId, agentName } = decode(decode(config)[".runner"]);
  return { id: agentId, name: agentName };
}
