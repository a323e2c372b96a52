import {
  constants,
  createPublicKey,
  generateKeyPairSync,
  type KeyLike,
  type KeyPairKeyObjectResult,
  randomBytes,
  verify,
} from "node:crypto";
import { type Request, refuse, violate } from "./http.ts";
import type { World } from "./world.ts";

export type TokenKind = "installation" | "registration" | "admin" | "queue" | "runner" | "job";

export const PERSONAL_TOKEN = "ghp_fakePersonalAccessToken0123456789abc";
export const APP = { appId: "4242", clientId: "Iv23liFakeClient", installationId: 77 };

const keys = new Map<string, KeyPairKeyObjectResult>();

/** Making an RSA key takes longer than a whole job here, so each purpose has one for the life of the process. */
export function rsaKey(purpose: string) {
  if (!keys.has(purpose)) keys.set(purpose, generateKeyPairSync("rsa", { modulusLength: 2048 }));
  return keys.get(purpose) as KeyPairKeyObjectResult;
}

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** A JWT's claims, if this key signed it. */
export function verifiedClaims(jwt: string, key: KeyLike, algorithm: "RS256" | "PS256" = "RS256") {
  const [header, claims, signature = ""] = jwt.split(".");
  const decode = (part: string) => JSON.parse(Buffer.from(part, "base64url").toString());
  const padding = algorithm === "PS256" ? constants.RSA_PKCS1_PSS_PADDING : constants.RSA_PKCS1_PADDING;
  const verifier = { key: typeof key === "string" ? createPublicKey(key) : key, padding };
  const signed = verify("sha256", Buffer.from(`${header}.${claims}`), verifier, Buffer.from(signature, "base64url"));
  return signed && decode(header).alg === algorithm ? decode(claims) : undefined;
}

/** Each token has one kind and one expiry, and is refused on the routes of every other kind. */
export class Tokens {
  readonly #issued = new Map<string, { kind: TokenKind; subject: string; expiresAt: number }>();
  readonly world: World;

  constructor(world: World) {
    this.world = world;
    this.#issued.set(PERSONAL_TOKEN, { kind: "installation", subject: "", expiresAt: Infinity });
  }

  issue(kind: TokenKind, subject = "") {
    const now = this.world.clock.now();
    const expiresAt = now + this.world.timings[`${kind}Token`];
    const secret = randomBytes(18).toString("hex");
    const claims = { sub: subject, nbf: Math.floor(now / 1000) - 60, exp: Math.floor(expiresAt / 1000) };
    const opaque = { installation: `ghs_${secret}`, registration: `A${secret.toUpperCase()}` };
    const token = opaque[kind] ?? `${encode({ typ: "JWT", alg: "RS256" })}.${encode(claims)}.${secret}`;
    this.#issued.set(token, { kind, subject, expiresAt });
    return { token, expiresAt };
  }

  /** Gives the subject of the request's token. */
  check({ headers }: Request, kind: TokenKind, scheme = /^(bearer|token)$/i) {
    const [given = "", token = ""] = headers.authorization?.split(" ") ?? [];
    const issued = this.#issued.get(token);
    if (issued && issued.kind !== kind) violate(401, `a ${issued.kind} token was sent where a ${kind} token belongs`);
    if (issued && !scheme.test(given)) violate(401, `a ${kind} token was sent as "${given}"`);
    if (!issued || issued.expiresAt <= this.world.clock.now()) {
      refuse(401, "Bad credentials", kind === "installation" ? undefined : "InvalidTokenException");
    }
    return issued.subject;
  }

  /** Ends one token, or all of a kind, before their time. */
  expire(tokenOrKind: string) {
    const one = this.#issued.get(tokenOrKind);
    if (one) one.expiresAt = 0;
    else {
      for (const [token, issued] of this.#issued) {
        if (issued.kind === tokenOrKind && token !== PERSONAL_TOKEN) issued.expiresAt = 0;
      }
    }
  }

  /** Every token so far, to search logs for. */
  all() {
    return [...this.#issued.keys()];
  }
}
