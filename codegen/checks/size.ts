import { MAX_REQUEST_BYTES } from "../kubernetes/constants.ts";
import { goJson } from "../schema/go-format.ts";
import type { Report } from "./problem.ts";

/** The defaults of kube-apiserver's request body limit and of etcd's `--max-request-bytes`. */
const ETCD_LIMIT = 1.5 * 1024 * 1024;

/** About what the server adds on the way to etcd: the key, a uid, a timestamp, defaults and a first status. */
const SERVER_ADDITIONS = 512;

const NEEDS_ESCAPES = /[^ !#-%'-;=?-[\]-~]/;

const sizes = new WeakMap<object, number>();

/** The bytes that Go writes for this value as JSON. */
function jsonSize(value: unknown): number {
  if (typeof value === "string") return NEEDS_ESCAPES.test(value) ? Buffer.byteLength(goJson(value)) : value.length + 2;
  if (typeof value !== "object" || value === null) return String(value).length;
  let size = sizes.get(value) ?? 0;
  if (size > 0) return size;
  if (Array.isArray(value)) for (const item of value) size += jsonSize(item) + 1;
  else for (const key in value) size += jsonSize(key) + jsonSize(value[key as keyof object]) + 2;
  size = Math.max(size + 1, 2);
  sizes.set(value, size);
  return size;
}

/** `repeats` are the parts of `object` that the server does not store, because they equal another part. */
export function checkSize(report: Report, object: object, fix: string, repeats: readonly unknown[] = []): void {
  const sent = jsonSize(object);
  const stored = repeats.reduce<number>((size, part) => size - jsonSize(part), sent + SERVER_ADDITIONS);
  const refuse = (message: string, summary: string) => report.error("size", { field: "", message }, fix, { summary });
  if (sent > MAX_REQUEST_BYTES) {
    const summary = `this takes ${sent} bytes as JSON, and the API server reads at most ${MAX_REQUEST_BYTES}`;
    refuse(`Request entity too large: limit is ${MAX_REQUEST_BYTES}`, summary);
  } else if (stored > ETCD_LIMIT) {
    refuse("etcdserver: request is too large", `this takes ${stored} bytes, and etcd stores at most ${ETCD_LIMIT}`);
  }
}
