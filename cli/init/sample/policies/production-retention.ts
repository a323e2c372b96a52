import { cel, check, on, policy } from "actions-gateway/spec";
import { backup } from "../spec/backup.ts";

const MIN_COPIES = 3;

export const productionRetention = policy({
  name: "production-retention",
  doc: "A production backup keeps enough copies to outlive a bad one.",
  match: [on(backup)],
  objectSelector: { matchLabels: { tier: "production" } },
  checks: [
    check(
      cel`object.spec.retention.minCopies >= ${MIN_COPIES}`,
      `a production backup must keep at least ${MIN_COPIES} copies`,
    ),
  ],
});
