import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import type { Problem, Result } from "../../generated/formats/support.ts";
import { describeError } from "../process/logger.ts";

export function failWith(what: string, problems: Problem[]): never {
  const lines = problems.map(({ path, message }) => `${path || "the document"} ${message}`);
  throw new Error(lines.length === 1 ? `${what}: ${lines.join()}` : `${what}:\n  ${lines.join("\n  ")}`);
}

export function valid<T>(what: string, { value, problems }: Result<T>): T {
  return problems ? failWith(what, problems) : value;
}

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

export function parseJson(what: string, bytes: Uint8Array): unknown {
  try {
    return JSON.parse(textOf(bytes));
  } catch (error) {
    // The parser's own message can quote the text.
    throw new Error(`${what} is not valid JSON${/ at position \d+/.exec(describeError(error))?.[0] ?? ""}`);
  }
}

/** Refuses a pipe, a device or an oversized file without waiting on it or reading it. */
export function readRegularFile(what: string, path: string, maxBytes: number): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(file);
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    if (stats.size > maxBytes) throw new Error(`${path} is larger than ${maxBytes / 1024} KiB`);
    return readFileSync(file);
  } catch (cause) {
    throw new Error(`cannot read ${what}`, { cause });
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
