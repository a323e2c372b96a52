import * as Flags from "@oclif/core/flags";
import type { ArgInput, FlagInput, InferredArgs, InferredFlags } from "@oclif/core/interfaces";
import { parse } from "@oclif/core/parser";
import { suggest } from "../codegen/text/suggest.ts";

/** 0: fine. 1: the answer is no. A command that cannot run throws, and `ag` exits with 2. */
export type ExitCode = 0 | 1;

const commonFlags = {
  output: Flags.option({
    char: "o",
    summary: "Output format.",
    options: ["text", "json"] as const,
    default: "text" as const,
  })(),
};

/** A flag that takes one value and may be given many times. */
export const repeated = (summary: string, helpValue: string, char?: "f") =>
  Flags.string({ summary, helpValue, char, multiple: true, multipleNonGreedy: true });

export interface Command {
  /** The arguments as the usage line shows them, such as `PATH...`. */
  usage?: string;
  description?: string;
  examples?: string[];
  args: ArgInput;
  flags: FlagInput;
  execute(argv: string[]): Promise<ExitCode>;
}

interface Input<F, A> {
  flags: InferredFlags<F> & InferredFlags<Omit<typeof commonFlags, keyof F>>;
  args: InferredArgs<A>;
  /** Every positional argument, for commands that take any number of them. */
  positionals: string[];
}

interface Definition<F, A> extends Pick<Command, "usage" | "description" | "examples"> {
  flags?: F;
  args?: A;
  variadic?: boolean;
  run(this: void, input: Input<F, A>): Promise<ExitCode> | ExitCode;
}

/** oclif's complaint without its padding, and with the flag that a misspelt one resembles. */
function usageMessage({ message }: Error, flags: FlagInput): string {
  const text = message
    .replace(
      /^The following errors? occurred:\s+|\s+Note: .* allows? multiple values[^]*|\nSee more help with --help/g,
      "",
    )
    .replace(/(?<=Missing required flag )/g, "--");
  const [, unknown] = /^Nonexistent flags?: --([\w-]+)/.exec(text) ?? [];
  const meant = unknown && suggest(unknown, Object.keys(flags));
  return `${text}\n${meant ? `Did you mean --${meant}?` : "See more help with --help"}`;
}

/** A command parsed by oclif. It gets `-o text|json` unless it declares an `output` flag of its own. */
export function defineCommand<F extends FlagInput, A extends ArgInput>(definition: Definition<F, A>): Command {
  const { run, variadic, ...described } = definition;
  const flags: FlagInput = { ...commonFlags, ...definition.flags };
  // oclif would otherwise read a missing argument from standard input, which is for documents.
  const args: ArgInput = Object.fromEntries(
    Object.entries(definition.args ?? {}).map(([name, arg]) => [name, { ...arg, ignoreStdin: true }]),
  );
  return {
    ...described,
    flags,
    args,
    async execute(argv) {
      const parsed = await parse(argv, { flags, args, strict: !variadic }).catch((error: Error) => {
        throw new Error(usageMessage(error, flags), { cause: error });
      });
      return run({ flags: parsed.flags, args: parsed.args, positionals: parsed.argv } as Input<F, A>);
    },
  };
}
