import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { useGmc } from "../../support/gmc-suite.ts";
import { createTenant, network, POD_TEMPLATE, SET_FINALIZER, tenantIn } from "../../support/tenant.ts";
import { GITHUB_ADDRESS } from "../../testbed/gmc.ts";
import { namespaceNamed, tenantNamed } from "../../testbed/install.ts";
import { eventually } from "../../testbed/process.ts";
import { CONTROL_PLANE, describeWith } from "../../testbed/suite.ts";

const ELSEWHERE = "198.51.100.7";
const API_SERVER = "192.0.2.10";
const DNS = { namespace: "kube-system", labels: { "k8s-app": "kube-dns" } };

const envOf = (deployment) =>
  Object.fromEntries(deployment.spec.template.spec.containers[0].env.map(({ name, value }) => [name, value]));
const text = (base64: string) => Buffer.from(base64, "base64").toString();

describeWith(CONTROL_PLANE, "the GMC", () => {
  const suite = useGmc();
  const tenant = (name: string, labels?: object) => createTenant(suite.cluster.api, name, labels);

  test("turns one gateway into an isolated tenant, in whatever order its objects arrive", async () => {
    const { api } = suite.cluster;
    const team = tenantIn(api, "order");
    const [gateway, set] = [team.gateway("main"), team.set("linux", "main")];
    await api.apply(namespaceNamed("order"), set);
    await team.condition(set, "Ready", "False/GatewayNotFound");
    await api.apply(gateway);
    expect((await team.condition(gateway, "Ready", "False/ProvisioningFailed")).message).toContain("tenant=managed");
    await api.apply(tenantNamed("order", { "actions-gateway.com/security-profile": "restricted" }));
    await team.condition(gateway, "CredentialUnavailable", "True/SecretNotFound");
    expect(await team.childNames()).toEqual([]);

    await api.apply(team.secret());
    await team.condition(gateway, "Ready", "False/AGCNotReady");
    expect(await team.childNames()).toEqual([
      "ClusterRoleBinding/agc-clusterrunnertemplate-reader.order.main",
      "ConfigMap/actions-gateway.gmc.verdict.main",
      "Deployment/main-agc",
      "NetworkPolicy/main-agc",
      "NetworkPolicy/main-workload",
      "NetworkPolicy/main-workload-direct",
      "RoleBinding/main-agc",
      "Secret/main-agc-metrics-client",
      "Secret/main-agc-metrics-tls",
      "Service/main-agc",
      "ServiceAccount/main-agc",
      "ServiceAccount/main-worker",
    ]);
    expect(envOf(await team.get("Deployment", "main-agc"))).toEqual({
      POD_NAMESPACE: "order",
      GATEWAY_NAME: "main",
      WORKER_SERVICE_ACCOUNT: "main-worker",
      GITHUB_ORG_URL: "https://github.com/order",
      SECURITY_PROFILE: "restricted",
      LOG_LEVEL: "info",
      GITHUB_RUNNER_VERSION: expect.stringMatching(/^2\./),
    });
    expect((await team.get("Namespace", "order")).metadata.labels).toMatchObject({
      "pod-security.kubernetes.io/enforce": "restricted",
      "pod-security.kubernetes.io/audit-version": "latest",
    });
    expect(await team.judged(set)).toMatchObject({ route: "direct", claim: "github.com/order linux" });

    await team.setReady("main-agc", 1);
    await team.condition(gateway, "Ready", "True/Ready");
    await team.condition(gateway, "EgressUnattributed", "True/DirectEgress");
    await team.condition(gateway, "RunnerSetsDegraded", "False/AllRunnerSetsHealthy");
    const events = async () => (await team.events("main")).filter((each) => !each.includes("RunnerSets"));
    await eventually(async () =>
      expect(await events()).toEqual([
        "Normal MetricsCertificateIssued",
        "Normal Provisioning",
        "Normal Ready",
        "Normal ReconcileSucceeded",
        "Normal ReconcileSucceeded",
        "Warning AGCNotReady",
        "Warning ProvisioningFailed",
        "Warning SecretNotFound",
      ]),
    );
  });

  test("opens to each pod only its own way out", async () => {
    const { api } = suite.cluster;
    const team = await tenant("ways");
    const sets = [
      team.set("plain", "direct"),
      team.set("own", "direct", { proxyRef: { name: "b" } }),
      team.set("heir", "proxied"),
    ];
    const slice = {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name: "kubernetes", namespace: "default", labels: { "kubernetes.io/service-name": "kubernetes" } },
      addressType: "IPv4",
      endpoints: [{ addresses: [API_SERVER] }],
      ports: [{ port: 6443 }],
    };
    const v1 = team.v1Gateway("old");
    const gateways = [team.gateway("direct"), team.gateway("proxied", { defaultProxyRef: { name: "a" } })];
    await api.apply(
      slice,
      namespaceNamed("monitoring", { metrics: "enabled" }),
      team.proxy("a"),
      team.proxy("b"),
      v1,
      ...gateways,
      ...sets,
    );
    for (const set of sets) await team.judged(set);
    const deployments = [
      "direct-agc",
      "proxied-agc",
      "a-proxy",
      "b-proxy",
      "actions-gateway-controller",
      "actions-gateway-proxy",
    ];
    const [directAgc, proxiedAgc, a, b, v1Agc, v1Proxy] = await Promise.all(deployments.map(team.podOf));
    const sources = {
      directAgc,
      proxiedAgc,
      v1Agc,
      a,
      plain: team.worker("direct", "plain"),
      own: team.worker("direct", "own"),
      heir: team.worker("proxied", "heir"),
      unknown: team.worker("direct", "unknown"),
      v1Worker: {
        namespace: "ways",
        labels: { "actions-gateway/component": "workload", "actions-gateway/runner-group": "g" },
      },
      scraper: { namespace: "monitoring", labels: {} },
      stranger: { namespace: "default", labels: { "actions-gateway/component": "workload" } },
    };
    const inside = {
      a: [a, 8080],
      b: [b, 8080],
      v1Proxy: [v1Proxy, 8080],
      metrics: [directAgc, 8443],
      worker: [sources.plain, 22],
    };
    const outside = {
      dns: [DNS, 53],
      github: [GITHUB_ADDRESS, 443],
      ssh: [GITHUB_ADDRESS, 22],
      api: [API_SERVER, 6443],
      elsewhere: [ELSEWHERE, 443],
      metadata: ["169.254.169.254", 80],
    };
    await eventually(async () => {
      const can = await network(api);
      const reached = Object.entries(sources).map(([name, from]) => {
        const targets = Object.entries(from.namespace === "ways" ? { ...inside, ...outside } : inside);
        return [name, targets.flatMap(([target, [to, port]]) => (can(from, to, port) ? [target] : [])).join(" ")];
      });
      expect(Object.fromEntries(reached)).toEqual({
        directAgc: "dns github api",
        proxiedAgc: "a dns api",
        v1Agc: "v1Proxy dns api",
        a: "dns github",
        plain: "dns github",
        own: "b dns",
        heir: "a dns",
        unknown: "dns",
        v1Worker: "v1Proxy dns",
        scraper: "metrics",
        stranger: "",
      });
    });
    expect(envOf(await team.get("Deployment", "proxied-agc"))).toMatchObject({
      HTTPS_PROXY: "https://a-proxy.ways.svc.cluster.local:8080",
      NO_PROXY: expect.stringMatching(/^svc\.cluster\.local,.*,10\.96\.0\.1$/),
    });
    await eventually(async () =>
      expect((await team.get("EgressProxy", "a")).status.referencedBy).toEqual([
        { kind: "ActionsGateway", namespace: "ways", name: "proxied" },
        { kind: "RunnerSet", namespace: "ways", name: "heir" },
      ]),
    );
  });

  test("shares a pool only by its owner's consent, and withdraws everything with it", async () => {
    const { api } = suite.cluster;
    const [platform, team] = [await tenant("platform"), await tenant("guest")];
    const pool = platform.proxy("central");
    const gateway = team.gateway("main", {
      githubURL: "https://192.0.2.80:8443/guest",
      defaultProxyRef: { name: "central", namespace: "platform" },
    });
    const set = team.set("linux", "main");
    await api.apply(pool, gateway, set);
    await team.condition(gateway, "Ready", "False/ProxyShareNotGranted");
    await team.condition(set, "Ready", "False/ProxyShareNotGranted");
    const proxy = await platform.podOf("central-proxy");
    const standing = async () => {
      const can = await network(api);
      const allowlist = await platform.get("ConfigMap", "actions-gateway.gmc.allowlist.central");
      return {
        worker: can(team.worker("main", "linux"), proxy, 8080),
        admitted: can(
          { namespace: "guest", labels: { "actions-gateway/component": "workload", app: "main-agc" } },
          proxy,
          8080,
        ),
        toEnterprise: can(proxy, "192.0.2.80", 8443),
        hosts: JSON.parse(allowlist.data["allowlist.json"]).enterpriseHosts,
        certificates: (await team.list("ConfigMap")).flatMap(({ data }) => data["tls.crt"] ?? []),
      };
    };

    await platform.patch(pool, { spec: { sharing: { allowedNamespaces: ["guest", "*"] } } });
    const certificate = text((await platform.get("Secret", "central-proxy-tls")).data["tls.crt"]);
    expect(new X509Certificate(certificate).checkHost("central-proxy.platform.svc.cluster.local")).toBeTruthy();
    await eventually(async () =>
      expect(await standing()).toEqual({
        worker: true,
        admitted: true,
        toEnterprise: true,
        hosts: ["192.0.2.80:8443"],
        certificates: [certificate],
      }),
    );
    expect((await team.judged(set)).route).toBe((await team.verdict("main")).routes[0].id);

    await platform.patch(pool, { spec: { sharing: null } });
    await eventually(async () =>
      expect(await standing()).toEqual({
        worker: false,
        admitted: false,
        toEnterprise: false,
        hosts: [],
        certificates: [],
      }),
    );
    await team.condition(gateway, "Degraded", "True/ProxyShareNotGranted");
    expect(await team.judged(set)).toMatchObject({ refusal: { reason: "ProxyShareNotGranted" } });
    expect((await network(api))(team.worker("main", "linux"), GITHUB_ADDRESS, 443)).toBe(false);
  });

  test("gives a contested label to its incumbent, even across a restart, and passes it on", async () => {
    const { api } = suite.cluster;
    const [first, second] = [await tenant("label-a"), await tenant("label-b")];
    const [elder, incumbent] = [first.set("elder", "main"), second.set("gpu", "main")];
    await api.apply(first.gateway("main", { githubURL: "https://github.com/Acme/" }), elder);
    await api.apply(second.gateway("main", { githubURL: "https://github.com/acme" }), incumbent);
    await second.judged(incumbent);
    await suite.gmc.stop();
    await first.patch(elder, { spec: { runnerLabels: ["GPU"] } });
    await suite.restart();
    const { refusal } = await first.judged(elder);
    expect(refusal).toEqual({ reason: "RunnerLabelConflict", message: expect.not.stringContaining("label-b") });
    await first.condition(first.gateway("main"), "RunnerSetsDegraded", "True/RunnerSetsImpaired");
    expect((await second.judged(incumbent)).route).toBe("direct");
    await api.delete(incumbent);
    await eventually(async () =>
      expect(await first.judged(elder)).toMatchObject({ route: "direct", claim: "github.com/acme gpu" }),
    );
  });

  test("repairs drift, added fields included, and keeps what is others' to set", async () => {
    const { api } = suite.cluster;
    const team = await tenant("drift");
    await api.apply(team.gateway("main"), team.proxy("pool"));
    await team.condition(team.gateway("main"), "Degraded", "False/ReconcileSucceeded");
    await team.condition(team.proxy("pool"), "Degraded", "False/ReconcileSucceeded");
    const [policy, agc, pool] = await Promise.all([
      team.get("NetworkPolicy", "main-workload"),
      team.get("Deployment", "main-agc"),
      team.get("Deployment", "pool-proxy"),
    ]);
    const restarted = { template: { metadata: { annotations: { "kubectl.kubernetes.io/restartedAt": "now" } } } };
    await team.patch(pool, { spec: { replicas: 7, ...restarted } });
    await team.patch(pool, {
      spec: { template: { spec: { hostAliases: [{ ip: ELSEWHERE, hostnames: ["github.com"] }] } } },
    });
    await team.patch(agc, {
      spec: { replicas: 3 },
      metadata: { labels: { team: "x", "app.kubernetes.io/managed-by": null } },
    });
    await team.patch(policy, { spec: { ingress: [{}] } });
    await team.patch(team.ref("ServiceAccount", "main-worker"), {
      imagePullSecrets: [{ name: "pull" }],
      metadata: { ownerReferences: null },
    });
    await team.patch(team.ref("Namespace", "drift"), {
      metadata: { labels: { "pod-security.kubernetes.io/enforce": "privileged" } },
    });
    await api.delete(team.ref("RoleBinding", "main-agc"));
    await api.delete(team.ref("Secret", "main-agc-metrics-client"));
    await eventually(async () => {
      expect((await team.read(policy)).spec).toEqual(policy.spec);
      expect(await team.read(agc)).toMatchObject({
        spec: agc.spec,
        metadata: { labels: { ...agc.metadata.labels, team: "x" } },
      });
      const { spec } = await team.read(pool);
      expect([spec.replicas, spec.template.spec]).toEqual([7, pool.spec.template.spec]);
      expect(spec).toMatchObject(restarted);
      expect(await team.get("ServiceAccount", "main-worker")).toMatchObject({
        imagePullSecrets: [{ name: "pull" }],
        metadata: { ownerReferences: [{ name: "main" }] },
      });
      expect((await team.get("Namespace", "drift")).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
        "baseline",
      );
      expect(await team.get("RoleBinding", "main-agc")).toBeDefined();
      const [server, client] = await Promise.all(
        ["tls", "client"].map((side) => team.get("Secret", `main-agc-metrics-${side}`)),
      );
      const authority = new X509Certificate(text(server.data["ca.crt"]));
      expect(new X509Certificate(text(client.data["tls.crt"])).verify(authority.publicKey)).toBe(true);
    });
    await team.patch(pool, { spec: { replicas: 0 } });
    await eventually(async () => (await team.read(pool)).spec.replicas === 2);
    await eventually(async () =>
      expect(await tenantIn(api, "default").events("drift")).toEqual(["Warning PSALabelsOverridden"]),
    );
  });

  test("never overwrites an object that only has a child's name", async () => {
    const team = await tenant("clash");
    const theirs = { ...team.ref("Secret", "pool-proxy-tls"), stringData: { precious: "data" } };
    await suite.cluster.api.apply(theirs, team.proxy("pool"));
    const { message } = await team.condition(team.proxy("pool"), "Degraded", "True/ProvisioningFailed");
    expect(message).toMatch(/Secret pool-proxy-tls: .* the GMC did not create it/);
    expect(Object.keys((await team.read(theirs)).data)).toEqual(["precious"]);
    await suite.cluster.api.delete(theirs);
    await team.condition(team.proxy("pool"), "Ready", "False/ProxyNotReady");
    await team.setReady("pool-proxy", 2);
    await team.condition(team.proxy("pool"), "Ready", "True/ProxyReady");
  });

  test("lets a deleted gateway's jobs finish, then removes it and leaves its neighbour untouched", async () => {
    const { api } = suite.cluster;
    const team = await tenant("pair");
    const [leaving, set, pod] = [
      team.gateway("leaving"),
      team.set("linux", "leaving", {}, { finalizers: [SET_FINALIZER] }),
      team.workerPod("job", "leaving", "linux"),
    ];
    await api.apply(team.gateway("staying"), leaving, set);
    for (const name of ["leaving", "staying"]) await team.setReady(`${name}-agc`, 1);
    await team.condition(leaving, "Ready", "True/Ready");
    await api.apply(pod);
    const others = (await team.children()).filter(({ metadata }) => metadata.name.includes("staying"));
    const held = team.ref("Service", "leaving-agc");
    await team.patch(held, { metadata: { finalizers: ["example.test/hold"] } });

    await api.delete(leaving);
    expect((await team.condition(leaving, "Ready", "False/Draining")).message).toBe(
      "waiting for 1 worker pod to finish",
    );
    expect((await team.verdict("leaving")).draining).toBe(true);
    expect((await network(api))(team.worker("leaving", "linux"), GITHUB_ADDRESS, 443)).toBe(true);
    await team.patch(pod, { status: { phase: "Succeeded" } }, "/status");
    await team.patch(set, { metadata: { finalizers: null } });
    await eventually(async () => expect(await team.events("leaving")).toContain("Warning TeardownIncomplete"));
    expect(await team.read(leaving)).toBeDefined();
    await team.patch(held, { metadata: { finalizers: null } });
    await team.gone(leaving);
    expect(
      (await team.children()).filter(({ kind, metadata }) => kind !== "Secret" || metadata.name.includes("staying")),
    ).toEqual(others);

    await team.condition(set, "Ready", "False/GatewayNotFound");
    await team.patch(set, { metadata: { finalizers: [SET_FINALIZER] } });
    await api.delete(set);
    await team.gone(set);
    await eventually(async () => expect(await team.events("linux")).toContain("Warning FinalizerRemoved"));
  });

  test("after all that, a restart with GitHub down writes nothing, and no one else's Secrets or pods were read", async () => {
    const { api } = suite.cluster;
    // A template is judged by the same process after everything that was queued before it.
    async function settle(name: string) {
      const template = { ...tenantIn(api, "ways").ref("RunnerTemplate", name), spec: { podTemplate: POD_TEMPLATE } };
      await api.apply(template);
      await tenantIn(api, "ways").condition(template, "Ready", "True/Ready");
      await api.apply(tenantIn(api, "ways").set(name, "absent", { templateRef: { name } }));
      await eventually(async () => (await api.get(template)).body.status.referencedBy?.length === 1);
    }
    await settle("before");
    await suite.gmc.stop("SIGTERM");
    suite.meta.answer = 503;
    const before = suite.writes().length;
    await suite.restart();
    await settle("after");
    expect(
      suite
        .writes()
        .slice(before)
        .filter(({ name, resource }) => !name?.startsWith("after") && resource !== "events"),
    ).toEqual([]);

    const requests = suite.requests();
    expect(requests.filter(({ code }) => code === 403)).toEqual([]);
    const lists = requests.filter(
      ({ verb, resource }) => verb === "list" && ["secrets", "pods", "configmaps"].includes(resource),
    );
    expect(lists.filter(({ uri }) => !/managed-by%3Dactions-gateway-|metadata\.name%3D/.test(uri))).toEqual([]);
  });
});
