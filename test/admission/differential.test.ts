import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringifyJson } from "../../codegen/json/index.ts";
import { type ControlPlane, startControlPlane } from "../testbed/control-plane.ts";
import { CONTROL_PLANE, describeWith } from "../testbed/suite.ts";
import { compareBuiltins } from "./differential/builtins.ts";
import { compareCorners } from "./differential/corners.ts";
import { compareCustomResources } from "./differential/custom-resources.ts";
import type { Tally } from "./differential/judge.ts";
import { AUDIT_POLICY, comparePolicies } from "./differential/policies.ts";

const size = Number(process.env.AG_CASES ?? 600);
const seed = Number(process.env.AG_SEED ?? 1);
const timeout = 180_000 + size * 100;
const perDefinition = Math.min(150, Math.max(75, size / 100));

describeWith(CONTROL_PLANE, `generated requests get the real server's answer (seed ${seed})`, () => {
  let server: ControlPlane;
  let folder: string;
  const counts = {};

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "ag-differential-"));
    writeFileSync(join(folder, "policy.json"), JSON.stringify(AUDIT_POLICY));
    const apiServerArgs = [`--audit-policy-file=${folder}/policy.json`, `--audit-log-path=${folder}/audit.log`];
    server = await startControlPlane({ apiServerArgs });
  });

  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true, force: true });
    if (process.env.AG_CASES) process.stderr.write(`${JSON.stringify(counts, Object.keys(counts).sort(), 2)}\n`);
  });

  async function agrees(compare: (tally: Tally) => Promise<void>, least = size / 200) {
    const tally: Tally = { counts: {}, disagreements: [] };
    await compare(tally);
    Object.assign(counts, tally.counts);
    const { length } = tally.disagreements;
    const report = join(tmpdir(), `ag-disagreements-${process.pid}-${Date.now()}.json`);
    if (length > 0) writeFileSync(report, stringifyJson(tally.disagreements));
    const first = tally.disagreements.slice(0, 3).map(({ what, server, engine }) => ({ what, server, engine }));
    expect(first, `${length} disagreements, all in ${report}`).toEqual([]);
    // A generator that only ever got one answer would prove little.
    for (const verdict of ["allowed", "refused"]) {
      const seen = Object.entries(tally.counts).filter(([key]) => key.endsWith(verdict));
      expect(seen.reduce((sum, [, count]) => sum + count, 0)).toBeGreaterThan(least);
    }
  }

  // Policies come first: the server notices a new kind of param only every half minute once it has looked for any.
  test("policies", { timeout }, () =>
    agrees((tally) => comparePolicies(server.api, `${folder}/audit.log`, tally, seed, size * 0.2, perDefinition)),
  );

  test("corners that chance would not reach", { timeout }, () =>
    agrees((tally) => compareCorners(server.api, tally), 3),
  );

  test("built-in kinds", { timeout }, () => agrees((tally) => compareBuiltins(server.api, tally, seed, size * 0.1)));

  test("custom resources", { timeout }, () =>
    agrees((tally) => compareCustomResources(server.api, tally, seed, size * 0.7, perDefinition)),
  );
});
