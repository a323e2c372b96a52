import { defineProject } from "actions-gateway/spec";
import { runtime, v1Kinds, v2Kinds } from "./spec/index.ts";

export default defineProject({
  kubernetes: "1.31",
  kinds: [...v2Kinds, ...v1Kinds],
  runtime: { ...runtime, reference: "docs/runtime.md" },
  reference: "docs/api.md",
  definitions: true,
});
