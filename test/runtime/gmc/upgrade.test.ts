import { expect, test } from "vitest";
import { render as renderV2Crds } from "../../../generated/charts/actions-gateway-crds-v2/index.ts";
import { serviceHosts } from "../../../runtime/gmc/certificates.ts";
import { selfSignedRsa } from "../../support/certificates.ts";
import { useGmc } from "../../support/gmc-suite.ts";
import { followManual } from "../../support/manual.ts";
import { createTenant, POD_TEMPLATE, tenantIn } from "../../support/tenant.ts";
import { eventually } from "../../testbed/process.ts";
import { CONTROL_PLANE, describeWith } from "../../testbed/suite.ts";

const WEBHOOKS = "gmc-validating-webhook-configuration";
const service = { namespace: "gmc-system", name: "webhook-service" };

// Each test first leaves in the cluster what the Go implementation would have.
describeWith([...CONTROL_PLANE, "kube-controller-manager", "kubectl", "helm"], "taking over from the Go GMC", () => {
  const suite = useGmc({
    args: [`--retired-webhook-configuration=${WEBHOOKS}`],
    controllers: ["garbage-collector-controller"],
  });

  test("deletes validating webhooks that would refuse every write", async () => {
    const { api } = suite.cluster;
    const team = await createTenant(api, "hooked");
    const rules = [
      { apiGroups: ["actions-gateway.com"], apiVersions: ["v2alpha1"], operations: ["CREATE"], resources: ["*"] },
    ];
    await api.apply({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: WEBHOOKS },
      webhooks: [
        { name: "v.kb.io", admissionReviewVersions: ["v1"], sideEffects: "None", clientConfig: { service }, rules },
      ],
    });
    const create = () => api.create(team.gateway("main"), { query: { dryRun: "All" } });
    await eventually(async () => expect((await create()).text).toContain("failed calling webhook"));
    await suite.restart();
    await eventually(async () => (await create()).ok);
  });

  test("replaces a pool's Deployment around its pods, and keeps the certificate that running jobs trust", async () => {
    const { api } = suite.cluster;
    await suite.gmc.stop();
    const team = await createTenant(api, "pooled");
    const owned = (
      kind: string,
      name: string,
      { apiVersion, kind: ownerKind, metadata },
      body: object,
      version?: string,
    ) => ({
      ...team.ref(kind, name, version),
      metadata: {
        name,
        namespace: "pooled",
        labels: { "app.kubernetes.io/managed-by": "actions-gateway-gmc", "actions-gateway.com/egress-proxy": "pool" },
        ownerReferences: [{ apiVersion, kind: ownerKind, name: metadata.name, uid: metadata.uid, controller: true }],
      },
      ...body,
    });
    const { body: pool } = await api.create({ ...team.proxy("pool"), apiVersion: "actions-gateway.com/v2alpha1" });
    const labels = { app: "actions-gateway-proxy", "actions-gateway.com/egress-proxy": "pool" };
    const template = {
      metadata: { labels },
      spec: { containers: [{ name: "proxy", image: "example.test/go-proxy" }] },
    };
    const spec = { selector: { matchLabels: labels }, template };
    const { body: old } = await api.create(owned("Deployment", "pool-proxy", pool, { spec }));
    const replicaSet = owned("ReplicaSet", "pool-proxy-old", old, { spec }, "apps/v1");
    const { cert, key } = await selfSignedRsa(...serviceHosts("pool-proxy", "pooled"));
    const tls = { type: "kubernetes.io/tls", stringData: { "tls.crt": cert, "tls.key": key } };
    await api.apply(replicaSet, owned("Secret", "pool-proxy-tls", pool, tls));
    await team.setReady("pool-proxy", 2);
    const { data } = await team.get("Secret", "pool-proxy-tls");

    await suite.restart();
    await eventually(async () =>
      expect((await team.get("Deployment", "pool-proxy")).spec.selector.matchLabels).toEqual({
        "actions-gateway.com/egress-proxy": "pool",
      }),
    );
    await team.condition(pool, "Degraded", "False/ReconcileSucceeded");
    // Without an owner, it is the new Deployment's to adopt and to scale down.
    expect((await team.read(replicaSet)).metadata.ownerReferences).toBeUndefined();
    expect((await team.get("Secret", "pool-proxy-tls")).data).toEqual(data);
  });

  test("the manual's steps replace CRDs whose webhooks cert-manager has filled in, and objects read back whole", async () => {
    const { api } = suite.cluster;
    await suite.gmc.stop();
    const team = await createTenant(api, "stored");
    const classic = team.set("classic", "main", {
      runnerLabels: ["a", "b"],
      acquisitionProtocol: "Classic",
      maxListeners: 3,
    });
    await api.apply({ ...classic, apiVersion: "actions-gateway.com/v2alpha1" });
    const objects = [
      team.gateway("main"),
      team.proxy("pool"),
      { ...team.ref("RunnerTemplate", "t"), spec: { podTemplate: POD_TEMPLATE } },
    ];
    await api.apply(...objects);
    const read = () => Promise.all([classic, ...objects].map(team.read));
    const before = await read();
    const crds = renderV2Crds();
    const caBundle = Buffer.from((await selfSignedRsa("webhook-service.gmc-system.svc")).cert).toString("base64");
    const webhook = {
      conversionReviewVersions: ["v1"],
      clientConfig: { url: null, caBundle, service: { ...service, path: "/convert" } },
    };
    for (const crd of crds) {
      await tenantIn(api, "").patch(crd, {
        metadata: { annotations: { "cert-manager.io/inject-ca-from": "gmc-system/serving-cert" } },
        spec: { conversion: { strategy: "Webhook", webhook } },
      });
    }

    await followManual(suite.cluster, "upgrading.md", "2. Replace the CRDs");
    const hooked = (await Promise.all(crds.map(team.read))).filter(({ spec }) => spec.conversion.webhook);
    expect(
      hooked.map(({ spec, metadata }) => [spec.names.kind, metadata.annotations["cert-manager.io/inject-ca-from"]]),
    ).toEqual([["RunnerSet", undefined]]);
    expect(await read()).toEqual(before);
  });
});
