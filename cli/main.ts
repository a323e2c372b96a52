#!/usr/bin/env node
import { version } from "../package.json";
import { commandHelp, overview } from "./help.ts";
import { commands } from "./registry.ts";

async function main(argv: string[]): Promise<number> {
  const [first] = argv;
  if (first === "--version" || first === "version") {
    console.log(version);
    return 0;
  }
  const words = first === "help" ? argv.slice(1) : argv;
  const wantsHelp = first === undefined || first === "help" || argv.includes("--help") || argv.includes("-h");
  const found = Object.entries(commands).find(([name]) => name.split(" ").every((word, i) => words[i] === word));
  if (!found) {
    const word = words[0] ?? "";
    const topic = Object.keys(commands).some((name) => name.startsWith(`${word} `)) ? word : undefined;
    if (wantsHelp && (topic || word === "" || word.startsWith("-"))) {
      console.log(overview(topic));
      return 0;
    }
    console.error(`ag: there is no command "${words.slice(0, topic ? 2 : 1).join(" ")}"\n\n${overview(topic)}`);
    return 2;
  }
  const [name, entry] = found;
  const { default: command } = await entry.load();
  if (!wantsHelp) return command.execute(words.slice(name.split(" ").length));
  console.log(commandHelp(name, entry.summary, command));
  return 0;
}

process.getBuiltinModule("node:module").enableCompileCache();

// A reader such as `head` may close the pipe before we have written everything.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") console.error(`ag: cannot write the output: ${error.message}`);
  process.exit(2);
});

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  console.error(error instanceof Error && !process.env.AG_DEBUG ? `ag: ${error.message}` : error);
  process.exitCode = 2;
}
