import type { Model } from "../compile/model.ts";
import type { Emitted, Emitter } from "./emitter.ts";
import { withHeader } from "./header.ts";

/** By the names that `--only` takes. */
const EMITTERS: Record<string, () => Promise<{ default: Emitter }>> = {
  crds: () => import("./crds.ts"),
  policies: () => import("./policies.ts"),
  charts: () => import("../chart/index.ts"),
  runtime: () => import("./runtime/index.ts"),
  formats: () => import("./formats/index.ts"),
  types: () => import("./types/index.ts"),
  definitions: () => import("./definitions.ts"),
  cdk8s: () => import("./cdk8s.ts"),
  reference: () => import("./reference/index.ts"),
};

export const EMITTER_NAMES = Object.keys(EMITTERS);

/** These emitters as one. */
export async function loadEmitters(names: readonly string[]): Promise<(model: Model) => Promise<Required<Emitted>>> {
  const chosen = Object.entries(EMITTERS).filter(([name]) => names.includes(name));
  const loaded = await Promise.all(chosen.map(async ([name, load]) => ({ name, emit: (await load()).default })));
  return async (model) => {
    const all: Required<Emitted> = { files: [], findings: [] };
    for (const { name, emit } of loaded) {
      const { files, findings = [] } = await emit(model);
      all.files.push(...files.map((file) => withHeader(file, name)));
      all.findings.push(...findings);
    }
    return all;
  };
}
