import type { Context } from "./context.ts";
import { hold, type Reply, type Request } from "./http.ts";
import { envelope, queueOf } from "./routes/queue.ts";

/** "reset" closes the connection with no answer. */
export type Outcome = Reply | "reset";

interface Occasion {
  context: Context;
  request: Request;
  /** Lets the request take effect. */
  proceed(this: void): Promise<Reply>;
  /** How long a rate limit lasts. */
  seconds: number;
}

const answer = (status: number, message: string, headers?: Reply["headers"]) => ({
  status,
  headers,
  body: { message },
});

const ANY_ROUTE = {
  "server-error": ({ context }) => answer(context.world.random.pick([500, 502, 503]), "Server Error"),
  "too-many-requests": ({ seconds }) => answer(429, "Too Many Requests", { "retry-after": String(seconds) }),
  "too-many-requests-bare": () => ({ status: 429 }),
  "primary-limit": ({ context, seconds }) =>
    answer(403, "API rate limit exceeded", {
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": String(Math.ceil(context.world.clock.now() / 1000) + seconds),
    }),
  /** Names no time, so a client must wait a minute. */
  "secondary-limit": () => answer(403, "You have exceeded a secondary rate limit."),
  unauthorized: () => answer(401, "Bad credentials"),
  forbidden: () => answer(403, "Resource not accessible by integration"),
  html: () => ({ status: 200, headers: { "content-type": "text/html" }, body: "<html>Unicorn!</html>" }),
  empty: () => ({ status: 200 }),
  async truncated({ proceed }) {
    const reply = await proceed();
    return { ...reply, body: reply.body && JSON.stringify(reply.body).slice(0, 20) };
  },
  reset: () => "reset",
  async hang({ request }) {
    await hold(request, () => () => {}).ended;
    return "reset";
  },
  async "lost-response"({ proceed }) {
    await proceed();
    return "reset";
  },
} satisfies Record<string, (occasion: Occasion) => Outcome | Promise<Outcome>>;

const POLL_ONLY = {
  "instant-202": () => ({ status: 202 }),
  duplicate({ context, request, proceed }) {
    const { set } = queueOf(context, request);
    return set.lastDelivered ? envelope(context.world, set, set.lastDelivered) : proceed();
  },
  /** Statistics that deny what the body says. */
  async "wrong-statistics"({ proceed }) {
    const reply = await proceed();
    const body = reply.body as { statistics?: object } | undefined;
    if (body?.statistics) body.statistics = { ...body.statistics, totalAssignedJobs: 0, totalRunningJobs: 0 };
    return reply;
  },
} satisfies Record<string, (occasion: Occasion) => Outcome | Promise<Outcome>>;

export const FAULTS = { ...ANY_ROUTE, ...POLL_ONLY };
export type Fault = keyof typeof FAULTS;

export interface Injection {
  /** A route's name, or `*`. */
  route: string;
  fault: Fault;
  times?: number;
  seconds?: number;
}

export interface Chaos {
  /** The share of requests that fail. */
  rate: number;
  /** All by default. */
  faults?: Fault[];
  /** By default all but a runner's own. */
  routes?: string[];
  /** Without `routes`: the services whose routes fail. */
  bases?: string[];
}

export class FaultPlan {
  injections: Injection[] = [];
  chaos: Chaos | undefined;

  next({ world }: Context, route: { name: string; base: string }): { fault: Fault; seconds?: number } | undefined {
    const fits = (fault: string) => route.name === "poll" || !(fault in POLL_ONLY);
    const injection = this.injections.find((each) => [route.name, "*"].includes(each.route) && fits(each.fault));
    if (injection) {
      injection.times = (injection.times ?? 1) - 1;
      this.injections = this.injections.filter((each) => each.times !== 0);
      return injection;
    }
    const { chaos } = this;
    const covered =
      chaos?.routes?.includes(route.name) ?? (chaos?.bases ?? ["api", "service", "queue"]).includes(route.base);
    if (!chaos || !covered || world.random() >= chaos.rate) return undefined;
    const fault = world.random.pick((chaos.faults ?? (Object.keys(FAULTS) as Fault[])).filter(fits));
    return fault && { fault };
  }
}
