import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Labels, Managers } from "../../generated/constants.ts";
import { selfSigned } from "../support/certificates.ts";
import { useGmc } from "../support/gmc-suite.ts";
import { createTenant, network, POD_TEMPLATE, tenantIn } from "../support/tenant.ts";
import { GITHUB_ADDRESS, RANGES, spawnGmc } from "../testbed/gmc.ts";
import { crdsEstablished, namespaceNamed } from "../testbed/install.ts";
import { eventually, freePort } from "../testbed/process.ts";
import { startRelay } from "../testbed/relay.ts";
import { CONTROL_PLANE, describeWith } from "../testbed/suite.ts";

const metricsPort = await freePort();
describeWith(CONTROL_PLANE, "the GMC's options", () => {
  const suite = useGmc({
    values: {
      allowedEgressFQDNs: ["example.com"],
      allowedEgressCIDRs: ["10.0.0.0/8"],
      fqdnPolicyBackend: "gke",
      allowedInfraPriorityClasses: ["infra"],
    },
    args: [
      "--allowed-egress-fqdns=example.com",
      "--allowed-egress-cidrs=10.0.0.0/8",
      "--allowed-infra-priority-classes=infra",
      "--fqdn-policy-backend=gke",
      "--enable-tenant-service-monitors",
      "--tenant-image-pull-secrets=registry",
      "--github-ranges-interval=1s",
      `--metrics-bind-address=127.0.0.1:${metricsPort}`,
    ],
  });
  const tenant = (name: string) => createTenant(suite.cluster.api, name);
  const podSpecOf = async (team, name: string) =>
    (await eventually(async () => (await team.get("Deployment", name)) ?? false)).spec.template.spec;

  /** An add-on's kind, with no schema and nothing behind it. */
  async function installKind(apiVersion: string, kind: string, plural: string) {
    const [group, name] = apiVersion.split("/");
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind, plural },
        versions: [{ name, served: true, storage: true, schema }],
      },
    };
    await suite.cluster.api.apply(crd);
    await crdsEstablished(suite.cluster.api, [crd]);
  }

  test("workload identity, tracing, resources, scheduling and a private CA all reach the AGC's pod", async () => {
    const { api } = suite.cluster;
    const team = await tenant("options");
    const vault = {
      address: "https://vault.test:8200",
      keyName: "app",
      auth: { role: "agc" },
      networkPolicy: { cidr: "10.9.0.0/24" },
    };
    const scheduling = {
      nodeSelector: { pool: "infra" },
      tolerations: [{ key: "infra", operator: "Exists" }],
      priorityClassName: "infra",
    };
    const gateway = team.gateway("main", {
      credentials: {
        type: "WorkloadIdentity",
        workloadIdentity: { appId: 7, installationId: 8, signer: { provider: "Vault", vault } },
      },
      githubCABundleRef: { name: "ca" },
      tracing: { endpoint: "collector.test:4317", insecure: true, resourceAttributes: { z: "a,b=c", a: "1" } },
      agcResources: { limits: { memory: "7Gi" }, requests: { cpu: "0.25" } },
      scheduling,
    });
    await api.apply(gateway);
    await team.condition(gateway, "Degraded", "True/CABundleNotFound");
    await api.apply({ ...team.ref("ConfigMap", "ca"), data: { "ca.crt": "not a certificate" } });
    await team.condition(gateway, "Degraded", "True/CABundleInvalid");
    await api.apply({
      ...team.ref("ConfigMap", "ca"),
      data: { "ca.crt": `# Our CA\r\n${(await selfSigned("ca.test")).cert}` },
    });
    const pod = await podSpecOf(team, "main-agc");
    expect(pod).toMatchObject({
      ...scheduling,
      imagePullSecrets: [{ name: "registry" }],
      containers: [{ resources: { limits: { memory: "7Gi" }, requests: { cpu: "250m", memory: expect.any(String) } } }],
    });
    expect(Object.fromEntries(pod.containers[0].env.map(({ name, value }) => [name, value]))).toMatchObject({
      CREDENTIAL_TYPE: "WorkloadIdentity",
      GITHUB_APP_ID: "7",
      VAULT_ADDR: "https://vault.test:8200",
      VAULT_TRANSIT_MOUNT: "transit",
      GITHUB_CA_CONFIGMAP_NAME: "ca",
      OTEL_EXPORTER_OTLP_TRACES_INSECURE: "true",
      OTEL_RESOURCE_ATTRIBUTES: "a=1,z=a%2Cb%3Dc",
    });
    expect(pod.volumes.map(({ name }) => name)).toEqual(["vault-token", "metrics-tls", "github-ca"]);
    expect(pod.volumes[0].projected.sources[0].serviceAccountToken).toMatchObject({
      audience: "vault",
      expirationSeconds: 600,
    });
    const can = await network(api);
    expect([
      can(await team.podOf("main-agc"), "10.9.0.5", 8200),
      can(team.worker("main", "any"), "10.9.0.5", 8200),
    ]).toEqual([true, false]);

    // The server stores 0.25 as 250m, which must not look like drift.
    await team.setReady("main-agc", 1);
    await team.condition(gateway, "Ready", "True/Ready");
    expect(
      suite.writes().filter(({ namespace, resource }) => namespace === "options" && resource === "deployments"),
    ).toHaveLength(1);
  });

  test("each FQDN mode has its own policy and no other, and closes GitHub's ranges", async () => {
    const { api } = suite.cluster;
    const team = await tenant("names");
    const pool = team.proxy("pool", {
      egressPolicyMode: "FQDN",
      destinationFQDNs: ["mirror.example.com"],
      destinationCIDRs: ["10.1.0.0/16"],
    });
    await api.apply(pool);
    expect((await team.condition(pool, "Degraded", "True/ProvisioningFailed")).message).toContain(
      "FQDNNetworkPolicy pool-proxy-fqdn",
    );
    const kinds = {
      FQDN: ["networking.gke.io/v1alpha1", "FQDNNetworkPolicy", "fqdnnetworkpolicies"],
      CiliumFQDN: ["cilium.io/v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies"],
      CalicoFQDN: ["projectcalico.org/v3", "NetworkPolicy", "networkpolicies"],
    } as const;
    for (const [apiVersion, kind, plural] of Object.values(kinds)) await installKind(apiVersion, kind, plural);
    for (const mode of [...Object.keys(kinds), "CIDR"]) {
      await team.patch(pool, { spec: { egressPolicyMode: mode, ...(mode === "CIDR" && { destinationFQDNs: null }) } });
      await team.condition(pool, "Degraded", "False/ReconcileSucceeded");
      await eventually(async () => {
        for (const [each, [apiVersion, , plural]] of Object.entries(kinds)) {
          const { status, text: policy } = await api.send(
            "GET",
            `/apis/${apiVersion}/namespaces/names/${plural}/pool-proxy-fqdn`,
          );
          expect(status).toBe(each === mode ? 200 : 404);
          for (const name of each === mode
            ? ["api.github.com", "*.actions.githubusercontent.com", "mirror.example.com"]
            : []) {
            expect(policy).toContain(`"${name}"`);
          }
        }
      });
      const [can, proxy] = [await network(api), await team.podOf("pool-proxy")];
      expect([can(proxy, GITHUB_ADDRESS, 443), can(proxy, "10.1.2.3", 443)]).toEqual([mode === "CIDR", true]);
    }
    await team.patch(pool, { spec: { managedNetworkPolicy: false, managedAutoscaling: false } });
    await team.condition(pool, "EgressRulesStale", "False/RefreshPending");
    expect((await network(api))(await team.podOf("pool-proxy"), GITHUB_ADDRESS, 443)).toBe(false);
    expect(await team.get("HorizontalPodAutoscaler", "pool-proxy")).toBeUndefined();
  });

  test("ServiceMonitors wait for their CRD, and then each selects one Service", async () => {
    const { api } = suite.cluster;
    const team = await tenant("monitored");
    await api.apply(team.proxy("same"), team.gateway("same"), team.v1Gateway("same"));
    await eventually(async () =>
      expect((await team.events("same")).filter((each) => each.includes("CRDMissing"))).toHaveLength(3),
    );
    await installKind("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors");
    const monitors = await eventually(async () => {
      const { items } = (await api.send("GET", "/apis/monitoring.coreos.com/v1/namespaces/monitored/servicemonitors"))
        .body;
      return items.length === 4 && items;
    });
    for (const { metadata, spec } of monitors) {
      const labelSelector = Object.entries(spec.selector.matchLabels)
        .map((pair) => pair.join("="))
        .join();
      expect((await team.list("Service", { labelSelector })).map((each) => `${each.metadata.name}-metrics`)).toEqual([
        metadata.name,
      ]);
      expect(await team.get("Secret", spec.endpoints[0].tlsConfig.keySecret.name)).toBeDefined();
    }
  });

  test("new ranges reach every policy, and a failed or empty fetch keeps the last good ones", async () => {
    const { api } = suite.cluster;
    const team = await tenant("ranges");
    const [pool, set] = [team.proxy("pool"), team.set("linux", "main")];
    await api.apply(pool, team.gateway("main"), set);
    await team.judged(set);
    const pods = [await team.podOf("pool-proxy"), await team.podOf("main-agc"), team.worker("main", "linux")];
    const reached = async () => {
      const can = await network(api);
      return ["20.1.0.1", "20.2.0.1"].map((address) => pods.filter((pod) => can(pod, address, 443)).length);
    };
    expect(await reached()).toEqual([3, 0]);
    suite.meta.answer = { ...RANGES, actions: ["20.2.0.0/17", "20.2.128.0/17"] };
    await eventually(async () => expect(await reached()).toEqual([0, 3]));
    const allowlist = await team.get("ConfigMap", "actions-gateway.gmc.allowlist.pool");
    expect(JSON.parse(allowlist.data["allowlist.json"]).githubRanges).toEqual(["20.2.0.0/16", "140.82.112.0/20"]);
    for (const answer of [500, { api: [], actions: [], web: [] }]) {
      const { requests } = Object.assign(suite.meta, { answer });
      await eventually(() => suite.meta.requests > requests + 1);
      await team.condition(pool, "EgressRulesStale", "True/RefreshStalled");
      expect(await reached()).toEqual([0, 3]);
    }
    suite.meta.answer = RANGES;
    await team.condition(pool, "EgressRulesStale", "False/RefreshCurrent");
  });

  test("a set that changes its proxy keeps the old way only until its running job ends", async () => {
    const { api } = suite.cluster;
    const team = await tenant("moving");
    const [set, pod] = [team.set("linux", "main"), team.workerPod("job", "main", "linux")];
    await api.apply(team.gateway("main"), team.proxy("pool"), set);
    await team.judged(set);
    await api.apply(pod);
    await team.patch(set, { spec: { proxyRef: { name: "pool" } } });
    expect((await team.judged(set)).route).toMatch(/^moving-pool-/);
    const isDirect = async () => (await network(api))(team.worker("main", "linux"), GITHUB_ADDRESS, 443);
    expect(await isDirect()).toBe(true);
    await api.delete(pod);
    await eventually(async () => !(await isDirect()));

    await api.delete(team.proxy("pool"));
    await team.condition(set, "Ready", "False/ProxyNotFound");
    expect(await isDirect()).toBe(false);
  });

  test("a proxy that would let an Enterprise Server bypass it is refused", async () => {
    const team = await tenant("bypass");
    const gateway = team.gateway("main", {
      githubURL: "https://ghes.corp.test/acme",
      defaultProxyRef: { name: "pool" },
    });
    await suite.cluster.api.apply(
      team.proxy("pool", { noProxyCIDRs: [".corp.test"], managedNetworkPolicy: false }),
      gateway,
    );
    expect((await team.condition(gateway, "Ready", "False/ProxyBypassesGitHub")).message).toContain("'.corp.test'");
    expect(await team.get("Deployment", "main-agc")).toBeUndefined();
  });

  test("a pool reports a quota that is too small, and one that refuses its pods", async () => {
    const team = await tenant("quota");
    const pool = team.proxy("pool", { maxReplicas: 4 });
    await suite.cluster.api.apply(pool);
    await team.condition(pool, "ProxyQuotaPressure", "False/NoQuota");
    expect((await podSpecOf(team, "pool-proxy")).imagePullSecrets).toEqual([{ name: "registry" }]);
    await suite.cluster.api.apply({ ...team.ref("ResourceQuota", "small"), spec: { hard: { pods: "3" } } });
    await team.condition(pool, "ProxyQuotaPressure", "True/InsufficientQuotaHeadroom");
    const message = 'pods "x" is forbidden: exceeded quota: small, requested: pods=1';
    await team.setReady("pool-proxy", 0, {
      conditions: [{ type: "ReplicaFailure", status: "True", reason: "FailedCreate", message }],
    });
    await team.condition(pool, "ProxyQuotaExceeded", "True/ReplicasRejected");
    await team.condition(pool, "ProxyQuotaPressure", "False/Superseded");
  });

  test("the cluster's default template lists the sets that fall through to it, until there are two", async () => {
    const { api } = suite.cluster;
    const team = await tenant("templates");
    const [first, second] = ["first", "second"].map((name) => ({
      ...team.ref("ClusterRunnerTemplate", name),
      metadata: { name, annotations: { "actions-gateway.com/is-default-template": "true" } },
      spec: { podTemplate: POD_TEMPLATE },
    }));
    await api.apply(
      first,
      team.gateway("main"),
      team.set("plain", "main"),
      team.set("own", "main", { templateRef: { name: "other" } }),
    );
    const users = async () =>
      ((await team.read(first)).status?.referencedBy ?? []).filter((each) => each.namespace === "templates");
    await eventually(async () =>
      expect(await users()).toEqual([{ kind: "RunnerSet", namespace: "templates", name: "plain" }]),
    );
    await api.apply(second);
    await team.condition(first, "Ready", "False/AmbiguousDefault");
    await api.delete(second);
    await team.condition(first, "Ready", "True/Ready");
  });

  test("metrics go only to callers whom the API server authorises", async () => {
    const { api, token } = suite.cluster;
    await api.apply(namespaceNamed("outsider"), tenantIn(api, "outsider").ref("ServiceAccount", "nobody"));
    const { body } = await api.send("POST", "/api/v1/namespaces/outsider/serviceaccounts/nobody/token", { spec: {} });
    const ca = Buffer.from(
      (await tenantIn(api, "gmc-system").get("Secret", "actions-gateway-webhook-tls")).data["ca.crt"],
      "base64",
    );
    async function scrape(bearer?: string) {
      const headers = bearer ? { authorization: `Bearer ${bearer}` } : {};
      const request = get(`https://127.0.0.1:${metricsPort}/metrics`, {
        ca,
        servername: "webhook-service.gmc-system.svc",
        headers,
      });
      const [response] = await once(request, "response");
      return (await text(response)) || response.statusCode;
    }
    expect([await scrape(), await scrape("forged"), await scrape(body.status.token)]).toEqual([401, 401, 403]);
    const page = await scrape(token);
    expect(page).toContain('actions_gateway_proxy_quota_exceeded{namespace="quota",name="pool"} 1');
    expect(page).toContain('actions_gateway_agc_available{namespace="options",name="main"} 1');
    expect(page).toMatch(/^actions_gateway_managed_gateways [1-9]/m);
    expect(page).toMatch(/^actions_gateway_ip_range_updates_total\{namespace="ranges"\} [1-9]/m);
  });

  test("a pool that outlives the platform's allowance loses the destination and says so", async () => {
    const team = await tenant("shrunk");
    const pool = team.proxy("pool", { destinationCIDRs: ["10.1.0.0/16"] });
    await suite.cluster.api.apply(pool);
    await team.condition(pool, "Degraded", "False/ReconcileSucceeded");
    await suite.restart({ args: [] });
    await team.condition(pool, "Degraded", "True/NotAllowed");
    expect((await network(suite.cluster.api))(await team.podOf("pool-proxy"), "10.1.2.3", 443)).toBe(false);
  });

  test("a v1 gateway's CPU target, impaired groups, API server ranges and drain timeout each take effect", async () => {
    const { api } = suite.cluster;
    const metrics = [`--metrics-bind-address=127.0.0.1:${metricsPort}`, "--metrics-secure=false"];
    await suite.restart({
      args: [...metrics, "--apiserver-cidrs=192.0.2.0/24", "--drain-timeout=1s", "--agc-grace-period=1h"],
    });
    const team = await createTenant(api, "older");
    const gateway = team.v1Gateway("main", { proxy: { targetCPUUtilizationPercentage: 35 } });
    const group = { ...team.ref("RunnerGroup", "linux"), spec: { runnerLabels: ["linux"], podTemplate: POD_TEMPLATE } };
    await api.apply(gateway, group);
    await team.condition(gateway, "RunnerGroupsDegraded", "False/AllRunnerGroupsHealthy");
    const autoscaler = await team.get("HorizontalPodAutoscaler", "actions-gateway-proxy");
    expect(autoscaler.spec.metrics[0].resource.target.averageUtilization).toBe(35);
    const policy = await team.get("NetworkPolicy", "actions-gateway-controller");
    expect(policy.spec.egress.map(({ to }) => to)).toContainEqual([{ ipBlock: { cidr: "192.0.2.0/24" } }]);

    const refused = { type: "Degraded", status: "True", reason: "Unauthorized", message: "" };
    const conditions = [{ ...refused, lastTransitionTime: new Date().toISOString() }];
    await team.patch(group, { status: { activeSessions: 0, conditions } }, "/status");
    await team.condition(gateway, "RunnerGroupsDegraded", "True/RunnerGroupsImpaired");
    await eventually(async () =>
      expect(await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).toContain(
        'actions_gateway_runnergroups_degraded{namespace="older",name="main"} 1',
      ),
    );

    const labels = { [Labels.appManagedBy]: Managers.agc, [Labels.runnerGroup]: "linux" };
    const worker = team.workerPod("endless", "actions-gateway", "linux");
    await api.apply({ ...worker, metadata: { ...worker.metadata, labels } });
    await api.delete(gateway);
    await team.gone(gateway);
    expect(await team.read(worker)).toBeUndefined();
  });

  test("a leader that is cut off stops, the standby takes over, and the first can lead again", async ({
    onTestFinished,
  }) => {
    const relay = await startRelay(suite.cluster.url);
    const relayed = `${suite.options.kubeconfig}-relayed`;
    writeFileSync(relayed, readFileSync(suite.options.kubeconfig, "utf8").replace(suite.cluster.url, relay.url));
    const args = [
      "--leader-elect",
      "--leader-elect-lease-duration=8s",
      "--leader-elect-renew-deadline=6s",
      "--leader-elect-retry-period=300ms",
    ];
    await suite.restart({ kubeconfig: relayed, args });
    const standby = spawnGmc({ ...suite.options, args });
    onTestFinished(async () => {
      await standby.stop();
      relay.close();
    });
    const team = await tenant("election");
    relay.cut();
    await eventually(() => suite.gmc.log().includes("lost the lease"));
    await suite.cluster.api.apply(team.gateway("one"));
    await team.condition(team.gateway("one"), "Degraded", "False/ReconcileSucceeded");
    relay.restore();
    expect(await standby.stop("SIGTERM")).toBe(0);
    await suite.cluster.api.apply(team.gateway("two"));
    await team.condition(team.gateway("two"), "Degraded", "False/ReconcileSucceeded");
  });
});
