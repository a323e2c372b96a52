import type { KindModel, Model, PolicyModel } from "../../compile/model.ts";
import type { Step } from "../../conversion/steps.ts";
import type { CrdVersion } from "../../kubernetes/definitions.ts";
import type { Emitted } from "../emitter.ts";
import { blocks, code, codes, link, prose, table } from "../markdown.ts";
import { FieldTables } from "./fields.ts";
import { ruleWords } from "./words.ts";

const kindHeading = ({ crd: { spec } }: KindModel): string => `${spec.names.kind} (${spec.group})`;

function stepWords(step: Step): string {
  if (step.op === "move") return `${code(step.from.join("."))} becomes ${code(step.to.join("."))}`;
  const verb = step.op === "stash" ? "is kept in" : "is read from";
  return `${code(step.path.join("."))} ${verb} the annotation ${code(step.annotation)}`;
}

function versionBody(version: CrdVersion, tables: FieldTables): string {
  const { schema, additionalPrinterColumns = [], selectableFields = [] } = version;
  const { apiVersion: _, kind: __, metadata: ___, ...properties } = schema?.openAPIV3Schema?.properties ?? {};
  const { fields, rules } = tables.describe({ ...schema?.openAPIV3Schema, properties });
  const columns = additionalPrinterColumns.map(({ name, priority }) => `${prose(name)}${priority ? " (wide)" : ""}`);
  return blocks(
    fields,
    rules,
    columns.length > 0 && `Columns: ${columns.join(", ")}.`,
    selectableFields.length > 0 &&
      `Field selectors: ${codes(selectableFields.map(({ jsonPath }) => jsonPath.slice(1)))}.`,
  );
}

function kindSection(kind: KindModel, tables: FieldTables): string {
  const { group, names, scope, versions } = kind.crd.spec;
  const stored = versions.find(({ storage }) => storage);
  const firstWith = new Map<string, string>();
  const sections = versions
    .toSorted((a, b) => Number(b.storage) - Number(a.storage))
    .map((version) => {
      const body = versionBody(version, tables);
      const same = firstWith.get(body);
      firstWith.set(body, same ?? version.name);
      const steps = kind.routes[`${group}/${version.name}>${group}/${stored?.name}`] ?? [];
      return blocks(
        `### ${names.kind} ${version.name}`,
        [
          version.storage && "The stored version.",
          !version.served && "Not served.",
          version.deprecated && `**Deprecated.** ${prose(version.deprecationWarning ?? "")}`.trim(),
          same && `The same as ${link(same, `${names.kind} ${same}`)}.`,
          steps.length > 0 && `When stored as ${stored?.name}, ${steps.map(stepWords).join("; ")}.`,
        ]
          .filter(Boolean)
          .join(" "),
        !same && body,
      );
    });
  const aliases = names.shortNames?.length ? `, or ${codes(names.shortNames)}` : "";
  return blocks(
    `## ${kindHeading(kind)}`,
    prose(stored?.schema?.openAPIV3Schema?.description ?? ""),
    `${scope === "Cluster" ? "Cluster-scoped" : "Namespaced"}. Resource: ${code(kind.crd.metadata.name)}${aliases}.`,
    ...sections,
  );
}

function policySection({ source, policy: { metadata, spec }, bindings }: PolicyModel): string {
  const matches = (spec.matchConstraints?.resourceRules ?? []).map(
    ({ operations, resources, apiGroups }) =>
      `${prose(operations.join(", ").toLowerCase())} of ${codes(resources)}${apiGroups.join("") && ` in ${codes(apiGroups)}`}`,
  );
  const actions = [...new Set(bindings.flatMap((binding) => binding.spec.validationActions))];
  const conditions = spec.matchConditions?.map(({ name }) => name) ?? [];
  const checks = (spec.validations ?? []).map((check) => [
    ruleWords({ ...check, rule: check.expression }),
    code(check.expression),
  ]);
  return blocks(
    `### ${metadata.name}`,
    prose(source.options.doc ?? ""),
    `Matches ${matches.join("; ")}${conditions.length > 0 ? `, when ${codes(conditions)}` : ""}. ${actions.length > 0 ? `Action: ${actions.join(", ")}.` : "Not bound."}`,
    table(["Rule", "CEL"], checks),
  );
}

/** One page that describes every kind, shared shape and policy, with each rule in words. */
export default function emitReference({ project, kinds, policies, kubernetesVersion }: Model): Emitted {
  const tables = new FieldTables();
  const kindSections = kinds.map((kind) => kindSection(kind, tables));
  const shapeSections: string[] = [];
  // Describing a shape can add more, which the loop then reaches.
  for (const [heading, schema] of tables.shapes) {
    const { fields, rules } = tables.describe(schema);
    shapeSections.push(blocks(`### ${heading}`, fields, rules));
  }
  const contents = kinds.map((kind) => [
    link(kind.crd.spec.names.kind, kindHeading(kind)),
    code(kind.crd.spec.group),
    kind.crd.spec.versions.map(({ name }) => name).join(", "),
  ]);
  const content = blocks(
    "# API reference",
    `Needs Kubernetes ${kubernetesVersion} or later. In a path, \`[*]\` is each item of a list or value of a map.`,
    table(["Kind", "Group", "Versions"], contents),
    ...kindSections,
    shapeSections.length > 0 && blocks("## Shared shapes", ...shapeSections),
    policies.length > 0 && blocks("## Admission policies", ...policies.map(policySection)),
  );
  return { files: [{ path: project.options.reference ?? "generated/reference.md", content: `${content}\n` }] };
}
