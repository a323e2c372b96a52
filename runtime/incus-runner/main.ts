#!/usr/bin/env node
import { overrides as hostChoices } from "../../generated/formats/incus-host.ts";
import { createLogger, describeError } from "../process/logger.ts";
import { runUntilDone } from "../process/program.ts";
import { usage } from "../process/settings.ts";
import { BUILD, PROGRAM } from "./build.ts";
import { baseline } from "./commands/baseline.ts";
import { proof } from "./commands/proof.ts";
import { status } from "./commands/status.ts";
import { validate } from "./commands/validate.ts";
import { CONTROLLER_SETTINGS, loadConfig } from "./config.ts";
import { runController } from "./controller.ts";
import { Wedged } from "./watchdog.ts";

const COMMANDS = new Map<string, (args: string[]) => void | Promise<void>>(
  Object.entries({ status, baseline, validate, proof }),
);

const HELP = `Runs each GitHub Actions job in an Incus VM of its own.

  ${PROGRAM} [FLAGS]
      Run the controller. SIGTERM leaves the runners as they are; SIGUSR2 drains them first.
  ${PROGRAM} status [--config FILE] [-o text|json]
      List the runners and their states.
  ${PROGRAM} baseline --dns-address IP --proxy-address IP --storage-source NAME [FLAGS]
      Print a host baseline. "baseline --help" lists its flags.
  ${PROGRAM} validate BASELINE [--socket PATH]
      Check the host against a baseline.
  ${PROGRAM} proof verify --public-key FILE --expected-host-id ID PROOF
      Check a job proof and print its payload.
  ${PROGRAM} --version

`;

function report(error: unknown): void {
  process.stderr.write(`${PROGRAM}: ${describeError(error)}\n`);
}

async function main(args: string[]): Promise<void> {
  const [first = "", ...rest] = args;
  const command = COMMANDS.get(first);
  if (first === "help" || args.includes("--help") || args.includes("-h")) {
    const flags = command ? "" : usage("the controller", CONTROLLER_SETTINGS);
    process.stdout.write(command === baseline ? usage(`${PROGRAM} baseline`, hostChoices) : HELP + flags);
  } else if (command) {
    await command(rest);
  } else if (first === "--version" || first === "-v") {
    process.stdout.write(`${PROGRAM} ${BUILD.version} (${BUILD.commit}) built ${BUILD.date}\n`);
  } else {
    const config = loadConfig(args, process.env);
    const log = createLogger({ component: "incus-runner", level: config.log_level });
    await runUntilDone(log, (signal) =>
      runController(config, log, signal).catch((error: unknown) => {
        // A start that was interrupted has not failed.
        if (signal.aborted && !(error instanceof Wedged)) return;
        report(error);
        throw error;
      }),
    );
  }
}

await main(process.argv.slice(2)).catch((error: unknown) => {
  report(error);
  process.exitCode = 1;
});
