import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/files.ts";
import { type Benchmark, peakMemory, ROOT, speedAgainst, timeAg } from "./harness.ts";

/** A project of this many kinds, each with its own rules, two versions, a pod template and a policy. */
const project = (
  count: number,
) => `import { cel, check, defineProject, kind, on, policy, s, version } from "actions-gateway/spec";
const kinds = Array.from({ length: ${count} }, (_, i) => {
  const fields = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [
    "field" + n,
    s.string().maxLength(64 + i).doc("Field " + n + " of kind " + i).rule(cel\`!self.startsWith(\${"x" + i + "-" + n})\`, "reserved"),
  ]));
  const spec = s.object({ ...fields, size: s.int32().min(i), template: s.core("PodTemplateSpec") });
  const v1 = version("v1", { spec, status: s.object({ conditions: s.conditions() }) });
  return kind({ group: "example.com", kind: "Kind" + i, plural: "kind" + i + "s", versions: [v1, v1.derive("v2")], storage: "v2" });
});
const policies = kinds.map((each, i) => policy({ name: "policy-" + i, match: [on(each)], checks: [check(cel\`object.spec.size > \${i}\`)] }));
export default defineProject({ kinds, policies });
`;

const benchmark: Benchmark = ({ dir, report }) => {
  const out = join(dir, "out");
  const before = () => rmSync(out, { recursive: true, force: true });
  const env = { NODE_DISABLE_COMPILE_CACHE: "1" };
  const generate = (cwd: string, flags: string[] = [], options = {}) =>
    timeAg(["generate", "--out", out, ...flags], { cwd, before, env, ...options });

  report({ name: "`ag --help`", ...timeAg(["--help"], { env }), atMost: 2.5 });
  report({ name: "Our API, everything", ...generate(ROOT), atMost: 15 });
  report({ name: "The same, with Node's compile cache", ...generate(ROOT, [], { env: {} }) });
  before();
  report({ name: "Our API, peak memory", ...peakMemory(["generate", "--out", out], { cwd: ROOT, env }), atMost: 170 });
  report({ name: "Our API, `--only crds`", ...generate(ROOT, ["--only", "crds"]), atMost: 6.5 });

  // controller-gen needs a checkout of the original, and Go on PATH.
  const { CONTROLLER_GEN, ORIGINAL_SOURCE } = process.env;
  if (CONTROLLER_GEN && ORIGINAL_SOURCE) {
    const against = (flags: string[], generators: string[], folders: string[]) => {
      const args = [...generators, ...folders.map((folder) => `paths=./${folder}/...`), `output:dir=${out}`];
      const options = { cwd: ROOT, peerCwd: ORIGINAL_SOURCE, before, env };
      return speedAgainst([CONTROLLER_GEN, ...args], ["generate", "--out", out, ...flags], options);
    };
    const all = against([], ["crd", "rbac:roleName=a", "webhook", "object"], ["api", "cmd/agc", "cmd/gmc"]);
    report({ name: "Everything, against controller-gen", ...all, atLeast: 5 });
    report({ name: "Our seven CRDs, against its five", ...against(["--only", "crds"], ["crd"], ["api"]), atLeast: 2 });
  }

  const [small, large] = [7, 70].map((count) => {
    writeFiles(dir, { [`${count}/ag.config.ts`]: project(count) });
    const time = generate(join(dir, String(count)), [], { runs: 3 });
    report({ name: `${count} kinds with pod templates`, ...time });
    return time.value;
  });
  report({ name: "Ten times the kinds", value: large / small, unit: "x the time", atMost: 10 });
};

export default benchmark;
