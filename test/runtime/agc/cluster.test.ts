import { afterAll, beforeAll } from "vitest";
import { type Platform, startPlatform } from "../../testbed/agc.ts";
import { CONTROL_PLANE, describeWith } from "../../testbed/suite.ts";
import { classic } from "./classic/scenarios.ts";
import { capacity } from "./scenarios/capacity.ts";
import { edges } from "./scenarios/edges.ts";
import { lifecycle } from "./scenarios/lifecycle.ts";
import { references } from "./scenarios/references.ts";
import { reruns } from "./scenarios/reruns.ts";
import { scenariosOn } from "./suite.ts";

// One file, because a control plane costs more than all of these together.
describeWith([...CONTROL_PLANE, "kube-controller-manager"], "the AGC under its own rights, beside the GMC", () => {
  let platform: Platform;
  beforeAll(async () => {
    platform = await startPlatform({
      controllers: ["resourcequota", "garbagecollector"],
      values: { allowedPriorityClasses: ["high", "low"] },
    });
  });
  afterAll(() => platform?.stop());
  const scenario = scenariosOn(() => platform);
  for (const declare of [lifecycle, references, capacity, reruns, classic, edges]) declare(scenario);
});
