import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { isIP, type Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { AddressSet, bracketed, hostCidr, parseIp, unbracketed } from "../process/ip.ts";
import { describeError } from "../process/logger.ts";

export interface ProxyOptions {
  /** `https://` for a proxy that speaks TLS itself. */
  url: string;
  /** The proxy's certificate as PEM. Asked for at each new connection, so a renewal needs no restart. */
  ca?: () => string;
  /** Hosts reached directly, as in NO_PROXY: names with their subdomains, addresses, CIDRs or `*`. */
  bypass?: string;
}

const CONNECT_TIMEOUT_MS = 30_000;

export function proxyFromEnv(env: NodeJS.ProcessEnv): ProxyOptions | undefined {
  const url = env.HTTPS_PROXY || env.https_proxy;
  if (!url) return undefined;
  return { url: url.includes("://") ? url : `http://${url}`, bypass: env.NO_PROXY || env.no_proxy };
}

export function bypassMatcher(list = ""): (url: URL) => boolean {
  const cidrs: string[] = [];
  const names: { name: string; port?: string }[] = [];
  for (const entry of list.toLowerCase().split(/[\s,]+/)) {
    if (entry === "*") return () => true;
    if (entry.includes("/")) cidrs.push(entry);
    else if (isIP(entry)) cidrs.push(hostCidr(entry));
    else if (entry) {
      const [, name = "", port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
      names.push({ name, port });
    }
  }
  const ranges = new AddressSet(cidrs);
  return ({ hostname, port, protocol }) => {
    const address = parseIp(unbracketed(hostname));
    if (address !== undefined && ranges.has(address)) return true;
    const actualPort = port || (protocol === "https:" ? "443" : "80");
    return names.some((each) => `.${hostname}`.endsWith(`.${each.name}`) && (each.port ?? actualPort) === actualPort);
  };
}

/** A connection to `host:port` through the proxy. A refusal is an error, never mistaken for the server's answer. */
export function openTunnel(proxy: URL, host: string, port: number, tls: ConnectionOptions): Promise<Socket> {
  const target = `${bracketed(host)}:${port}`;
  const hostname = unbracketed(proxy.hostname);
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  return new Promise((resolve, reject) => {
    const request = (proxy.protocol === "https:" ? httpsRequest : httpRequest)({
      ...tls,
      hostname,
      port: proxy.port,
      // Otherwise the certificate would be checked against the Host header, which names the target.
      servername: isIP(hostname) ? "" : hostname,
      method: "CONNECT",
      path: target,
      headers: {
        host: target,
        ...(proxy.username && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }),
      },
      agent: false,
      timeout: CONNECT_TIMEOUT_MS,
    });
    request.on("timeout", () => request.destroy(new Error("no answer to CONNECT")));
    request.on("error", (error) => reject(new Error(`proxy ${proxy.host}: ${describeError(error)}`)));
    request.on("connect", ({ statusCode }, socket) => {
      if (statusCode === 200) return resolve(socket.setTimeout(0).setNoDelay(true).setKeepAlive(true, 30_000));
      socket.destroy();
      reject(new Error(`proxy ${proxy.host} refused the tunnel to ${target} with status ${statusCode}`));
    });
    request.end();
  });
}
