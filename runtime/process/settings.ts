import { parseDuration } from "./duration.ts";
import { parseCidr } from "./ip.ts";
import { describeError } from "./logger.ts";

type Format =
  | { type: "string"; default?: string; values?: readonly string[] }
  | { type: "boolean"; default?: boolean }
  | { type: "integer"; default?: number; minimum?: number; maximum?: number }
  | { type: "duration"; default?: string }
  | { type: "list" | "cidrs" };

export type Setting = Format & {
  description: string;
  /** Without the dashes. A flag wins over the variable. */
  flag?: string;
  env?: string;
  required?: boolean;
  /** What to use instead. Giving such a setting is an error. */
  removed?: string;
};

type Scalar<S> = S extends { values: readonly (infer V)[] } ? V : S extends { type: "string" } ? string : number;

type Value<S> = S extends { type: "list" | "cidrs" }
  ? string[]
  : S extends { type: "boolean" }
    ? boolean
    : S extends { required: true } | { default: string | number }
      ? Scalar<S>
      : Scalar<S> | undefined;

/** Durations are in milliseconds. */
export type Settings<D> = { -readonly [K in keyof D]: Value<D[K]> };

type Descriptors = Record<string, Setting>;

function parseValue(format: Format, text: string): unknown {
  const refuse = (wanted: string): never => {
    throw new Error(`${JSON.stringify(text)} is not ${wanted}`);
  };
  switch (format.type) {
    case "string":
      return !format.values || format.values.includes(text) ? text : refuse(`one of ${format.values.join(", ")}`);
    case "boolean":
      return /^(1|t|true)$/i.test(text) || (/^(0|f|false)$/i.test(text) ? false : refuse("true or false"));
    case "integer": {
      const value = Number(text);
      if (!/^[+-]?\d+$/.test(text) || !Number.isSafeInteger(value)) refuse("a whole number");
      if (value < (format.minimum ?? value)) refuse(`at least ${format.minimum}`);
      return value > (format.maximum ?? value) ? refuse(`at most ${format.maximum}`) : value;
    }
    case "duration":
      return parseDuration(text);
    case "list":
    case "cidrs": {
      const items = text.split(",").flatMap((item) => item.trim() || []);
      if (format.type === "cidrs") items.forEach(parseCidr);
      return items;
    }
  }
}

function defaultValue(format: Format): unknown {
  if ("default" in format && format.default !== undefined) return parseValue(format, String(format.default));
  if (format.type === "boolean") return false;
  return format.type === "list" || format.type === "cidrs" ? [] : undefined;
}

/** Go's rules: one dash or two, `-name value` or `-name=value`, and a boolean takes a value only after `=`. */
function readFlags(descriptors: Descriptors, argv: readonly string[], problems: string[]): Map<string, string> {
  const known = new Map(Object.values(descriptors).map((setting) => [setting.flag, setting]));
  const given = new Map<string, string>();
  for (let i = 0; i < argv.length; i++) {
    const [, name, inline] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(argv[i] ?? "") ?? [];
    const setting = name === undefined ? undefined : known.get(name);
    if (name === undefined) problems.push(`unexpected argument ${JSON.stringify(argv[i])}`);
    else if (!setting) problems.push(`unknown flag --${name}`);
    else {
      const value = inline ?? (setting.type === "boolean" ? "true" : argv[++i]);
      if (value === undefined) problems.push(`--${name} needs a value`);
      else given.set(name, value);
    }
  }
  return given;
}

const namesOf = ({ flag, env }: Setting): string => [flag && `--${flag}`, env].filter(Boolean).join(" or ");

/** Throws one error that lists every problem. An empty variable counts as unset. */
export function parseSettings<const D extends Descriptors>(
  descriptors: D,
  argv: readonly string[] = process.argv.slice(2),
  env: NodeJS.ProcessEnv = process.env,
): Settings<D> {
  const problems: string[] = [];
  const flags = readFlags(descriptors, argv, problems);
  const values: Record<string, unknown> = {};
  for (const [key, setting] of Object.entries(descriptors)) {
    const fromFlag = flags.get(setting.flag ?? "");
    const text = fromFlag ?? (env[setting.env ?? ""] || undefined);
    const place = fromFlag === undefined ? setting.env : `--${setting.flag}`;
    if (setting.required && !text) problems.push(`${namesOf(setting)} is required`);
    else if (setting.removed && text) problems.push(`${place} is no longer supported: ${setting.removed}`);
    else {
      try {
        values[key] = text === undefined ? defaultValue(setting) : parseValue(setting, text);
      } catch (error) {
        problems.push(`${place}: ${describeError(error)}`);
      }
    }
  }
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return values as Settings<D>;
}

export function usage(component: string, descriptors: Descriptors): string {
  const entries = Object.values(descriptors)
    .filter((setting) => !setting.removed)
    .map((setting) => {
      const kind = (setting.type === "string" && setting.values?.join("|")) || setting.type;
      const note = setting.required ? ", required" : "default" in setting ? `, default ${setting.default}` : "";
      return `  ${namesOf(setting)} (${kind}${note})\n      ${setting.description}\n`;
    });
  return `Flags and environment variables of ${component}:\n${entries.join("")}`;
}
