import { defineProject } from "actions-gateway/spec";
import { productionRetention } from "./policies/production-retention.ts";
import { backup } from "./spec/backup.ts";

export default defineProject({
  // The oldest Kubernetes that this API must install on.
  kubernetes: "1.31",
  kinds: [backup],
  policies: [productionRetention],
});
