export type { Manifest, Unreadable } from "./documents.ts";
export { loadFile, loadPaths, type Skipped } from "./files.ts";
export { LIMITS } from "./limits.ts";
export {
  countDocuments,
  describeUnreadable,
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
export { quoteYaml, toYaml, toYamlStream, type YamlOptions, yamlScalar, yamlWriter } from "./write.ts";
