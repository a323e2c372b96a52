import { randomUUID } from "node:crypto";
import type { Context } from "../context.ts";
import { hold, jsonBody, Refusal, type Request, route, violate } from "../http.ts";
import type { Agent, Runner } from "../model.ts";
import { rsaKey, verifiedClaims } from "../tokens.ts";

interface BrokerSession {
  id: string;
  runner: Runner;
  agent: Agent;
  messages: { messageType: string; body: object }[];
  wake?: () => void;
  cancelLapse?: () => void;
  /** It has had its job. */
  spent?: boolean;
}

function brokerError(status: number, errorKind: string): never {
  const body = { source: "actions-broker-listener", errorKind, statusCode: status, errorMessage: errorKind };
  throw new Refusal({ status, body });
}

/** What a runner process calls to get its job. */
export function brokerRoutes({ world, tokens, bases }: Context) {
  const sessions = new Map<number, BrokerSession>();
  const usedAssertions = new Set<string>();
  // Message ids pass 2^53 on github.com.
  let lastMessageId = 5_714_371_765_723_164_553n;

  function end(session: BrokerSession) {
    session.cancelLapse?.();
    sessions.delete(session.runner.id);
    world.disconnect(session.runner);
  }

  function keepAlive(session: BrokerSession) {
    session.cancelLapse?.();
    session.cancelLapse = world.clock.after(world.timings.runnerLapse, () => end(session));
  }

  function open(runner: Runner) {
    const send = (messageType: string, body: object) => {
      session.messages.push({ messageType, body });
      session.wake?.();
    };
    const agent: Agent = {
      start(job) {
        session.spent = true;
        const url = `${bases.run}/${job.number}/`;
        send("RunnerJobRequest", { runner_request_id: job.id, run_service_url: url, billing_owner_id: "O_fake" });
      },
      cancel: (job) => send("JobCancellation", { jobId: job.id, timeout: "00:05:00" }),
      dismiss: () => session.wake?.(),
    };
    const session: BrokerSession = { id: randomUUID(), runner, agent, messages: [] };
    sessions.set(runner.id, session);
    keepAlive(session);
    return session;
  }

  const runnerId = (request: Request) => Number(tokens.check(request, "runner"));

  return [
    route("runner-token", "oauth", "POST /oauth2/token/(\\d+)", ({ body, url }, id) => {
      const form = new URLSearchParams(body);
      if (form.get("grant_type") !== "client_credentials") violate(400, "grant_type is not client_credentials");
      const runner = world.runners.get(Number(id));
      const claims = verifiedClaims(form.get("client_assertion") ?? "", rsaKey("runner").publicKey);
      if (!runner || claims?.iss !== runner.clientId || claims.sub !== runner.clientId) {
        return { status: 400, body: { error: "invalid_client", error_description: "The client is not known" } };
      }
      if (!claims.aud?.endsWith(url.pathname)) violate(400, "the assertion is for another audience");
      if (!claims.jti || usedAssertions.has(claims.jti)) violate(400, "the assertion's jti is missing or used");
      if (!(claims.exp - claims.nbf <= 600)) violate(400, "the assertion lives too long");
      usedAssertions.add(claims.jti);
      const { token } = tokens.issue("runner", id);
      return {
        status: 200,
        body: { access_token: token, token_type: "JWT", expires_in: world.timings.runnerToken / 1000 },
      };
    }),

    route("runner-session", "broker", "POST /session", (request) => {
      const runner = world.runners.get(runnerId(request)) ?? brokerError(404, "RunnerNotFound");
      const { ownerName } = jsonBody(request);
      if (sessions.has(runner.id)) brokerError(409, "RunnerSessionConflict");
      return { status: 200, body: { sessionId: open(runner).id, ownerName } };
    }),

    route("runner-close", "broker", "DELETE /session", (request) => {
      const session = sessions.get(runnerId(request));
      if (session) end(session);
      return { status: 200 };
    }),

    route("runner-poll", "broker", "GET /message", async (request) => {
      const session = sessions.get(runnerId(request));
      if (session?.id !== request.url.searchParams.get("sessionId")) brokerError(404, "RunnerSessionInvalid");
      const { runner, messages } = session;
      const dismissed = () => !session.spent && !world.runners.has(runner.id);
      if (world.runners.has(runner.id)) world.connect(runner, session.agent);
      if (messages.length === 0 && !dismissed()) {
        session.cancelLapse?.();
        const held = hold(request, (wake) => world.clock.after(world.timings.pollHold, wake));
        session.wake = held.wake;
        await held.ended;
      }
      // Between polls it may be dead, so it is given no job.
      runner.set?.available.delete(runner);
      keepAlive(session);
      if (dismissed()) brokerError(404, "RunnerNotFound");
      const message = request.signal.aborted ? undefined : messages.shift();
      if (!message) return { status: 202 };
      const rest = JSON.stringify({ messageType: message.messageType, body: JSON.stringify(message.body) });
      const headers = { "content-type": "application/json" };
      return { status: 200, headers, body: `{"messageId":${++lastMessageId},${rest.slice(1)}` };
    }),

    route("runner-acknowledge", "broker", "POST /acknowledge", (request) => {
      runnerId(request);
      return { status: 200 };
    }),
  ];
}
