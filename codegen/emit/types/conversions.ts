import type { Model } from "../../compile/model.ts";
import stepsSource from "../../conversion/steps.ts?raw";
import type { ApiModule } from "../api-modules.ts";
import type { GeneratedFile } from "../emitter.ts";
import { literal, pascalCase } from "../typescript.ts";

const CONVERT = `/** The object as another version of its kind. Throws when there is no such conversion, or an annotation is broken. */
export function convert<T extends { apiVersion?: unknown; kind?: unknown }>(object: T, apiVersion: string): T {
  const group = String(object.apiVersion).split("/")[0];
  return convertWith(routes[\`\${String(object.kind)}.\${group}\`] ?? {}, object, apiVersion) as T;
}
`;

/** `convert` for any kind, and a typed function for each kind that has several versions. */
export function conversionFiles({ kinds }: Model, modules: ApiModule[]): GeneratedFile[] {
  const converted = kinds.filter(({ crd }) => crd.spec.versions.length > 1);
  if (converted.length === 0) return [];
  const used = new Set<string>();
  const functions = converted.map((kind) => {
    const { group, names } = kind.crd.spec;
    const isShared = converted.some(({ crd }) => crd.spec.names.kind === names.kind && crd.spec.group !== group);
    const name = pascalCase(isShared ? `${names.kind}.${group}` : names.kind);
    const members = modules.flatMap((module) => {
      const found = module.kinds.find((each) => each.kind === kind);
      if (found) used.add(module.name);
      return found ? [`  ${literal(module.apiVersion)}: ${module.name}.${found.typeName};\n`] : [];
    });
    const versions = `${name}Versions`;
    return `export interface ${versions} {\n${members.join("")}}

export function convert${name}<V extends keyof ${versions}>(
  object: ${versions}[keyof ${versions}],
  apiVersion: V,
): ${versions}[V] {
  return convert(object, apiVersion) as ${versions}[V];
}
`;
  });
  const table = converted.map(({ crd: { spec }, routes }) => {
    const lines = Object.entries(routes).map(([route, steps]) => {
      const items = steps.map((step) => `\n      ${literal(step)},`).join("");
      return `    ${literal(route)}: [${items && `${items}\n    `}],\n`;
    });
    return `  ${literal(`${spec.names.kind}.${spec.group}`)}: {\n${lines.join("")}  },\n`;
  });
  const imports = [...used].map((name) => `import type * as ${name} from "./api/${name}.ts";\n`).join("");
  const content = [
    `${imports}import { convertWith, type Routes } from "./api/steps.ts";\n`,
    `const routes: Record<string, Routes> = {\n${table.join("")}};\n`,
    CONVERT,
    ...functions,
  ].join("\n");
  return [
    { path: "generated/api/steps.ts", content: stepsSource },
    { path: "generated/conversions.ts", content },
  ];
}
