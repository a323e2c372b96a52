import { expect, test } from "vitest";
import { useGmc } from "../../support/gmc-suite.ts";
import { createTenant, POD_TEMPLATE } from "../../support/tenant.ts";
import { eventually } from "../../testbed/process.ts";
import { CONTROL_PLANE, describeWith } from "../../testbed/suite.ts";

describeWith(CONTROL_PLANE, "a v1 gateway", () => {
  const suite = useGmc();

  test("runs with its pool and groups, and only one to a namespace", async () => {
    const { api } = suite.cluster;
    const team = await createTenant(api, "classic");
    const group = (label: string) => ({ runnerLabels: [label], podTemplate: POD_TEMPLATE });
    const gateway = team.v1Gateway("old", {
      securityProfile: "restricted",
      runnerGroups: [group("Linux"), group("gpu")],
    });
    await api.apply(gateway);
    await team.setReady("actions-gateway-controller", 1);
    await team.setReady("actions-gateway-proxy", 2);
    await team.condition(gateway, "Ready", "True/AllAvailable");
    expect((await team.children()).every(({ metadata }) => metadata.ownerReferences[0].name === "old")).toBe(true);
    expect((await team.get("Namespace", "classic")).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
      "restricted",
    );
    for (const [index, each] of (await team.list("RunnerGroup")).entries()) {
      await team.patch(
        team.ref("RunnerGroup", each.metadata.name, each.apiVersion),
        { status: { activeSessions: index + 2 } },
        "/status",
      );
    }
    await eventually(async () => expect((await team.read(gateway)).status.activeSessions).toBe(5));

    const before = suite.writes().length;
    await suite.restart();
    await team.setReady("actions-gateway-proxy", 3);
    await eventually(async () => expect((await team.read(gateway)).status.proxyReadyReplicas).toBe(3));
    expect(
      suite
        .writes()
        .slice(before)
        .filter(({ namespace, resource }) => namespace === "classic" && resource !== "actionsgateways"),
    ).toEqual([]);

    await team.patch(gateway, { spec: { runnerGroups: [group("Linux")] } });
    await eventually(async () =>
      expect((await team.list("RunnerGroup")).map(({ metadata }) => metadata.name)).toEqual([
        expect.stringMatching(/^old-linux-[0-9a-f]{7}$/),
      ]),
    );

    const rival = team.v1Gateway("another");
    await api.apply(rival);
    await team.condition(rival, "Degraded", "True/GatewayConflict");
    await api.delete(gateway);
    await team.gone(gateway);
    // As the garbage collector would.
    for (const secret of await team.list("Secret")) if (secret.metadata.ownerReferences) await api.delete(secret);
    await team.condition(rival, "Degraded", "False/ReconcileSucceeded");
    expect(await team.list("RunnerGroup")).toEqual([]);
  });
});
