import type { GitHubAddress } from "./address.ts";
import type { Caller, CallOptions } from "./caller.ts";
import { signInFailure } from "./credentials.ts";
import { failedAs, serverTime } from "./errors.ts";
import { Fields } from "./fields.ts";
import { type Grant, Lease } from "./lease.ts";
import type { Rest, RestCall } from "./rest.ts";

interface Admin {
  url: string;
  token: string;
}

export interface ServiceCall extends CallOptions {
  method: string;
  path: string;
  query?: Record<string, string>;
  body?: unknown;
  /** Sent instead of the admin token. */
  token?: string;
}

const PERMISSION = {
  organization: 'the credential needs write access to the organization\'s "Self-hosted runners"',
  repository: 'the credential needs write access to the repository\'s "Administration"',
  enterprise: "an enterprise needs a personal access token with manage_runners:enterprise",
};

async function signIn(address: GitHubAddress, rest: Rest, authorized: RestCall): Promise<Grant<Admin>> {
  let operation = "create a registration token";
  const registration = await authorized(
    operation,
    (request) =>
      request(`POST ${address.scope}/actions/runners/registration-token`).catch((error: unknown) =>
        signInFailure(error, `check that ${address.url} exists; ${PERMISSION[address.kind]}`),
      ),
    { retries: 0 },
  );
  const remoteAuth = `RemoteAuth ${new Fields(registration.data, operation).string("token")}`;

  operation = "sign in to the Actions service";
  const response = await rest
    .as(remoteAuth, operation)("POST /actions/runner-registration", {
      data: { url: address.url, runner_event: "register" },
    })
    .catch((error: unknown) => {
      // A new registration token takes a moment to be known everywhere.
      if (failedAs(error, "unauthorized")) throw error.as({ transient: true });
      return signInFailure(error, "check that GitHub Actions is enabled");
    });
  const answer = new Fields(response.data, operation);
  const token = answer.string("token");
  const claims = Fields.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString(), operation);
  const lifetimeMs = claims.number("exp") * 1000 - serverTime({ headers: { date: response.headers.date } });
  return { value: { url: answer.string("url").replace(/\/+$/, ""), token }, lifetimeMs: Math.max(lifetimeMs, 1000) };
}

/** Authenticated calls to the Actions service, whose address is learnt by signing in. */
export class ActionsService {
  readonly #admin: Lease<Admin>;
  readonly #caller: Caller;

  constructor(address: GitHubAddress, rest: Rest, authorized: RestCall, caller: Caller) {
    this.#caller = caller;
    this.#admin = new Lease({
      obtain: () => signIn(address, rest, authorized),
      renewEarlyMs: 60_000,
      delays: caller.policy,
    });
  }

  /** `read` runs inside the retries, so an unreadable answer is asked for again. */
  call<T>(operation: string, call: ServiceCall, read: (answer: Fields) => T): Promise<T> {
    const { method, path, query, body, token, signal } = call;
    const send = async (admin: Admin) => {
      const { status, text } = await this.#caller.send(operation, {
        method,
        url: `${admin.url}${path}?${new URLSearchParams({ ...query, "api-version": "6.0-preview" }).toString()}`,
        headers: { authorization: `Bearer ${token ?? admin.token}`, "content-type": "application/json" },
        body: body === undefined ? undefined : JSON.stringify(body),
        signal,
      });
      return read(Fields.parse(status === 204 ? "{}" : text, operation));
    };
    return this.#caller.retrying(
      async () => (token ? send(await this.#admin.get(signal)) : this.#admin.with(send, signal)),
      call,
    );
  }
}
