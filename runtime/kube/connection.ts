import { readFileSync } from "node:fs";
import type { Agent as HttpAgent, OutgoingHttpHeaders } from "node:http";
import { Agent } from "node:https";
import { isIPv6 } from "node:net";
import { join } from "node:path";

export interface Credentials {
  /** Keeps connections alive. The same agent is given again for as long as the TLS material is the same. */
  agent: HttpAgent;
  headers: OutgoingHttpHeaders;
}

export interface Connection {
  server: string;
  /** The pod's namespace, or the kubeconfig context's. */
  namespace: string;
  /** Read afresh on each call. The client asks once a minute, and again when it is told 401. */
  credentials(): Promise<Credentials> | Credentials;
}

/** The connection that Kubernetes gives every pod. The kubelet rotates the token and CA files in place. */
export function inCluster(env = process.env, dir = "/var/run/secrets/kubernetes.io/serviceaccount"): Connection {
  const host = env.KUBERNETES_SERVICE_HOST ?? "";
  const read = (name: string) => readFileSync(join(dir, name), "utf8").trim();
  let agent: Agent | undefined;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
    namespace: read("namespace"),
    credentials() {
      const ca = read("ca.crt");
      if (agent?.options.ca !== ca) agent = new Agent({ ca, keepAlive: true });
      return { agent, headers: { authorization: `Bearer ${read("token")}` } };
    },
  };
}

/** A controller's connection: the given kubeconfig or `KUBECONFIG`, else the pod's own, else `~/.kube/config`. */
export async function defaultConnection(kubeconfig?: string): Promise<Connection> {
  if (!kubeconfig && !process.env.KUBECONFIG && process.env.KUBERNETES_SERVICE_HOST) return inCluster();
  const { fromKubeconfig } = await import("./kubeconfig.ts");
  return fromKubeconfig({ kubeconfig });
}
