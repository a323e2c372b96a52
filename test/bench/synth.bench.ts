import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/files.ts";
import { type Benchmark, ROOT, timeAg, timeCommand } from "./harness.ts";

const app = (
  from: string,
  tenants: number,
  platform: boolean,
) => `import { Platform, Tenant } from ${JSON.stringify(from)};
import { App } from "cdk8s";
const app = new App({ outdir: "out" });
${platform ? 'new Platform(app, "platform");' : ""}
for (let i = 0; i < ${tenants}; i++) {
  const gateway = { githubURL: "https://github.com/org" + i, githubApp: "app" };
  new Tenant(app, "team-" + i, { gateway, proxy: {}, quota: { pods: 50 }, runnerSets: { small: {}, medium: {}, large: {} } });
}
app.synth();
`;

const benchmark: Benchmark = ({ dir, report }) => {
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  const before = () => rmSync(join(dir, "out"), { recursive: true, force: true });
  for (const [tenants, platform, runs] of [
    [1, false, 7],
    [1, true, 5],
    [100, false, 3],
    [1000, false, 3],
  ] as const) {
    writeFiles(dir, {
      "main.ts": app("actions-gateway/cdk8s", tenants, platform),
      "plain.mjs": app(join(ROOT, "dist/cdk8s.js"), tenants, platform),
    });
    const ours = timeAg(["synth", "--out", "out"], { cwd: dir, before, runs });
    // cdk8s's own synth() checks nothing, and is quadratic in the number of charts.
    const theirs =
      tenants > 100 ? undefined : timeCommand([process.execPath, "plain.mjs"], { cwd: dir, before, runs: 3 });
    const detail = theirs
      ? `${ours.detail}; ${(theirs.ms / ours.ms).toFixed(2)} x the speed of cdk8s's own \`synth()\``
      : ours.detail;
    report({ name: `\`ag synth\`, ${tenants * 8} objects${platform ? " and the Platform" : ""}`, ...ours, detail });
  }
};

export default benchmark;
