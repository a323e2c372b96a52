import { randomUUID } from "node:crypto";
import type { Context } from "../context.ts";
import { hold, jsonBody, type Reply, type Request, refuse, route, violate } from "../http.ts";
import type { ScaleSet, Session } from "../model.ts";
import type { World } from "../world.ts";
import { list, ownSet, SETS, showSet } from "./scale-sets.ts";

const BATCH_SIZE = 50;

export const envelope = (world: World, set: ScaleSet, batch: ScaleSet["log"][number]): Reply => ({
  status: 200,
  body: {
    messageId: batch.id,
    messageType: "RunnerScaleSetJobMessages",
    statistics: world.statistics(set),
    body: JSON.stringify(batch.jobs),
  },
});

/** The set whose queue token the request carries. */
export function queueOf({ world, tokens }: Context, request: Request) {
  const [setId, sessionId] = tokens.check(request, "queue").split("/");
  const set = world.sets.get(Number(setId));
  if (set?.session?.id !== sessionId) refuse(404, "No such session", "RunnerScaleSetSessionNotFoundException");
  return { set, session: set.session };
}

export function queueRoutes(context: Context) {
  const { world, tokens, bases } = context;
  const query = world.options.queueUrlHasQuery ? "?shard=7" : "";

  function keepAlive(set: ScaleSet, session: Session) {
    session.cancelLapse?.();
    if (session.polls.size > 0 || set.session !== session) return;
    session.cancelLapse = world.clock.after(world.timings.sessionLapse, () => world.endSession(set));
  }

  function grant(set: ScaleSet, session: Session): Reply {
    if (session.token) tokens.expire(session.token);
    session.token = tokens.issue("queue", `${set.id}/${session.id}`).token;
    keepAlive(set, session);
    const body = {
      sessionId: session.id,
      ownerName: session.owner,
      runnerScaleSet: showSet(context, set),
      messageQueueUrl: `${bases.queue}/message${query}`,
      messageQueueAccessToken: session.token,
      statistics: world.statistics(set),
    };
    return { status: 200, body };
  }

  function ownSession(request: Request, setId: string, sessionId: string) {
    const set = ownSet(context, request, setId);
    if (set.session?.id !== sessionId) refuse(404, "No such session", "RunnerScaleSetSessionNotFoundException");
    return { set, session: set.session };
  }

  function queueRequest(request: Request) {
    if (query && request.url.searchParams.get("shard") !== "7") violate(400, "the queue URL's query was dropped");
    return queueOf(context, request);
  }

  return [
    route("open-session", "service", `POST ${SETS}/(\\d+)/sessions`, (request, id) => {
      const set = ownSet(context, request, id);
      const owner = jsonBody(request).ownerName || violate(400, "ownerName is missing");
      if (set.session) {
        refuse(409, `The set has an active session for ${set.session.owner}`, "RunnerScaleSetSessionConflictException");
      }
      set.session = { id: randomUUID(), owner, token: "", polls: new Set() };
      return grant(set, set.session);
    }),

    route("refresh-session", "service", `PATCH ${SETS}/(\\d+)/sessions/([\\w-]+)`, (request, id, sessionId) => {
      const { set, session } = ownSession(request, id, sessionId);
      return grant(set, session);
    }),

    route("close-session", "service", `DELETE ${SETS}/(\\d+)/sessions/([\\w-]+)`, (request, id, sessionId) => {
      world.endSession(ownSession(request, id, sessionId).set);
      return { status: 204 };
    }),

    route("acquire", "service", `POST ${SETS}/(\\d+)/acquirejobs`, (request) => {
      if (world.options.assignment !== "acquire") return { status: 404, body: "404 page not found" };
      const { set } = queueOf(context, request);
      const wanted = new Set(jsonBody(request));
      const won = [...world.queued].filter((job) => wanted.has(job.number) && job.offeredTo.has(set));
      for (const job of won) world.assign(job, set);
      return list(won.map((job) => job.number));
    }),

    route("poll", "queue", "GET /message", async (request) => {
      const { set, session } = queueRequest(request);
      const { accept = "", "x-scalesetmaxcapacity": capacity = "" } = request.headers;
      if (!accept.includes("api-version=6.0-preview")) violate(400, "a poll's Accept header lacks the api-version");
      if (!/^\d+$/.test(capacity)) violate(400, "X-ScaleSetMaxCapacity is not a whole number");
      const after = Number(request.url.searchParams.get("lastMessageId") ?? 0);
      const deadline = world.clock.now() + world.timings.pollHold;
      set.capacity = Number(capacity);
      for (;;) {
        if (set.session !== session) refuse(404, "No such session", "RunnerScaleSetSessionNotFoundException");
        if (request.signal.aborted) return { status: 202 };
        world.fill(set, Number(capacity));
        let batch = set.log.find(({ id }) => id > after);
        if (!batch && set.pending.length > 0) {
          batch = { id: world.nextId(), jobs: set.pending.splice(0, BATCH_SIZE) };
          set.log.push(batch);
        }
        keepAlive(set, session);
        if (batch) {
          set.lastDelivered = batch;
          return envelope(world, set, batch);
        }
        if (world.clock.now() >= deadline) return { status: 202 };

        const held = hold(request, (wake) => world.clock.after(deadline - world.clock.now(), wake));
        const poll = { capacity: Number(capacity), wake: held.wake };
        session.polls.add(poll);
        keepAlive(set, session);
        await held.ended;
        session.polls.delete(poll);
        keepAlive(set, session);
      }
    }),

    route("acknowledge", "queue", "DELETE /message/(\\d+)", (request, id) => {
      const { set } = queueRequest(request);
      const index = set.log.findIndex((batch) => batch.id === Number(id));
      if (index < 0) refuse(404, "No such message");
      set.log.splice(index, 1);
      return { status: 204 };
    }),
  ];
}
