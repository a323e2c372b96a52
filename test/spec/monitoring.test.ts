import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { monitoring } from "../../codegen/spec/index.ts";
import { metrics as descriptors } from "../../generated/components/agc.ts";
import { createLogger } from "../../runtime/process/logger.ts";
import { createMetrics } from "../../runtime/process/metrics.ts";
import { metricsRoutes, serve } from "../../runtime/process/servers.ts";
import { runtime } from "../../spec/index.ts";
import { ROOT, scratch, writeFiles } from "../support/cli.ts";
import { eventually, freePort, startDaemon } from "../testbed/process.ts";
import { describeWith } from "../testbed/suite.ts";
import { tool } from "../testbed/tools.ts";

const folder = join(ROOT, "generated/monitoring");
const { panels } = JSON.parse(readFileSync(join(folder, "dashboard.json"), "utf8"));
const queries: string[] = panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));

test("the dashboard draws every metric, and no two panels overlap", () => {
  const names = runtime.components.flatMap(({ metrics }) =>
    Object.values<{ name: string }>(metrics).map(({ name }) => name),
  );
  expect(names.filter((name) => !queries.some((query) => query.includes(name)))).toEqual([]);
  const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
    Array.from({ length: w * h }, (_, i) => `${x + (i % w)} ${y + Math.floor(i / w)}`),
  );
  expect(new Set(cells).size).toBe(cells.length);
});

test("an alert with a misspelt option or a bad duration is refused", () => {
  const alert = { expr: "up == 0", for: "5m", severity: "warning", summary: "Down.", remedy: "Start it." } as const;
  const declare = (changes) => () =>
    monitoring({ name: "shop", title: "Shop", alerts: { Down: { ...alert, ...changes } } });
  expect(declare({ sevrity: "info" })).toThrow('has no option "sevrity"');
  expect(declare({ for: "5 minutes" })).toThrow('cannot wait for "5 minutes"');
});

describeWith(["prometheus"], "in a real Prometheus", () => {
  test("every query is valid, and only the troubled set raises alerts", async () => {
    const metrics = createMetrics("agc", descriptors);
    for (const [name, sessions] of [
      ["dead", 0],
      ["busy", 1],
    ] as const) {
      metrics.activeSessions.set({ namespace: "a", runner_group: name }, sessions);
      metrics.scaleSetJobsWaiting.set({ namespace: "a", runner_set: name }, 3);
    }
    metrics.evictionRetriesExhausted.inc({ namespace: "a", runner_group: "dead" });
    const log = createLogger({ component: "test" });
    const target = await serve(metricsRoutes(metrics.registry), { host: "127.0.0.1", port: 0, log });
    onTestFinished(target.close);

    const cwd = scratch();
    const config = {
      global: { scrape_interval: "200ms", evaluation_interval: "200ms" },
      rule_files: [join(folder, "rules.yaml")],
      scrape_configs: [{ job_name: "agc", static_configs: [{ targets: [`127.0.0.1:${target.port}`] }] }],
    };
    writeFiles(cwd, { "prometheus.yml": JSON.stringify(config) });
    const address = `127.0.0.1:${await freePort()}`;
    const prometheus = startDaemon(tool("prometheus"), [`--web.listen-address=${address}`], { cwd });
    onTestFinished(() => prometheus.stop().then(() => {}));
    async function ask(query: string) {
      const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
      const { status, error, data } = JSON.parse(await response.text());
      expect(status, `${query}: ${error}`).toBe("success");
      return data.result;
    }

    await eventually(async () => {
      metrics.scaleSetJobsCompleted.inc({ namespace: "a", runner_set: "busy", result: "succeeded" });
      const raised = (await ask("ALERTS")).map(
        ({ metric }) => `${metric.alertname} ${metric.runner_group ?? metric.runner_set}`,
      );
      expect(new Set(raised)).toEqual(
        new Set([
          "ActionsGatewayNoSession dead",
          "ActionsGatewayJobsWaiting dead",
          "ActionsGatewayRerunsExhausted dead",
        ]),
      );
    });
    const answers = await Promise.all(
      queries.map((query) => ask(query.replace("$__rate_interval", "5m").replace("$namespace", ".*"))),
    );
    expect(answers[queries.findIndex((query) => query.includes("active_sessions"))]).toHaveLength(2);
  });
});
