import { constants, createCipheriv, publicEncrypt, randomBytes, randomUUID } from "node:crypto";
import type { Line } from "../classic.ts";
import { type Context, SCOPE, scopeOf } from "../context.ts";
import { hold, jsonBody, Refusal, type Reply, type Request, refuse, route, violate } from "../http.ts";
import { jitConfig } from "../jit.ts";
import type { Agent, Job, Runner } from "../model.ts";
import { rsaKey, verifiedClaims } from "../tokens.ts";

const POOL = "/_apis/distributedtask/pools/1";

interface BrokerSession extends Line {
  id: string;
  agent: Agent;
  key?: Buffer;
  messages: { messageType: string; body: object }[];
  /** In the older flow: the id of the message that was sent, and is not deleted yet. */
  undeleted?: bigint;
  wake?: () => void;
  cancelLapse?: () => void;
  /** It has had its job. */
  spent?: boolean;
  pollsSinceSpent: number;
}

function brokerError(status: number, errorKind: string): never {
  const body = { source: "actions-broker-listener", errorKind, statusCode: status, errorMessage: errorKind };
  throw new Refusal({ status, body });
}

/** How a runner registers by itself, and what it calls to get its job. */
export function brokerRoutes(context: Context) {
  const { world, tokens, bases, classic } = context;
  const sessions = classic.sessions as Map<number, BrokerSession>;
  const usedAssertions = new Set<string>();
  const signIns = new WeakMap<Runner, number>();
  const optionsFor = (runner: Runner | undefined) => (runner?.labels && world.options.classic) ?? {};
  // Message ids pass 2^53 on github.com.
  let lastMessageId = 5_714_371_765_723_164_553n;

  function keepAlive(session: BrokerSession) {
    session.cancelLapse?.();
    session.cancelLapse = world.clock.after(world.timings.runnerLapse, () => session.end());
  }

  function createSession(runner: Runner) {
    const request = (id: string, job: Job) =>
      session.send("RunnerJobRequest", {
        runner_request_id: id,
        run_service_url: `${bases.run}/${job.number}/`,
        billing_owner_id: "O_fake",
        should_acknowledge: runner.labels && job.number % 2 === 0,
      });
    const session: BrokerSession = {
      id: randomUUID(),
      runner,
      key: optionsFor(runner).encryption && randomBytes(32),
      messages: [],
      pollsSinceSpent: 0,
      send(messageType, body) {
        session.messages.push({ messageType, body });
        session.wake?.();
      },
      offer: ({ id, job }) => request(id, job),
      end() {
        session.cancelLapse?.();
        sessions.delete(runner.id);
        world.disconnect(runner);
        classic.stopAsking(session);
        session.wake?.();
      },
      agent: {
        start(job) {
          session.spent = true;
          request(job.id, job);
        },
        cancel: (job) => session.send("JobCancellation", { jobId: job.id, timeout: "00:05:00" }),
        dismiss() {
          classic.stopAsking(session);
          session.wake?.();
        },
      },
    };
    sessions.set(runner.id, session);
    keepAlive(session);
    return session;
  }

  const runnerId = (request: Request) => Number(tokens.check(request, "runner"));

  function open(request: Request): Reply {
    const runner = world.runners.get(runnerId(request)) ?? brokerError(404, "RunnerNotFound");
    const { ownerName, agent, useFipsEncryption } = jsonBody(request);
    const { minimumVersion, encryption } = optionsFor(runner);
    if (agent?.id !== runner.id || agent.name !== runner.name) violate(400, "the session is for another runner");
    if (minimumVersion?.localeCompare(agent.version, "en", { numeric: true }) > 0) {
      refuse(400, `Runner version v${agent.version} is deprecated and cannot receive messages.`);
    }
    if (sessions.has(runner.id)) brokerError(409, "RunnerSessionConflict");
    const { id, key } = createSession(runner);
    const wrapping = {
      key: rsaKey("runner").publicKey,
      padding: constants.RSA_PKCS1_OAEP_PADDING,
      oaepHash: useFipsEncryption ? "sha256" : "sha1",
    };
    const encrypted = encryption === "wrapped";
    const encryptionKey = key && {
      encrypted,
      value: (encrypted ? publicEncrypt(wrapping, key) : key).toString("base64"),
    };
    return { status: 200, body: { sessionId: id, ownerName, useFipsEncryption, encryptionKey } };
  }

  function close(request: Request): Reply {
    sessions.get(runnerId(request))?.end();
    return { status: 200 };
  }

  function sessionOf(request: Request) {
    const session = sessions.get(runnerId(request));
    return session?.id === request.url.searchParams.get("sessionId")
      ? session
      : brokerError(404, "RunnerSessionInvalid");
  }

  function envelope(messageType: string, content: object, key?: Buffer): Reply {
    let fields: object = { body: JSON.stringify(content) };
    if (key) {
      const iv = randomBytes(16);
      const cipher = createCipheriv("aes-256-cbc", key, iv);
      const body = Buffer.concat([cipher.update(`\uFEFF${JSON.stringify(content)}`), cipher.final()]);
      fields = { iv: iv.toString("base64"), body: body.toString("base64") };
    }
    const rest = JSON.stringify({ messageType, ...fields });
    const headers = { "content-type": "application/json" };
    return { status: 200, headers, body: `{"messageId":${++lastMessageId},${rest.slice(1)}` };
  }

  async function poll(request: Request, encrypts: boolean): Promise<Reply> {
    const session = sessionOf(request);
    const { runner, messages } = session;
    const { spentSessions, ignoresStatus } = optionsFor(runner);
    if (spentSessions && runner.job) {
      return ++session.pollsSinceSpent < 3 ? { status: 200 } : refuse(401, "The runner is spent");
    }
    const dismissed = () => !session.spent && !world.runners.has(runner.id);
    if (world.runners.has(runner.id)) world.connect(runner, session.agent);
    const asks = runner.labels && (ignoresStatus || request.url.searchParams.get("status") === "Online");
    if (asks && messages.length === 0 && !dismissed()) classic.ask(session);
    if (messages.length === 0 && !dismissed()) {
      session.cancelLapse?.();
      const held = hold(request, (wake) => world.clock.after(world.timings.pollHold, wake));
      session.wake = held.wake;
      await held.ended;
      // A later poll of the same session has taken over.
      if (session.wake !== held.wake) return { status: 202 };
    }
    // Between polls it may be dead, so it is given no job.
    runner.set?.available.delete(runner);
    classic.stopAsking(session);
    if (sessions.get(runner.id) !== session) brokerError(404, "RunnerSessionInvalid");
    keepAlive(session);
    if (dismissed()) brokerError(404, "RunnerNotFound");
    const message = request.signal.aborted ? undefined : messages.shift();
    return message ? envelope(message.messageType, message.body, encrypts ? session.key : undefined) : { status: 202 };
  }

  function versioned(request: Request, version: string) {
    if (request.url.searchParams.get("api-version") !== version) violate(400, `the api-version is not ${version}`);
    return request;
  }

  return [
    route("register-runner", "api", `POST ${SCOPE}/actions/runners/generate-jitconfig`, (request, restScope) => {
      tokens.check(request, "installation");
      const scope = scopeOf(restScope);
      const { name, labels, runner_group_id: groupId } = jsonBody(request);
      if (world.options.scopes?.includes(scope) === false) refuse(404, "Not Found");
      if (!name || name.length > 64) violate(422, "a runner's name must have 1 to 64 characters");
      if (!labels?.length || !world.groups[groupId - 1]) violate(422, "a runner needs labels and a runner group");
      if (world.findRunner(scope, name)) refuse(409, `Already exists - A runner with the name ${name} already exists.`);
      const runner = Object.assign(world.addRunner(scope, name), { labels, groupId });
      return { status: 201, body: { runner: { id: runner.id, name }, encoded_jit_config: jitConfig(context, runner) } };
    }),

    route("runner-token", "oauth", "POST /oauth2/token/(\\d+)", ({ body, url }, id) => {
      const failure = (error: string, error_description: string) => ({
        status: 400,
        body: { error, error_description },
      });
      const form = new URLSearchParams(body);
      if (form.get("grant_type") !== "client_credentials") violate(400, "grant_type is not client_credentials");
      const runner = world.runners.get(Number(id));
      const { fips, signInLag = 0 } = optionsFor(runner);
      const assertion = form.get("client_assertion") ?? "";
      const claims = verifiedClaims(assertion, rsaKey("runner").publicKey, fips ? "PS256" : "RS256");
      if (!runner || claims?.iss !== runner.clientId || claims.sub !== runner.clientId) {
        return failure("invalid_client", "The client is not known");
      }
      if (!claims.aud?.endsWith(url.pathname)) violate(400, "the assertion is for another audience");
      if (!claims.jti || usedAssertions.has(claims.jti)) violate(400, "the assertion's jti is missing or used");
      if (!(claims.exp - claims.nbf <= 600)) violate(400, "the assertion lives too long");
      usedAssertions.add(claims.jti);
      if (runner.labels && Math.abs(claims.nbf * 1000 - world.clock.now()) > 300_000) {
        return failure("invalid_client", "The token is not valid at the server's time");
      }
      signIns.set(runner, (signIns.get(runner) ?? 0) + 1);
      if (signIns.get(runner) <= signInLag) return failure("invalid_request", `Registration ${id} was not found.`);
      const { token } = tokens.issue("runner", id);
      return {
        status: 200,
        body: { access_token: token, token_type: "JWT", expires_in: world.timings.runnerToken / 1000 },
      };
    }),

    route("runner-session", "broker", "POST /session", open),
    route("runner-close", "broker", "DELETE /session", close),
    route("runner-poll", "broker", "GET /message", (request) => poll(request, false)),
    route("runner-acknowledge", "broker", "POST /acknowledge", (request) => {
      runnerId(request);
      return { status: 200 };
    }),

    route("pool-session", "broker", `POST ${POOL}/sessions`, (request) => open(versioned(request, "5.1-preview.1"))),
    route("pool-close", "broker", `DELETE ${POOL}/sessions/.+`, (request) =>
      close(versioned(request, "5.1-preview.1")),
    ),
    route("pool-poll", "broker", `GET ${POOL}/messages`, async (request) => {
      const session = sessionOf(versioned(request, "6.0-preview.1"));
      if (optionsFor(session.runner).flow === "redirect") {
        return envelope("BrokerMigration", { brokerBaseUrl: `${bases.broker}/` }, session.key);
      }
      const reply = await poll(request, true);
      if (reply.body) session.undeleted = lastMessageId;
      return reply;
    }),
    route("pool-delete-message", "broker", `DELETE ${POOL}/messages/(\\d+)`, (request, id) => {
      if (sessionOf(request).undeleted !== BigInt(id)) violate(404, `message ${id} was never sent`);
      return { status: 204 };
    }),
  ];
}
