import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { execa } from "execa";
import { type ServerOptions, startFakeGitHub } from "../../fakes/github/index.ts";
import { selfSigned } from "../../support/certificates.ts";
import { writeFiles } from "../../support/files.ts";
import { startDaemon } from "../../testbed/process.ts";

export const BUNDLE = join(import.meta.dirname, "../../../dist/incus-runner.js");

export const incusRunner = (args: string[], env: NodeJS.ProcessEnv = {}) =>
  execa(process.execPath, [BUNDLE, ...args], { reject: false, env, stripFinalNewline: false });

export function proofKeys() {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  return {
    "proof.key": privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    "proof.pub": publicKey.export({ type: "spki", format: "pem" }).toString(),
  };
}

type Sections = Record<string, object | string>;

/** A fake GitHub over TLS, and the files that a controller needs to use it, in `dir`. */
export async function startGitHubFor(dir: string, socket: string, options: ServerOptions = {}) {
  const tls = await selfSigned("127.0.0.1");
  const github = await startFakeGitHub({ tls, ...options });
  writeFiles(dir, { "ca.pem": tls.cert, token: `${github.tokenCredentials().token}\n`, ...proofKeys() });
  const env = { SSL_CERT_FILE: join(dir, "ca.pem"), HTTPS_PROXY: "", https_proxy: "" };
  const configFile = join(dir, "config.yaml");

  /** Each section is merged over a working one. */
  function configure(sections: Sections = {}) {
    const base = {
      github: { config_url: `${github.url}/app`, scale_set: "incus", token_file: join(dir, "token") },
      incus: { socket, project: "runners", image: "tiny", owner: "test" },
      capacity: { max_runners: 4 },
      retry: { initial: "50ms", maximum: "500ms" },
      reconcile_interval: "100ms",
      state_dir: join(dir, "state"),
    };
    const merged = Object.entries(sections).map(([key, value]) => [
      key,
      typeof value === "string" ? value : { ...base[key], ...value },
    ]);
    writeFiles(dir, { "config.yaml": JSON.stringify({ ...base, ...Object.fromEntries(merged) }) });
  }
  return {
    github,
    ca: tls.cert,
    configure,
    start: (more: NodeJS.ProcessEnv = {}) =>
      startDaemon(process.execPath, [BUNDLE, "--config", configFile], { env: { ...env, ...more } }),
    run: (...args: string[]) => incusRunner([...args, "--config", configFile], env),
    verify: (proof: string, host = "host-1") =>
      incusRunner(["proof", "verify", "--public-key", join(dir, "proof.pub"), "--expected-host-id", host, proof]),
  };
}
