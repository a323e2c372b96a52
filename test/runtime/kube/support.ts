import { onTestFinished } from "vitest";

export function recordingLog() {
  const lines: { level: string; message: string; error?: string }[] = [];
  const at = (level: string) => (fields: object, message: string) => void lines.push({ level, message, ...fields });
  return { lines, debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** A signal that aborts when the current test ends. */
export function untilTestEnds() {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  return controller.signal;
}
