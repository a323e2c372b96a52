import { expect, it } from "vitest";
import { CONTROL_PLANE, describeWith, useControlPlane } from "./suite.ts";

describeWith(CONTROL_PLANE, "the control plane", () => {
  const cluster = useControlPlane();
  it("stores objects", async () => {
    const map = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { x: "1" } };
    await cluster.api.apply(map);
    expect((await cluster.api.get(map)).body.data).toEqual({ x: "1" });
  });
});
