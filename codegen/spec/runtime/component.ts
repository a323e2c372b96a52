import { checkOptions } from "../options.ts";
import { SpecError } from "../origin.ts";

export type SettingType =
  | { type: "string"; default?: string; values?: readonly string[] }
  | { type: "boolean"; default?: boolean }
  | { type: "integer"; default?: number; minimum?: number; maximum?: number }
  | { type: "duration"; default?: string }
  | { type: "list" | "cidrs" };

/** One flag or environment variable. Durations are written as in Go, and lists are comma-separated. */
export type Setting = SettingType & {
  description: string;
  /** Without its dashes. */
  flag?: string;
  env?: string;
  required?: true;
  /** Giving this setting stops the program, which then says this. */
  removed?: string;
};

export interface Metric {
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  labels: readonly string[];
  buckets?: readonly number[];
}

export interface Component {
  /** Names the module `generated/components/NAME.ts`. */
  name: string;
  description: string;
  settings: Readonly<Record<string, Setting>>;
  metrics: Readonly<Record<string, Metric>>;
}

type SettingOptions = SettingType & Pick<Setting, "required" | "removed">;

export function flag<const Name extends string>(
  name: Name,
  description: string,
  options: SettingOptions = { type: "string" },
): Setting & { flag: Name } {
  if (!/^[a-z][a-z0-9-]*$/.test(name))
    throw new SpecError(`"${name}" cannot name a flag`, "Use kebab-case, without the leading dashes.");
  return { flag: name, ...options, description };
}

export function env<const Name extends string>(
  name: Name,
  description: string,
  options: SettingOptions = { type: "string" },
): Setting & { env: Name } {
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw new SpecError(`"${name}" cannot name an environment variable`, "Use letters, digits and _.");
  return { env: name, ...options, description };
}

/** Makers of metrics whose names all start with `prefix`. */
export function metricsNamed(prefix: string) {
  function metric(type: Metric["type"], suffix: string, help: string, labels: readonly string[] = []): Metric {
    const name = prefix + suffix;
    const invalid = [name, ...labels].find((each) => !/^[A-Za-z_]\w*$/.test(each));
    if (invalid !== undefined)
      throw new SpecError(`"${invalid}" cannot name a metric or a label`, "Use letters, digits and _.");
    if (type === "counter" && !name.endsWith("_total"))
      throw new SpecError(`${name} is a counter`, "End its name in _total.");
    return { name, type, help, labels };
  }
  return {
    counter: (name: string, help: string, labels?: readonly string[]) => metric("counter", name, help, labels),
    gauge: (name: string, help: string, labels?: readonly string[]) => metric("gauge", name, help, labels),
    histogram: (name: string, help: string, labels: readonly string[], buckets: readonly number[]): Metric => ({
      ...metric("histogram", name, help, labels),
      buckets,
    }),
  };
}

/** One program: how it is configured and what it measures. */
export function component<const Definition extends Component>(definition: Definition): Definition {
  checkOptions<Component>("a component", definition, ["name", "description", "settings", "metrics"], []);
  if (!/^[a-z][a-z0-9-]*$/.test(definition.name)) {
    throw new SpecError(`"${definition.name}" cannot name a component`, "Use kebab-case.");
  }
  const settings = Object.values(definition.settings);
  const names = [
    ...settings.flatMap((setting) => (setting.flag ? [`--${setting.flag}`] : [])),
    ...settings.flatMap((setting) => setting.env ?? []),
    ...Object.values(definition.metrics).map((metric) => metric.name),
  ];
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new SpecError(`the component ${definition.name} declares ${repeated} twice`, "Remove one.");
  return definition;
}
