import type { Component, Setting } from "../../spec/runtime/component.ts";
import { type ConstantGroup, DEFINITION } from "../../spec/runtime/constants.ts";
import type { RuntimeSpec } from "../../spec/runtime/index.ts";
import type { NameTemplate } from "../../spec/runtime/names.ts";
import type { StatusVocabulary } from "../../spec/runtime/status.ts";
import { blocks, code, codes, prose, table } from "../markdown.ts";

function settingRow(setting: Setting): string[] {
  const names = [...(setting.flag ? [`--${setting.flag}`] : []), ...(setting.env ? [setting.env] : [])];
  const type = setting.type === "string" && setting.values ? codes(setting.values) : setting.type;
  const fallback = "default" in setting && setting.default !== undefined ? code(String(setting.default)) : "";
  const meaning = setting.removed ? `${setting.description} Instead, ${setting.removed}.` : setting.description;
  return [codes(names), type, setting.required ? "required" : fallback, prose(meaning)];
}

function componentSection({ name, description, settings, metrics }: Component): string[] {
  return [
    `## ${name}`,
    prose(description),
    table(["Setting", "Type", "Default", "Meaning"], Object.values(settings).map(settingRow)),
    table(
      ["Metric", "Type", "Labels", "Meaning"],
      Object.values(metrics).map((metric) => [
        code(metric.name),
        metric.type,
        codes(metric.labels),
        prose(metric.help),
      ]),
    ),
  ];
}

function statusSections({ conditions, reasons, objects }: StatusVocabulary): string[] {
  const perObject = Object.entries(objects).flatMap(([object, reports]) => [
    `### ${object}`,
    table(
      ["Condition", "Reasons when True", "Reasons when False"],
      Object.entries(reports.conditions ?? {}).map(([type, given]) => [
        code(type),
        codes(given?.True ?? []),
        codes(given?.False ?? []),
      ]),
    ),
    ...Object.entries(reports.events ?? {}).map(([type, given]) => `${type} Events: ${codes(given)}.`),
  ]);
  return [
    "## Conditions and Events",
    table(
      ["Condition", "Healthy when", "What True means"],
      Object.entries(conditions).map(([type, { healthy, meaning }]) => [code(type), healthy, prose(meaning)]),
    ),
    ...perObject,
    "## Reasons",
    table(
      ["Reason", "Meaning", "What to do"],
      Object.entries(reasons)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([reason, { meaning, remedy = "" }]) => [code(reason), prose(meaning), prose(remedy)]),
    ),
  ];
}

function nameRow({ template, description, slugs = {}, limit }: NameTemplate): string[] {
  const notes = Object.entries(slugs).map(
    ([parameter, { keep, digits }]) =>
      `${code(parameter)} is cut to ${keep} safe characters and gets ${digits} hash digits.`,
  );
  if (limit) notes.push(`Past ${limit.length} characters, the name is cut and gets ${limit.digits} hash digits.`);
  return [code(template), [prose(description), ...notes].join(" ")];
}

function constantsSection([name, { [DEFINITION]: group }]: [string, ConstantGroup]): string[] {
  const rows = Object.entries(group.entries).map(([key, [value, meaning]]) => [
    code(key),
    code(typeof value === "string" ? value : JSON.stringify(value)),
    prose(meaning),
  ]);
  return [`### ${name}`, prose(group.description), table(["Key", "Value", "Meaning"], rows)];
}

export function runtimePage({ components = [], status, names, constants }: RuntimeSpec): string {
  const page = blocks(
    "# Runtime reference",
    ...components.flatMap(componentSection),
    ...(status ? statusSections(status) : []),
    ...(names ? ["## Derived names", table(["Name", "Object"], Object.values(names).map(nameRow))] : []),
    ...(constants ? ["## Constants", ...Object.entries(constants).flatMap(constantsSection)] : []),
  );
  return `${page}\n`;
}
