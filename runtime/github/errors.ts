import type { HttpResponse } from "./transport.ts";

export type FailureKind =
  /** Bad credentials, or a missing permission or installation. */
  | "unauthorized"
  | "rate-limited"
  | "not-found"
  | "conflict"
  /** No answer, a server error or an unreadable answer. The call may still have taken effect. */
  | "unavailable"
  | "refused";

interface Details {
  kind: FailureKind;
  status?: number;
  typeName?: string;
  detail?: string;
  retryAfterMs?: number;
  transient?: boolean;
  skewMs?: number;
  cause?: unknown;
}

/** A failed call to GitHub or Vault. It holds no request, so it is safe to log. */
export class GitHubError extends Error {
  override readonly name = "GitHubError";
  readonly kind: FailureKind;
  /** 0 when no answer came. */
  readonly status: number;
  /** The Actions service's exception name, or "". */
  readonly typeName: string;
  /** The server's own message, or "". */
  readonly detail: string;
  /** Whether the same call may succeed if repeated. */
  readonly transient: boolean;
  readonly retryAfterMs: number | undefined;
  /** How far the server's clock was ahead of ours. */
  readonly skewMs: number;

  constructor(message: string, details: Details) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.kind = details.kind;
    this.status = details.status ?? 0;
    this.typeName = details.typeName ?? "";
    this.detail = details.detail ?? "";
    this.transient = details.transient ?? (this.kind === "unavailable" || this.kind === "rate-limited");
    this.retryAfterMs = details.retryAfterMs;
    this.skewMs = details.skewMs ?? 0;
  }

  /** The same failure, judged differently by a caller that knows more. */
  as(changes: Partial<Details>, message = this.message): GitHubError {
    const { kind, status, typeName, detail, transient, retryAfterMs, skewMs } = this;
    return new GitHubError(message, { kind, status, typeName, detail, transient, retryAfterMs, skewMs, ...changes });
  }
}

export const failedAs = (error: unknown, kind: FailureKind): error is GitHubError =>
  error instanceof GitHubError && error.kind === kind;

/** For `.catch`: what is not there becomes undefined. */
export function absent(error: unknown): undefined {
  if (!failedAs(error, "not-found")) throw error;
}

/** The server's clock, which decides when its tokens and limits end. */
export function serverTime({ headers }: Pick<HttpResponse, "headers">): number {
  return Date.parse(headers.date ?? "") || Date.now();
}

const LONGEST_WAIT_MS = 3_600_000;

function requestedWait(response: HttpResponse, message: string): number | undefined {
  const { "retry-after": after, "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset } = response.headers;
  let wait = Number.NaN;
  if (after) wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - serverTime(response);
  else if (response.status !== 403 && response.status !== 429) return undefined;
  else if (remaining === "0") wait = Number(reset) * 1000 - serverTime(response);
  else if (/secondary rate limit/i.test(message)) wait = 60_000;
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), LONGEST_WAIT_MS);
}

function kindOf(status: number, toldToWait: boolean): FailureKind {
  if (status === 429 || (status === 403 && toldToWait)) return "rate-limited";
  if (status === 401 || status === 403) return "unauthorized";
  if (status === 404 || status === 410) return "not-found";
  if (status === 409) return "conflict";
  return (status >= 500 && status !== 501) || status === 408 ? "unavailable" : "refused";
}

function explanation(text: string): { typeName: string; detail: string } {
  try {
    const body = new Map(Object.entries(JSON.parse(text) as object).map(([key, v]) => [key.toLowerCase(), String(v)]));
    const detail = body.get("message") ?? body.get("errormessage") ?? body.get("errors") ?? body.get("error") ?? "";
    return { typeName: body.get("typename") ?? body.get("errorkind") ?? "", detail };
  } catch {
    return { typeName: "", detail: text.trimStart().startsWith("<") ? "" : text };
  }
}

export function errorFromResponse(operation: string, response: HttpResponse): GitHubError {
  const { status, headers } = response;
  const { typeName, detail: whole } = explanation(response.text);
  const detail = whole.slice(0, 500).replace(/\s+/g, " ").trim();
  const retryAfterMs = requestedWait(response, detail);
  const ids = [headers["x-github-request-id"], headers.activityid].filter(Boolean).join(", ");
  const message = `${operation}: HTTP ${status}${detail && `: ${detail}`}${ids && ` (request ${ids})`}`;
  const kind = kindOf(status, retryAfterMs !== undefined);
  return new GitHubError(message, {
    kind,
    status,
    typeName,
    detail,
    retryAfterMs,
    skewMs: serverTime(response) - Date.now(),
  });
}
