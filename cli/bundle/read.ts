import { createReadStream } from "node:fs";

const MOST_BYTES = 32 * 1024 * 1024;

const TIMEOUT_MS = 120_000;

/** A URL may carry a credential, before its host or in its query. */
export const shownSource = (source: string): string =>
  /^https?:\/\//.test(source) ? source.replace(/\/\/[^/]*@/, "//").replace(/[?#].*/s, "") : source;

/** Loads Node's HTTP client only now, which a run on files never needs. */
export function followProxySettings(): void {
  process.getBuiltinModule("node:http").setGlobalProxyFromEnv();
}

async function open(source: string): Promise<AsyncIterable<Uint8Array> | undefined> {
  if (source === "-") return process.stdin;
  if (!/^https?:\/\//.test(source)) return createReadStream(source);
  if (/^https?:\/\/[^/]*@/.test(source)) throw new Error("a URL cannot hold a user name or password");
  followProxySettings();
  const response = await fetch(source, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.ok) return response.body ?? undefined;
  await response.body?.cancel();
  if (response.status === 404) return undefined;
  throw new Error(`the server answered ${response.status}`);
}

/** The bytes of a file, a URL or standard input; undefined when there is no such thing. */
export async function readIfThere(source: string): Promise<Buffer | undefined> {
  try {
    const stream = await open(source);
    if (!stream) return undefined;
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (thrown) {
    const error = thrown as NodeJS.ErrnoException;
    if (error.code === "ENOENT") return undefined;
    const reason = error.cause instanceof Error ? error.cause.message : error.message;
    throw new Error(`cannot read ${shownSource(source)}: ${reason.replaceAll(source, shownSource(source))}`);
  }
}

export async function readBytes(source: string): Promise<Buffer> {
  const bytes = await readIfThere(source);
  if (!bytes) throw new Error(`cannot read ${shownSource(source)}: it does not exist`);
  return bytes;
}

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
