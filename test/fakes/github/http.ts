export interface Request {
  method: string;
  url: URL;
  /** Lower-case names. */
  headers: Record<string, string | undefined>;
  body: string;
  /** Aborts when the client goes away. */
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** Text is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** Thrown by a route to answer at once. A `violation` is a mistake that no correct client makes. */
export class Refusal extends Error {
  readonly reply: Reply;
  readonly violation: string | undefined;

  constructor(reply: Reply, violation?: string) {
    super(`HTTP ${reply.status}`);
    this.reply = reply;
    this.violation = violation;
  }
}

export function refuse(status: number, message: string, typeName?: string): never {
  const qualified = typeName && `GitHub.DistributedTask.WebApi.${typeName}, GitHub.DistributedTask.WebApi`;
  throw new Refusal({ status, body: { message, typeName: qualified } });
}

export function violate(status: number, message: string): never {
  throw new Refusal({ status, body: { message } }, message);
}

export function jsonBody({ body, headers }: Request) {
  if (!headers["content-type"]?.includes("json")) violate(415, "the body is not marked as JSON");
  try {
    return JSON.parse(body);
  } catch {
    return violate(400, "the body is not JSON");
  }
}

/** Waits on `after`'s clock until `wake` is called, the time is up or the client leaves. */
export function hold(request: Request, after: (action: () => void) => () => void) {
  let wake = () => {};
  const ended = new Promise<void>((resolve) => {
    const cancel = after(() => wake());
    wake = () => {
      cancel();
      request.signal.removeEventListener("abort", wake);
      resolve();
    };
    request.signal.addEventListener("abort", wake);
  });
  return { ended, wake };
}

export type Base = "api" | "service" | "queue" | "oauth" | "broker" | "run";

export interface Route {
  /** What faults and the request log call it. */
  name: string;
  base: Base;
  method: string;
  /** A regular expression for the path under the base. Its groups become `parameters`. */
  path: string;
  handle(request: Request, ...parameters: string[]): Reply | Promise<Reply>;
}

/** `route("mint", "service", "POST /path/(\\d+)", handle)` */
export function route(name: string, base: Base, line: string, handle: Route["handle"]): Route {
  const [method, path] = line.split(" ");
  return { name, base, method, path, handle };
}

export function basesOf(origin: string): Record<Base, string> {
  const { protocol, host, hostname, port } = new URL(origin);
  if (hostname !== "github.com" && !hostname.endsWith(".ghe.com")) {
    return {
      api: `${origin}/api/v3`,
      service: `${origin}/_services/pipelines/tenant`,
      queue: `${origin}/_services/queue`,
      oauth: `${origin}/_services/token`,
      broker: `${origin}/_services/broker`,
      run: `${origin}/_services/run`,
    };
  }
  const actions = (name: string) => `${protocol}//${name}.actions.githubusercontent.com${port && `:${port}`}`;
  return {
    api: `${protocol}//api.${host}`,
    service: `${actions("broker")}/rest`,
    queue: `${actions("broker")}/scalesets`,
    oauth: actions("tokenghub"),
    broker: actions("broker"),
    run: actions("run"),
  };
}
