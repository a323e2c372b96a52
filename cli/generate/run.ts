import { type Compilation, compile } from "../../codegen/compile/index.ts";
import type { ExitCode } from "../command.ts";

export interface Job {
  config: string;
  /** The folder that holds `generated/` and `charts/`. */
  root: string;
  emitters: readonly string[];
  check: boolean;
  output: "text" | "json";
}

export async function generate(job: Job): Promise<Compilation & { exitCode: ExitCode }> {
  const [compilation, { applyChanges, planChanges }, { report }] = await Promise.all([
    compile(job.config, job.emitters),
    import("../../codegen/emit/output.ts"),
    import("./report.ts"),
  ]);
  const changes = compilation.model ? planChanges(job.root, compilation.files, job.emitters) : [];
  if (!job.check) applyChanges(job.root, changes);
  const ok = compilation.model !== undefined && !(job.check && changes.length > 0);
  await report(job, compilation, changes, ok);
  return { ...compilation, exitCode: ok ? 0 : 1 };
}
