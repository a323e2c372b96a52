import type { Finding } from "../compile/diagnostic.ts";
import type { Model } from "../compile/model.ts";
import type { Emitted, GeneratedFile } from "../emit/emitter.ts";
import { toYaml } from "../manifests/write.ts";
import type { Chart } from "../spec/chart/chart.ts";
import { SpecError } from "../spec/origin.ts";
import { helmTemplates } from "./helm-templates.ts";
import { lowerChart } from "./lower.ts";
import { chartModules, supportModules } from "./modules.ts";
import { excessiveSize, RELEASE_LIMIT, type ReleaseContent } from "./release-size.ts";
import { valuesFile } from "./values-file.ts";

export interface CompiledChart {
  files: GeneratedFile[];
  release: ReleaseContent;
}

export async function compileChart(chart: Chart, model: Model): Promise<CompiledChart> {
  const { name, version, appVersion, description, inputs } = chart.options;
  const lowered = lowerChart(chart, model);
  const templates = helmTemplates(lowered);
  const kubeVersion = `>=${model.kubernetesVersion}.0-0`;
  const metadata = { apiVersion: "v2", name, description, type: "application", version, appVersion, kubeVersion };
  const schema = { $schema: "http://json-schema.org/draft-07/schema#", ...inputs.schema };
  const others = {
    "Chart.yaml": toYaml(metadata),
    "values.yaml": valuesFile(inputs.declared, inputs.defaults),
    "values.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
  };
  const helmFiles = [
    ...Object.entries(others),
    ...Array.from(templates.files, ([path, text]) => [`templates/${path}`, text] as const),
  ];
  return {
    files: [
      ...helmFiles.map(([path, content]) => ({ path: `charts/${name}/${path}`, content })),
      ...(await chartModules(lowered)),
    ],
    release: { ...templates, others: Object.values(others) },
  };
}

export default async function emitCharts(model: Model): Promise<Emitted> {
  const { charts = [] } = model.project.options;
  const files = charts.length > 0 ? [...supportModules] : [];
  const findings: Finding[] = [];
  for (const chart of charts) {
    const { name } = chart.options;
    const report = (code: string, message: string, fix: string): void =>
      void findings.push({
        code,
        severity: "error",
        message,
        fix,
        subject: `the chart ${name}`,
        at: { site: chart.site },
      });
    if (charts.find(({ options }) => options.name === name) !== chart) {
      report("duplicate-name", `"${name}" is already a chart's name`, "Give each chart its own name.");
    }
    try {
      const { files: own, release } = await compileChart(chart, model);
      files.push(...own);
      const size = excessiveSize(release);
      if (size === undefined) continue;
      report(
        "release-size",
        `Helm would store a release of about ${(size / RELEASE_LIMIT).toFixed(2)} MiB, and its Secret holds 1 MiB`,
        "Move some CRDs to a chart of their own, or serve fewer versions of the largest.",
      );
    } catch (error) {
      if (!(error instanceof SpecError)) throw error;
      report("chart", error.message, error.fix);
    }
  }
  return { files, findings };
}
