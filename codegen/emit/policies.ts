import type { Model } from "../compile/model.ts";
import { toYamlStream } from "../manifests/write.ts";
import type { Emitted } from "./emitter.ts";

export default function emitPolicies({ policies }: Model): Emitted {
  return {
    files: policies.map(({ policy, bindings }) => ({
      path: `generated/policies/${policy.metadata.name}.yaml`,
      content: toYamlStream([policy, ...bindings]),
    })),
  };
}
