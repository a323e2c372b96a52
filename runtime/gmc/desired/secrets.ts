import { isCurrent, issueMetricsPair, renewSelfSigned, type TlsFacts } from "../certificates.ts";
import { Kinds } from "../children/kinds.ts";
import { type Child, child } from "../children/writer.ts";

/** TLS Secrets, and when the first of them falls due. */
export interface Secrets {
  children: Child[];
  dueAt: number;
}

interface Request {
  labels: Record<string, string>;
  hosts: string[];
  factsOf(this: void, name: string): TlsFacts | undefined;
  issued?(this: void): void;
  now: number;
}

const TLS = { type: "kubernetes.io/tls" };

export function proxySecret(name: string, { labels, hosts, factsOf, issued, now }: Request): Secrets {
  const facts = factsOf(name);
  if (isCurrent(facts, hosts, now) && facts.trust) {
    return { children: [child(Kinds.secret, name, labels, TLS)], dueAt: facts.dueAt };
  }
  const renewed = child(Kinds.secret, name, labels, TLS, {
    rewrite: (live) => ({ data: renewSelfSigned(live?.data, hosts, now) }),
    written: issued,
  });
  return { children: [renewed], dueAt: Number.POSITIVE_INFINITY };
}

/** The two share an authority whose key is gone, so a fault in either renews both. */
export function metricsSecrets(names: { metricsTls: string; metricsClient: string }, request: Request): Secrets {
  const { labels, hosts, factsOf, issued, now } = request;
  const [server, client] = [factsOf(names.metricsTls), factsOf(names.metricsClient)];
  if (
    isCurrent(server, hosts, now) &&
    isCurrent(client, [], now) &&
    server.authority &&
    server.authority === client.authority
  ) {
    const children = [names.metricsTls, names.metricsClient].map((name) => child(Kinds.secret, name, labels, TLS));
    return { children, dueAt: Math.min(server.dueAt, client.dueAt) };
  }
  let pair: ReturnType<typeof issueMetricsPair> | undefined;
  const half = (side: "server" | "client") => () => {
    pair ??= issueMetricsPair(hosts, now);
    return { data: pair[side] };
  };
  const children = [
    child(Kinds.secret, names.metricsTls, labels, TLS, { rewrite: half("server"), written: issued }),
    child(Kinds.secret, names.metricsClient, labels, TLS, { rewrite: half("client") }),
  ];
  return { children, dueAt: Number.POSITIVE_INFINITY };
}
