import { readFile } from "node:fs/promises";
import type { Caller } from "./caller.ts";
import { GitHubError } from "./errors.ts";
import { Fields } from "./fields.ts";
import { Lease } from "./lease.ts";

export interface VaultOptions {
  address: string;
  namespace?: string;
  /** The transit key that holds the App's RSA key. */
  key: string;
  transitMount?: string;
  role: string;
  authMount?: string;
  /** The projected ServiceAccount token, read again for each login. */
  tokenFile: string;
}

const encodePath = (path: string) => path.split("/").filter(Boolean).map(encodeURIComponent).join("/");

/** Signs with RS256 in Vault's transit engine, so the App's key never enters this process. Gives base64url. */
export function vaultSigner(vault: VaultOptions, caller: Caller): (input: string) => Promise<string> {
  if (URL.parse(vault.address)?.protocol !== "https:") throw new Error("Vault's address must be an https URL");

  async function post(operation: string, path: string, body: object, token?: string): Promise<Fields> {
    const { text } = await caller
      .send(operation, {
        method: "POST",
        url: `${vault.address.replace(/\/+$/, "")}/v1/${path}`,
        headers: {
          "content-type": "application/json",
          ...(token && { "x-vault-token": token }),
          ...(vault.namespace && { "x-vault-namespace": vault.namespace }),
        },
        body: JSON.stringify(body),
      })
      .catch((error: unknown) => {
        // Vault answers 400 or 404 for an unknown role, key or mount: all of them faults in the credentials.
        throw error instanceof GitHubError && !error.transient ? error.as({ kind: "unauthorized" }) : error;
      });
    return Fields.parse(text, operation);
  }

  const login = new Lease({
    renewEarlyMs: 30_000,
    delays: caller.policy,
    rejected: (error) => error.status === 403,
    async obtain() {
      const jwt = (await readFile(vault.tokenFile, "utf8")).trim();
      const path = `auth/${encodePath(vault.authMount || "kubernetes")}/login`;
      const auth = (await post("log in to Vault", path, { role: vault.role, jwt })).object("auth");
      return { value: auth.string("client_token"), lifetimeMs: (auth.number("lease_duration", 0) || 3600) * 1000 };
    },
  });

  return (input) =>
    login.with(async (token) => {
      const path = `${encodePath(vault.transitMount || "transit")}/sign/${encodeURIComponent(vault.key)}`;
      // Vault's default padding is PSS, which is not RS256.
      const body = { input: btoa(input), hash_algorithm: "sha2-256", signature_algorithm: "pkcs1v15" };
      const signature = (await post("sign with Vault", path, body, token)).object("data").string("signature");
      return Buffer.from(signature.replace(/^vault:v\d+:/, ""), "base64").toString("base64url");
    });
}
