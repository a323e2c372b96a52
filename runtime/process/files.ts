import { readFileSync, statSync } from "node:fs";
import type { Logger } from "./logger.ts";

export const readText = (path: string): string => new TextDecoder().decode(readFileSync(path));

export interface Watched<T> {
  /** The last value that loaded. */
  readonly current: T;
  onChange(this: void, listener: (value: T) => void): void;
}

export interface WatchOptions {
  log: Logger;
  signal?: AbortSignal;
  intervalMs?: number;
}

function fingerprint(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}

/**
 * Calls `load` now, letting it throw, and again whenever one of the files changes; a later failure keeps the last good
 * value. It polls, because the kubelet updates a volume by swapping a symlink further up, which file events miss.
 */
export function watchFiles<T>(paths: string[], load: () => T, options: WatchOptions): Watched<T> {
  const { log, signal, intervalMs = 1000 } = options;
  const listeners: ((value: T) => void)[] = [];
  let seen = paths.map(fingerprint).join();
  const watched = { current: load(), onChange: (listener: (value: T) => void) => void listeners.push(listener) };
  const timer = setInterval(() => {
    const now = paths.map(fingerprint).join();
    if (now === seen) return;
    seen = now;
    try {
      watched.current = load();
      for (const listener of listeners) listener(watched.current);
      log.info({ files: paths }, "reloaded");
    } catch (err) {
      log.error({ err, files: paths }, "could not reload; the previous content stays in use");
    }
  }, intervalMs).unref();
  signal?.addEventListener("abort", () => clearInterval(timer), { once: true });
  return watched;
}
