import { defineProject } from "actions-gateway/spec";
import { policies } from "./policies/index.ts";
import { v2CrdChart } from "./spec/charts/crds-v2.ts";
import { mainChart } from "./spec/charts/main.ts";
import { incusFormats } from "./spec/incus/index.ts";
import { runtime, v1Kinds, v2Kinds } from "./spec/index.ts";

export default defineProject({
  kubernetes: "1.31",
  kinds: [...v2Kinds, ...v1Kinds],
  policies,
  charts: [mainChart(policies), v2CrdChart],
  runtime: { ...runtime, reference: "docs/runtime.md" },
  formats: incusFormats,
  formatsReference: "docs/incus-formats.md",
  reference: "docs/api.md",
  definitions: true,
});
