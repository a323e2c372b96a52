import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";
import { messageOf } from "./errors.ts";

export type { Logger };

const SECRET_KEY = /("[\w-]*(?:token|password|authorization|private_?key|jit_?config|jwt)":")(?:[^"\\]|\\.)*/gi;
const SECRET_SHAPES: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w+/=\s]|\\[nr])*(?:-----END [A-Z ]*-----)?/g, "[redacted]"],
  [/\b(?:gh[pousr]_|github_pat_|hv[sb]\.)[\w-]{16,}/g, "[redacted]"],
  [/(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g, "[redacted]"],
  [/\b(Bearer|RemoteAuth) [\w.~+/=-]{12,}/g, "$1 [redacted]"],
  [/(:\/\/)[^\s/@"\\]+@/g, "$1[redacted]@"],
  [/([?&](?:sig|[\w-]{0,32}token)=)[^\s&"\\]+/gi, "$1[redacted]"],
];

/** Blanks whatever looks like a credential. Use it on text bound for an Event or a condition too. */
export function redact(text: string): string {
  return SECRET_SHAPES.reduce((result, [shape, blank]) => result.replace(shape, blank), text);
}

/** An error and its causes on one line. */
export function describeError(error: unknown): string {
  const messages: string[] = [];
  for (let next = error, depth = 0; next !== undefined && depth < 8; depth++) {
    const message = messageOf(next);
    if (!messages.at(-1)?.includes(message)) messages.push(message);
    next = next instanceof Error ? next.cause : undefined;
  }
  return redact(messages.join(": "));
}

/**
 * JSON lines on stdout. An error under `err` or `error` is cut down to its messages, since HTTP clients hang whole
 * requests on theirs.
 */
export function createLogger(
  options: { component: string; level?: string },
  stream: DestinationStream = destination({ sync: true }),
): Logger {
  return pino(
    {
      level: options.level ?? "info",
      base: { component: options.component },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: describeError, error: describeError },
      hooks: { streamWrite: (line) => redact(line.replace(SECRET_KEY, "$1[redacted]")) },
    },
    stream,
  );
}
