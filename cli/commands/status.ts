import { setTimeout as sleep } from "node:timers/promises";
import * as Flags from "@oclif/core/flags";
import { styleFor } from "../../codegen/text/style.ts";
import { clusterFlags, connect, timeoutMs } from "../cluster.ts";
import { defineCommand } from "../command.ts";
import { isBlocker } from "../status/findings.ts";
import { readSnapshot } from "../status/read.ts";
import { renderTree, WORKERS_SHOWN } from "../status/text.ts";
import { allFindings, buildTree } from "../status/tree.ts";

const POLL_MS = 2000;

export default defineCommand({
  description:
    "Draws proxies, gateways, sets and workers as a tree, and names each blocker with its remedy. Exits 1 if anything is blocked.",
  examples: ["ag status -n team-a", "ag status -A -o json", "ag status -n team-a --wait 5m"],
  flags: {
    "all-namespaces": Flags.boolean({ char: "A", summary: "Show every namespace.", exclusive: ["namespace"] }),
    "all-workers": Flags.boolean({ summary: `Show every worker, not only ${WORKERS_SHOWN} of each set.` }),
    wait: Flags.string({ helpValue: "TIME", summary: "Wait this long for the blockers to clear; 0 for no limit." }),
    ...clusterFlags,
  },
  async run({ flags }) {
    const deadline = Date.now() + (flags.wait === undefined ? 0 : timeoutMs(flags.wait, "--wait"));
    const cluster = await connect(flags);
    const namespace = flags["all-namespaces"] ? undefined : cluster.namespace;
    async function look() {
      const snapshot = await readSnapshot(cluster.client, namespace);
      const items = buildTree(snapshot);
      return { ok: !allFindings(items).some(isBlocker), unread: snapshot.unread, items };
    }
    let report = await look();
    while (!report.ok && Date.now() < deadline) {
      await sleep(Math.min(POLL_MS, deadline - Date.now()));
      report = await look();
    }
    const { ok, unread, items } = report;
    if (unread.length > 0) console.error(`Left out, because you may not list them: ${unread.join(", ")}`);
    if (items.length === 0)
      console.error(`No gateways, proxies or sets in ${namespace ? `namespace ${namespace}` : "the cluster"}`);
    const limit = flags["all-workers"] ? Number.POSITIVE_INFINITY : WORKERS_SHOWN;
    if (flags.output === "json") console.log(JSON.stringify(report));
    else if (items.length > 0) console.log(renderTree(items, styleFor(process.stdout), limit));
    return ok ? 0 : 1;
  },
});
