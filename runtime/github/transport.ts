import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { unbracketed } from "../process/ip.ts";
import { exchange, type HttpRequest } from "./exchange.ts";
import { Multiplexer } from "./multiplex.ts";
import { bypassMatcher, openTunnel, type ProxyOptions } from "./proxy.ts";

export interface HttpResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  /** Without a byte order mark. */
  text: string;
}

export interface Transport {
  /** Resolves for every status. Rejects when no whole answer came. */
  send(request: HttpRequest): Promise<HttpResponse>;
  close(): void;
}

export interface TransportOptions {
  proxy?: ProxyOptions;
  /** PEM certificates trusted beside the public roots. Asked for at each new connection. */
  ca?: () => string;
}

const MAX_RESPONSE_BYTES = 32 << 20;
// The timeout closes idle connections before a load balancer silently forgets them.
const POOL = { keepAlive: true, keepAliveMsecs: 30_000, timeout: 55_000 };
const decoder = new TextDecoder();

/** Parsing the roots costs more than a handshake, so connections share a context until the PEM changes. */
function trust(pem: (() => string) | undefined, roots: readonly string[]): () => { secureContext: SecureContext } {
  let cached: { pem: string | undefined; secureContext: SecureContext } | undefined;
  return () => {
    const current = pem?.();
    if (!cached || cached.pem !== current) {
      cached = { pem: current, secureContext: createSecureContext(current ? { ca: [...roots, current] } : {}) };
    }
    return { secureContext: cached.secureContext };
  };
}

function dialWith(agent: http.Agent, dial: (options: https.RequestOptions) => Promise<Duplex>): http.Agent {
  return Object.assign(agent, {
    createConnection(options: https.RequestOptions, done: (error: unknown, socket?: Duplex) => void) {
      dial(options).then((socket) => done(null, socket), done);
    },
  });
}

/** HTTP/1.1 with kept-alive connections, directly or through a CONNECT proxy. */
export function createTransport({ proxy, ca }: TransportOptions = {}): Transport {
  const proxyUrl = proxy && URL.parse(proxy.url);
  if (proxy && !/^https?:$/.test(proxyUrl?.protocol ?? "")) throw new Error("the proxy's URL is not an http(s) URL");
  const bypasses = bypassMatcher(proxy?.bypass);
  const serverTrust = trust(ca, rootCertificates);
  const proxyTrust = trust(proxy?.ca, []);

  const tunnel = async ({ host, port }: https.RequestOptions, via: URL) =>
    openTunnel(via, host ?? "", Number(port), via.protocol === "https:" ? proxyTrust() : {});
  const secure = async ({ host, port, servername }: https.RequestOptions, socket?: Duplex, ALPNProtocols?: string[]) =>
    connect({ ...serverTrust(), host: host ?? "", port: Number(port), servername, socket, ALPNProtocols }).setNoDelay(
      true,
    );

  const direct = { plain: new http.Agent(POOL), tls: dialWith(new https.Agent(POOL), secure) };
  const proxied = proxyUrl && {
    plain: dialWith(new http.Agent(POOL), (options) => tunnel(options, proxyUrl)),
    tls: dialWith(new https.Agent(POOL), async (options) => secure(options, await tunnel(options, proxyUrl))),
  };
  const multiplexer = new Multiplexer(async (url) => {
    const host = unbracketed(url.hostname);
    const target = { host, port: url.port || 443, servername: isIP(host) ? "" : host };
    const socket = proxyUrl && !bypasses(url) ? await tunnel(target, proxyUrl) : undefined;
    return secure(target, socket, ["h2", "http/1.1"]);
  });

  return {
    async send(request) {
      const url = new URL(request.url);
      const agents = proxied && !bypasses(url) ? proxied : direct;
      const agent = url.protocol === "https:" ? agents.tls : agents.plain;
      const shares = request.multiplex && url.protocol === "https:";
      const { status, headers, body, truncated } =
        (shares ? await multiplexer.send(request, url, MAX_RESPONSE_BYTES) : undefined) ??
        (await exchange({ ...request, url: url.href }, agent, MAX_RESPONSE_BYTES));
      if (truncated) throw new Error(`the answer is larger than ${MAX_RESPONSE_BYTES >> 20} MiB`);
      return { status, headers, text: decoder.decode(body) };
    },
    close() {
      multiplexer.close();
      for (const agent of Object.values({ ...direct })) agent.destroy();
      for (const agent of Object.values({ ...proxied })) agent.destroy();
    },
  };
}
