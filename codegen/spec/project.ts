import { Chart } from "./chart/chart.ts";
import { Format } from "./format.ts";
import { Kind } from "./kind.ts";
import { checkOptions } from "./options.ts";
import { here, type Site, SpecError } from "./origin.ts";
import { Policy } from "./policy.ts";
import type { RuntimeSpec } from "./runtime/index.ts";

export const KUBERNETES_VERSIONS = ["1.31", "1.32", "1.33", "1.34"] as const;

export interface ProjectOptions {
  /** The oldest Kubernetes that the API must install on: 1.31 by default. */
  kubernetes?: (typeof KUBERNETES_VERSIONS)[number];
  kinds?: Kind[];
  policies?: Policy[];
  charts?: Chart[];
  /** Constants, names, conditions, flags and metrics for the project's programs. */
  runtime?: RuntimeSpec;
  formats?: Format[];
  /** Where the page about the formats goes: `generated/formats.md` by default. */
  formatsReference?: string;
  /** Where the API reference goes: `generated/reference.md` by default. */
  reference?: string;
  /** Also emits the CRDs as modules in `generated/definitions/`, for a program that carries them. */
  definitions?: boolean;
  /** Changes that `ag diff` lets pass: each one's id, and why it is acceptable. */
  acceptedBreaks?: Record<string, string>;
}

export class Project {
  readonly options: ProjectOptions;
  readonly site: Site = here();

  constructor(options: ProjectOptions) {
    this.options = options;
  }
}

function expectAll(
  option: string,
  items: unknown,
  type: abstract new (...args: never[]) => unknown,
  builder: string,
): void {
  if (items === undefined || (Array.isArray(items) && items.every((item) => item instanceof type))) return;
  throw new SpecError(`"${option}" must be a list of results of ${builder}(…)`, "Check each entry and its import.");
}

/** What `ag.config.ts` exports by default. */
export function defineProject(options: ProjectOptions): Project {
  checkOptions(
    "a project",
    options,
    [],
    [
      "kubernetes",
      "kinds",
      "policies",
      "charts",
      "runtime",
      "formats",
      "formatsReference",
      "reference",
      "definitions",
      "acceptedBreaks",
    ],
  );
  checkOptions(
    "runtime",
    options.runtime ?? {},
    [],
    ["constants", "names", "status", "documents", "components", "monitoring", "reference"],
  );
  const { kubernetes = KUBERNETES_VERSIONS[0] } = options;
  if (!KUBERNETES_VERSIONS.includes(kubernetes)) {
    const fix = `Use one of these strings: ${KUBERNETES_VERSIONS.map((each) => `"${each}"`).join(", ")}.`;
    throw new SpecError(`"kubernetes" cannot be ${JSON.stringify(kubernetes)}`, fix);
  }
  expectAll("kinds", options.kinds, Kind, "kind");
  expectAll("policies", options.policies, Policy, "policy");
  expectAll("charts", options.charts, Chart, "chart");
  expectAll("formats", options.formats, Format, "format");
  return new Project(options);
}
