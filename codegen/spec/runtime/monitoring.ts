import { checkOptions } from "../options.ts";
import { SpecError } from "../origin.ts";

export interface Alert {
  /** PromQL. Build it from the metrics' `name`s, so that it follows a rename. */
  expr: string;
  /** How long it must hold, such as `10m`. */
  for: string;
  severity: "critical" | "warning" | "info";
  /** It may use Prometheus's templates, as in `{{ $labels.namespace }}`. */
  summary: string;
  remedy: string;
}

/** A Grafana dashboard of every component's metrics, and Prometheus rules. */
export interface Monitoring {
  /** The dashboard's uid and the rules' name. */
  name: string;
  title: string;
  alerts: Readonly<Record<string, Alert>>;
}

export function monitoring(definition: Monitoring): Monitoring {
  checkOptions<Monitoring>("monitoring", definition, ["name", "title", "alerts"], []);
  if (!/^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$/.test(definition.name)) {
    throw new SpecError(`"${definition.name}" cannot name a dashboard`, "Use kebab-case, in 40 characters at most.");
  }
  for (const [name, alert] of Object.entries(definition.alerts)) {
    checkOptions<Alert>(`the alert ${name}`, alert, ["expr", "for", "severity", "summary", "remedy"], []);
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw new SpecError(`"${name}" cannot name an alert`, "Use letters, digits and _.");
    if (!/^(\d+(ms|[smhdwy]))+$/.test(alert.for)) {
      throw new SpecError(`the alert ${name} cannot wait for "${alert.for}"`, "Give a duration such as 10m.");
    }
  }
  return definition;
}
