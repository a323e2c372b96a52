import { setMaxListeners } from "node:events";
import { createLogger, describeError, type Logger } from "./logger.ts";
import { VERSION } from "./metrics.ts";
import { parseSettings, type Setting, type Settings, usage } from "./settings.ts";

/** Aborts at the first SIGTERM or SIGINT. A second one ends the process at once. */
export function shutdownSignal(log: Logger): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  for (const name of ["SIGTERM", "SIGINT"]) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(1);
      log.info({ signal: name }, "stopping");
      controller.abort();
    });
  }
  return controller.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}

/** Runs `main`, then ends the process: with 0, or with 1 and a log line for any error, caught or not. */
export async function runUntilDone(log: Logger, main: (signal: AbortSignal) => Promise<void>): Promise<never> {
  process.on("uncaughtException", (err) => {
    log.fatal({ err, stack: err.stack }, "crashed");
    process.exit(1);
  });
  const signal = shutdownSignal(log);
  try {
    await main(signal);
  } catch (err) {
    if (!signal.aborted || err !== signal.reason) {
      log.fatal({ err }, "cannot continue");
      process.exit(1);
    }
  }
  process.exit(0);
}

export interface ProgramContext<D> {
  settings: Settings<D>;
  log: Logger;
  /** Aborts when the program is asked to stop. */
  signal: AbortSignal;
}

/** A whole program: `--help`, `--version`, settings (exit 2 when wrong), and logs at the level of `logLevel`. */
export function runProgram<const D extends Record<string, Setting>>(
  component: string,
  descriptors: D,
  main: (context: ProgramContext<D>) => Promise<void>,
): Promise<never> {
  const asked = (flag: RegExp) => process.argv.slice(2).some((argument) => flag.test(argument));
  if (asked(/^--?(h|help)$/)) return finish(process.stdout, usage(component, descriptors), 0);
  if (asked(/^--?version$/)) return finish(process.stdout, `${component} ${VERSION}\n`, 0);
  try {
    const settings = parseSettings(descriptors);
    const level = "logLevel" in settings ? (settings.logLevel as string | undefined) : undefined;
    const log = createLogger({ component, level });
    return runUntilDone(log, (signal) => main({ settings, log, signal }));
  } catch (error) {
    return finish(process.stderr, `${describeError(error).replace(/^/gm, `${component}: `)}\n`, 2);
  }
}

function finish(stream: NodeJS.WriteStream, text: string, code: number): Promise<never> {
  return new Promise(() => stream.write(text, () => process.exit(code)));
}
