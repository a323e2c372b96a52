import type { Finding } from "../compile/diagnostic.ts";
import type { Model } from "../compile/model.ts";

export interface GeneratedFile {
  /** From the output root, with forward slashes. */
  path: string;
  content: string;
}

export interface Emitted {
  /** Without the generated-file header, which is added for them. */
  files: GeneratedFile[];
  /** What only the output can show, such as its size. */
  findings?: Finding[];
}

export type Emitter = (model: Model) => Emitted | Promise<Emitted>;
