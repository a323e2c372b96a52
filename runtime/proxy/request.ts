import { isIPv6 } from "node:net";

export const MAX_HEADER_BYTES = 16_384;

export interface Target {
  /** Lower case, with no brackets and no final dot. */
  host: string;
  port: number;
}

export interface Refusal {
  status: 400 | 403 | 405 | 408 | 431 | 502 | 505;
  reason: string;
}

/** `rest` is whatever the client sent after the header without waiting for an answer. */
export type Request = { target: Target; rest: Buffer } | Refusal;

const REQUEST_LINE = /^([\w!#$%&'*+.^`|~-]+) ([!-~]+) HTTP\/(\d)\.\d$/;
const FIELD = /^[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*$/;
const AUTHORITY = /^(?:\[([\da-f:.]+)\]|([^:]+?)\.?):(\d{1,5})$/;

export const isHostName = (text: string): boolean => text.length <= 253 && /^[\w-]{1,63}(\.[\w-]{1,63})*$/.test(text);

export function parseAuthority(text: string): Target | undefined {
  const [, address, name = "", digits] = AUTHORITY.exec(text.toLowerCase()) ?? [];
  const port = Number(digits);
  const valid = port >= 1 && port <= 65535 && (address ? isIPv6(address) : isHostName(name));
  return valid ? { host: address ?? name, port } : undefined;
}

function parseRequestLine(line: string): Target | Refusal {
  const [, method, authority = "", version] = REQUEST_LINE.exec(line) ?? [];
  if (!method) return { status: 400, reason: "this is not an HTTP request" };
  if (version !== "1") return { status: 505, reason: "this proxy speaks HTTP/1.1" };
  if (method !== "CONNECT") return { status: 405, reason: "this proxy serves only CONNECT, so use an https:// URL" };
  return parseAuthority(authority) ?? { status: 400, reason: "CONNECT needs a host and a port" };
}

/** Reads one CONNECT header, however it is split. Header fields are checked and ignored: none names the destination. */
export class RequestReader {
  #line = "";
  #size = 0;
  #target?: Target;

  /** Gives nothing until it has a verdict. */
  push(chunk: Buffer): Request | undefined {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(0x0a, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#size += end - start;
      if (this.#size > MAX_HEADER_BYTES) return { status: 431, reason: `the header exceeds ${MAX_HEADER_BYTES} bytes` };
      this.#line += chunk.toString("latin1", start, end);
      if (newline < 0) break;
      const line = this.#line.slice(0, this.#line.endsWith("\r\n") ? -2 : -1);
      this.#line = "";
      start = end;
      if (this.#target) {
        if (line === "") return { target: this.#target, rest: chunk.subarray(end) };
        if (!FIELD.test(line)) return { status: 400, reason: "a header field is malformed" };
      } else if (line !== "") {
        const parsed = parseRequestLine(line);
        if ("status" in parsed) return parsed;
        this.#target = parsed;
      }
    }
    return undefined;
  }
}
