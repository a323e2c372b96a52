import { goQuote } from "../schema/go-format.ts";
import { parseIp } from "./ip.ts";

/** A URL as Go's `net/url` reads it, which differs from the web's rules in many corners. */
export interface GoUrl {
  scheme: string;
  /** With the port, and brackets round an IPv6 address. */
  host: string;
  escapedPath: string;
  rawQuery: string;
  /** Equal for two URLs that Go prints alike. */
  identity: string;
}

class UrlError extends Error {}

const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
const fromBytes = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
const BAD_ESCAPE = /%(?![0-9a-f]{2}).{0,2}/is;

function unescapeBytes(text: string): string {
  const bad = BAD_ESCAPE.exec(text);
  if (bad) throw new UrlError(`invalid URL escape ${goQuote(bad[0])}`);
  return asBytes(text).replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

const NOT_IN_HOST = /[^\w\-.~!$&'()*+,;=:[\]<>"%\u0080-\uffff]/;

function unescapeHost(text: string, isZone = false): string {
  const badEscape = isZone ? BAD_ESCAPE : /%(?!25|[89a-f][0-9a-f]).{0,2}/is;
  const [escaped, character] = [badEscape.exec(text), NOT_IN_HOST.exec(text)];
  if (escaped && escaped.index < (character?.index ?? Infinity)) {
    throw new UrlError(`invalid URL escape ${goQuote(escaped[0])}`);
  }
  if (character) throw new UrlError(`invalid character ${goQuote(character[0])} in host name`);
  return fromBytes(unescapeBytes(text));
}

function checkPort(port: string): void {
  if (!/^(:\d*)?$/.test(port)) throw new UrlError(`invalid port ${goQuote(port)} after host`);
}

function readHost(text: string): string {
  const open = text.lastIndexOf("[");
  if (open < 0) {
    if (text.includes(":")) checkPort(text.slice(text.lastIndexOf(":")));
    return unescapeHost(text);
  }
  const close = text.lastIndexOf("]");
  if (close < 0) throw new UrlError("missing ']' in host");
  checkPort(text.slice(close + 1));
  const inside = text.slice(open + 1, close);
  const zone = inside.includes("%25") ? inside.indexOf("%25") : inside.length;
  const hostname = unescapeHost(inside.slice(0, zone)) + unescapeHost(inside.slice(zone), true);
  const address = parseIp(hostname);
  if (typeof address === "string") throw new UrlError(`invalid host: ${address}`);
  if (address.bits === 32) throw new UrlError("invalid IP-literal");
  return `[${hostname}]${text.slice(close + 1)}`;
}

function escapePath(path: string): string {
  const bytes = unescapeBytes(path);
  if (/^[\w\-.~!$&'()*+,;=:@[\]%/]*$/.test(path)) return path;
  const escapeByte = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return bytes.replace(/[^\w\-.~$&+,/:;=@]/g, escapeByte);
}

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
}

function read(text: string, isRequest: boolean, fragment = ""): GoUrl {
  if (/[^ -~\u0080-\uffff]/.test(text)) throw new UrlError("net/url: invalid control character in URL");
  if (text === "" && isRequest) throw new UrlError("empty url");
  if (text.startsWith(":")) throw new UrlError("missing protocol scheme");
  const scheme = /^[a-z][a-z0-9+.-]*(?=:)/i.exec(text)?.[0].toLowerCase() ?? "";
  const [rest, query] = cut(text.slice(scheme ? scheme.length + 1 : 0), "?");
  const url = (start: string, host: string, escapedPath: string): GoUrl => {
    const identity = `${scheme}:${start}${host}${escapedPath}${query}#${fragment}`;
    return { scheme, host, escapedPath, rawQuery: query.slice(1), identity };
  };
  if (!rest.startsWith("/") && text !== "*") {
    if (scheme) return url(rest, "", "");
    if (isRequest) throw new UrlError("invalid URI for request");
  }
  if (!rest.startsWith("//") || (!scheme && (isRequest || rest.startsWith("///"))))
    return url("", "", escapePath(rest));
  const [authority, path] = cut(rest.slice(2), "/");
  const user = authority.slice(0, authority.lastIndexOf("@") + 1);
  const host = readHost(authority.slice(user.length));
  if (/[^\w\-.:~!$&'()*+,;=%@]/.test(user)) throw new UrlError("net/url: invalid userinfo");
  return url(`//${cut(user.slice(0, -1), ":").map(unescapeBytes).join("")}${user.slice(-1)}`, host, escapePath(path));
}

function attempt<T>(text: string, parse: () => T): T | string {
  try {
    return parse();
  } catch (error) {
    if (error instanceof UrlError) return `parse ${goQuote(text)}: ${error.message}`;
    throw error;
  }
}

/** An absolute URL or path, or the error of Go's `url.ParseRequestURI`. */
export const parseRequestUri = (text: string): GoUrl | string => attempt(text, () => read(text, true));

/** What `parseRequestUri` accepts, with the fragment then taken off as `url.Parse` does. */
export function parseUrl(text: string): GoUrl | string {
  const request = parseRequestUri(text);
  if (typeof request === "string") return request;
  const [rest, fragment] = cut(text, "#");
  const url = attempt(rest, () => read(rest, false, fragment.slice(1)));
  if (typeof url === "string") return url;
  return attempt(text, () => {
    unescapeBytes(fragment);
    return url;
  });
}

export function splitHostPort(host: string): { hostname: string; port: string } {
  const port = /:(\d*)$/.exec(host);
  return { hostname: host.slice(0, port?.index).replace(/^\[(.*)\]$/s, "$1"), port: port?.[1] ?? "" };
}

/** Values by key. Pairs with a semicolon or a bad escape are dropped. */
export function parseQuery(rawQuery: string): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const pair of rawQuery.split("&")) {
    if (pair === "" || pair.includes(";") || BAD_ESCAPE.test(pair)) continue;
    const [key = "", value = ""] = cut(pair.replaceAll("+", " "), "=").map((part) => fromBytes(unescapeBytes(part)));
    if (!values.has(key)) values.set(key, []);
    values.get(key)?.push(value.slice(1));
  }
  return values;
}
