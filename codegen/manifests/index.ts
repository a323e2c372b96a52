export type { Manifest, Unreadable } from "./documents.ts";
export { loadPaths, type Skipped } from "./files.ts";
export { LIMITS } from "./limits.ts";
export {
  countDocuments,
  type Entry,
  parseManifests,
  parseYaml,
  readKinds,
  readManifests,
  readSource,
  readYaml,
  requireManifests,
} from "./read.ts";
export { Source } from "./source.ts";
export { toYaml, toYamlStream, yamlWriter } from "./write.ts";
