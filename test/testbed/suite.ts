import { afterAll, beforeAll, describe } from "vitest";
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "./control-plane.ts";
import { findTool, REMEDY, type Tool } from "./tools.ts";

export const CONTROL_PLANE: Tool[] = ["etcd", "kube-apiserver"];

/** A suite that runs real programs. Without them it is skipped by name, or fails when `CI` is set. */
export function describeWith(tools: Tool[], name: string, body: () => void) {
  const missing = tools.filter((each) => !findTool(each));
  if (missing.length === 0) return void describe(name, body);
  const why = `"${name}" needs ${missing.join(" and ")}: ${REMEDY}`;
  if (process.env.CI) throw new Error(why);
  process.stderr.write(`Skipped ${why}\n`);
  describe.skip(name, body);
}

/** A control plane for the enclosing suite. Its members are there once `beforeAll` hooks run. */
export function useControlPlane(options?: ControlPlaneOptions): ControlPlane {
  const cluster = {} as ControlPlane;
  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane(options));
  });
  afterAll(() => cluster.stop?.());
  return cluster;
}
