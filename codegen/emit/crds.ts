import type { Model } from "../compile/model.ts";
import { yamlWriter } from "../manifests/write.ts";
import type { Emitted } from "./emitter.ts";

export default function emitCrds({ kinds }: Model): Emitted {
  const write = yamlWriter();
  return {
    files: kinds.map(({ crd }) => ({
      path: `generated/crds/${crd.spec.group}_${crd.spec.names.plural}.yaml`,
      content: write(crd),
    })),
  };
}
