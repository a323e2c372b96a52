import { randomUUID } from "node:crypto";
import type { Random } from "./clock.ts";
import type { Context } from "./context.ts";
import { FAULTS, FaultPlan, type Outcome } from "./faults.ts";
import { Refusal, type Reply, type Request, type Route, violate } from "./http.ts";

export interface Answer {
  status: number;
  headers: Record<string, string>;
  text: string;
}

export interface LoggedRequest {
  route: string;
  method: string;
  url: string;
  /** Real time. */
  at: number;
  /** Absent while it is held, and 0 when no answer was sent. */
  status?: number;
  fault?: string;
}

const LOG_LIMIT = 50_000;

function vary(value: unknown, random: Random, capital: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => vary(item, random, capital));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    (capital ? key[0].toUpperCase() : key[0].toLowerCase()) + key.slice(1),
    vary(item, random, capital),
  ]);
  return Object.fromEntries(random() < 0.3 ? [...entries, ["addedLater", { by: "GitHub" }]] : entries);
}

/** Finds a request's route, applies faults, limits and quirks, and keeps the log. */
export class Router {
  readonly faults = new FaultPlan();
  readonly violations: string[] = [];
  readonly counts: Record<string, number> = {};
  log: LoggedRequest[] = [];
  latencyMs: number;
  readonly #routes: (Route & { pattern: RegExp })[] = [];
  #rest = { used: 0, resetAt: 0 };
  readonly context: Context;

  constructor(context: Context) {
    this.context = context;
    this.latencyMs = context.world.options.latencyMs ?? 0;
  }

  /** Later routes win over earlier ones. */
  add(routes: Route[]) {
    // Enterprise Server has one host, under whatever name reaches it.
    const oneHost = this.context.bases.api.endsWith("/api/v3");
    for (const route of routes) {
      const { host, pathname } = new URL(this.context.bases[route.base]);
      const pattern = new RegExp(`^${oneHost ? "[^/]+" : host}${pathname.replace(/\/$/, "")}${route.path}$`);
      this.#routes.unshift({ ...route, pattern });
    }
  }

  has(name: string) {
    return this.#routes.some((route) => route.name === name);
  }

  async handle(request: Request): Promise<Answer | "reset"> {
    const { method, url } = request;
    const target = url.host + url.pathname;
    const route = this.#routes.find((each) => each.method === method && each.pattern.test(target));
    const entry: LoggedRequest = { route: route?.name ?? "unknown", method, url: url.href, at: Date.now() };
    if (this.log.push(entry) > 2 * LOG_LIMIT) this.log = this.log.slice(-LOG_LIMIT);
    this.counts[entry.route] = (this.counts[entry.route] ?? 0) + 1;

    let outcome: Outcome = { status: 404, body: "404 page not found" };
    if (route) {
      const proceed = () => this.#guarded(entry, () => this.#serve(route, request, route.pattern.exec(target) ?? []));
      const { fault, seconds = 1 } = this.faults.next(this.context, route) ?? {};
      entry.fault = fault;
      const occasion = { context: this.context, request, proceed, seconds };
      outcome = await (fault ? this.#guarded(entry, () => FAULTS[fault](occasion)) : proceed());
    }
    if (this.latencyMs > 0) await new Promise((done) => setTimeout(done, this.latencyMs));
    entry.status = outcome === "reset" ? 0 : outcome.status;
    return outcome === "reset" ? outcome : this.#render(outcome, route);
  }

  async #guarded<T>(entry: LoggedRequest, serve: () => T | Promise<T>): Promise<T | Reply> {
    try {
      return await serve();
    } catch (error) {
      const violation = error instanceof Refusal ? error.violation : `the fake failed: ${(error as Error).stack}`;
      if (violation) this.violations.push(`${entry.route}: ${violation}`);
      return error instanceof Refusal ? error.reply : { status: 500 };
    }
  }

  #serve(route: Route, request: Request, [, ...parameters]: string[]) {
    const { world } = this.context;
    if (!request.headers["user-agent"]) violate(403, "the request has no User-Agent");
    if (route.base === "service" && request.url.searchParams.get("api-version") !== "6.0-preview") {
      violate(400, "the api-version is not 6.0-preview");
    }
    if (route.base === "api") {
      if (world.clock.now() >= this.#rest.resetAt) this.#rest = { used: 0, resetAt: world.clock.now() + 3_600_000 };
      if (++this.#rest.used > this.#restLimit) return { status: 403, body: { message: "API rate limit exceeded" } };
    }
    return route.handle(request, ...parameters.map(decodeURIComponent));
  }

  get #restLimit() {
    return this.context.world.options.restLimit ?? 15_000;
  }

  #render({ status, headers, body }: Reply, route: Route | undefined): Answer {
    const { clock, random, options } = this.context.world;
    const quirky = options.quirks !== false && (route?.base === "service" || route?.base === "queue");
    const isJson = typeof body === "object";
    const json = () =>
      quirky
        ? (random() < 0.3 ? "\uFEFF" : "") + JSON.stringify(vary(body, random, random() < 0.3))
        : JSON.stringify(body);
    const limits = route?.base === "api" && {
      "x-ratelimit-limit": String(this.#restLimit),
      "x-ratelimit-used": String(this.#rest.used),
      "x-ratelimit-remaining": String(Math.max(0, this.#restLimit - this.#rest.used)),
      "x-ratelimit-reset": String(Math.ceil(this.#rest.resetAt / 1000)),
      "x-ratelimit-resource": "core",
    };
    return {
      status,
      text: isJson ? json() : ((body as string | undefined) ?? ""),
      headers: {
        date: new Date(clock.now()).toUTCString(),
        [route?.base === "api" ? "x-github-request-id" : "activityid"]: randomUUID(),
        ...(isJson && { "content-type": "application/json; charset=utf-8" }),
        ...limits,
        ...headers,
      },
    };
  }
}
