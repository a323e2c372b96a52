import * as Flags from "@oclif/core/flags";
import type { InferredFlags } from "@oclif/core/interfaces";
import type { Client, ClientOptions } from "../runtime/kube/client.ts";

/** kubectl's connection flags, for every command that talks to a cluster. */
export const clusterFlags = {
  kubeconfig: Flags.string({ summary: "Kubeconfig file, in place of KUBECONFIG and ~/.kube/config." }),
  context: Flags.string({ summary: "Kubeconfig context to use." }),
  cluster: Flags.string({ summary: "Kubeconfig cluster to use." }),
  user: Flags.string({ summary: "Kubeconfig user to use." }),
  namespace: Flags.string({ char: "n", summary: "Namespace, in place of the context's." }),
  server: Flags.string({ char: "s", summary: "Address of the API server." }),
  token: Flags.string({ summary: "Bearer token." }),
  "certificate-authority": Flags.string({ summary: "File with the API server's CA certificate." }),
  "client-certificate": Flags.string({ summary: "File with a client certificate." }),
  "client-key": Flags.string({ summary: "File with the client certificate's key." }),
  "insecure-skip-tls-verify": Flags.boolean({ summary: "Do not check the API server's certificate." }),
  "tls-server-name": Flags.string({ summary: "Name to expect in the API server's certificate." }),
  as: Flags.string({ summary: "User to impersonate." }),
  "as-group": Flags.string({ summary: "Group to impersonate; repeatable.", multiple: true, multipleNonGreedy: true }),
  "request-timeout": Flags.string({ summary: "How long one request may take, such as 10s or 2m; 0 for no limit." }),
};

export type ClusterFlags = Partial<InferredFlags<typeof clusterFlags>>;

export interface Cluster {
  client: Client;
  server: string;
  /** `--namespace`, else the context's, else `default`. */
  namespace: string;
  context?: string;
}

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export function timeoutMs(text: string, flag = "--request-timeout"): number {
  const match = /^(\d+(?:\.\d+)?)(ms|s|m|h)?$/.exec(text);
  if (!match) throw new Error(`${flag} must be a time such as 10s or 2m, not "${text}"`);
  const ms = Number(match[1]) * UNIT_MS[(match[2] ?? "s") as keyof typeof UNIT_MS];
  return Math.min(ms || Number.POSITIVE_INFINITY, 2 ** 31 - 1);
}

/** Sends no request yet. The server's warnings go to standard error, once each. Idle connections do not delay exit. */
export async function connect(flags: ClusterFlags, options: Partial<ClientOptions> = {}): Promise<Cluster> {
  const [{ Client }, { inCluster }, { fromKubeconfig, NoCluster }] = await Promise.all([
    import("../runtime/kube/client.ts"),
    import("../runtime/kube/connection.ts"),
    import("../runtime/kube/kubeconfig.ts"),
  ]);
  let connection: ReturnType<typeof fromKubeconfig>;
  try {
    connection = fromKubeconfig({
      ...flags,
      certificateAuthority: flags["certificate-authority"],
      clientCertificate: flags["client-certificate"],
      clientKey: flags["client-key"],
      insecureSkipTlsVerify: flags["insecure-skip-tls-verify"],
      tlsServerName: flags["tls-server-name"],
      asGroups: flags["as-group"],
    });
  } catch (error) {
    // The pod's own account is no stand-in for an identity that was asked for.
    const ownIdentity = !flags.as && !flags.token && !flags["client-certificate"];
    if (!(error instanceof NoCluster && ownIdentity && process.env.KUBERNETES_SERVICE_HOST)) throw error;
    connection = inCluster();
  }
  const warned = new Set<string>();
  const client = new Client(connection, {
    userAgent: "ag",
    timeoutMs: timeoutMs(flags["request-timeout"] ?? "60s"),
    onWarning(text) {
      if (!warned.has(text)) console.error(`Warning: ${text}`);
      warned.add(text);
    },
    ...options,
  });
  const { server, context } = connection;
  return { client, server, context, namespace: flags.namespace ?? connection.namespace };
}
