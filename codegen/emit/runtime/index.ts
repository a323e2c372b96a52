import type { Model } from "../../compile/model.ts";
import type { Emitted, GeneratedFile } from "../emitter.ts";
import { componentModule, conditionsModule, constantsModule, namesModule } from "./modules.ts";
import { monitoringFiles } from "./monitoring.ts";
import { runtimePage } from "./page.ts";

export default function emitRuntime({ project }: Model): Emitted {
  const { runtime } = project.options;
  if (!runtime) return { files: [] };
  const { constants, names, status, monitoring, components = [], reference = "generated/runtime.md" } = runtime;
  const files: GeneratedFile[] = [
    ...components.map((each) => ({ path: `generated/components/${each.name}.ts`, content: componentModule(each) })),
    { path: reference, content: runtimePage(runtime) },
  ];
  if (constants) files.push({ path: "generated/constants.ts", content: constantsModule(constants) });
  if (names) files.push({ path: "generated/names.ts", content: namesModule(names) });
  if (status) files.push({ path: "generated/conditions.ts", content: conditionsModule(status) });
  if (monitoring) files.push(...monitoringFiles(monitoring, components));
  return { files };
}
