import type { Model } from "../compile/model.ts";
import { apiModules, type VersionedKind } from "./api-modules.ts";
import type { Emitted } from "./emitter.ts";
import { docComment, literal } from "./typescript.ts";

function construct({ kind, typeName, schema }: VersionedKind, apiVersion: string): string {
  const gvk = `{ apiVersion: ${literal(apiVersion)}, kind: ${literal(kind.crd.spec.names.kind)} }`;
  const needsProps = schema.required?.some((key) => !["apiVersion", "kind", "metadata", "status"].includes(key));
  return `export type ${typeName}Props = Writable<api.${typeName}>;

${docComment(schema.description)}export class ${typeName} extends cdk8s.ApiObject {
  static readonly GVK = ${gvk} as const;

  constructor(scope: constructs.Construct, id: string, props: ${typeName}Props${needsProps ? "" : " = {}"}) {
    super(scope, id, { ...props, ...${typeName}.GVK });
  }
}
`;
}

const preamble = (module: string): string => `import * as cdk8s from "cdk8s";
import type * as constructs from "constructs";
import type * as api from "../api/${module}.ts";

type Writable<T> = Omit<T, "apiVersion" | "kind" | "metadata" | "status"> & { metadata?: cdk8s.ApiObjectMetadata };
`;

/** A typed cdk8s construct for each version of each kind. */
export default function emitConstructs(model: Model): Emitted {
  const modules = apiModules(model);
  if (modules.length === 0) return { files: [] };
  const files = modules.map(({ name, apiVersion, kinds }) => ({
    path: `generated/cdk8s/${name}.ts`,
    content: [preamble(name), ...kinds.map((kind) => construct(kind, apiVersion))].join("\n"),
  }));
  const index = modules.map(({ name }) => `export * as ${name} from "./${name}.ts";\n`).join("");
  return { files: [...files, { path: "generated/cdk8s/index.ts", content: index }] };
}
