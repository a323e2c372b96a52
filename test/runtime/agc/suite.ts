import { test } from "vitest";
import type { Platform } from "../../testbed/agc.ts";
import { type Rig, type RigOptions, startRig } from "./rig.ts";

export type Scenario = (name: string, body: (rig: Rig) => Promise<void>, options?: RigOptions) => void;

/** Gives the way to declare tests that run side by side, each in a namespace of its own with its own AGC. */
export function scenariosOn(platform: () => Platform, prefix = "team"): Scenario {
  let count = 0;
  return (name, body, options) => {
    const namespace = `${prefix}-${++count}`;
    test.concurrent(name, { timeout: 240_000 }, async () => {
      const rig = await startRig(platform(), namespace, options);
      try {
        await body(rig);
      } catch (error) {
        console.error(`${name}:\n${rig.warnings().slice(-10).join("\n")}`);
        throw error;
      } finally {
        await rig.stop();
      }
    });
  };
}
