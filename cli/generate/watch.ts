import { type FSWatcher, watch as watchFolder } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Compilation } from "../../codegen/compile/index.ts";
import { generate, type Job } from "./run.ts";

/** Editors save in several steps. */
const SETTLE_MS = 40;

function inputsOf(config: string, { bundle, diagnostics }: Compilation): string[] {
  const imported = bundle?.inputs ?? [];
  return [config, ...imported, ...diagnostics.map(({ file }) => resolve(file))];
}

/** Runs the job now and after each save, until the process is stopped. */
export async function watch(job: Job): Promise<never> {
  const inputs = new Set([job.config]);
  // Folders, because an editor may save by putting a new file in the old one's place.
  const watchers = new Map<string, FSWatcher>();
  let failing = false;
  let dirty = false;
  let wake = (): void => {};

  function follow(files: string[]): void {
    for (const file of files) {
      inputs.add(file);
      const folder = dirname(file);
      if (watchers.has(folder)) continue;
      const watcher = watchFolder(folder, (_event, name) => {
        // While the spec is broken, the file that mends it may be a new one.
        if (!failing && !inputs.has(resolve(folder, name ?? ""))) return;
        dirty = true;
        wake();
      });
      watchers.set(
        folder,
        watcher.on("error", () => watchers.delete(folder)),
      );
    }
  }

  follow([job.config]);
  for (;;) {
    dirty = false;
    try {
      const compilation = await generate(job);
      failing = compilation.bundle === undefined;
      follow(inputsOf(job.config, compilation));
    } catch (error) {
      console.error(`ag: ${error instanceof Error ? error.message : String(error)}`);
    }
    console.error("Watching for changes. Press Ctrl-C to stop.");
    if (!dirty) {
      await new Promise<void>((resume) => {
        wake = resume;
      });
    }
    await sleep(SETTLE_MS);
  }
}
