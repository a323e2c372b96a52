import * as Flags from "@oclif/core/flags";
import { readDefinitions } from "../../codegen/definitions/files.ts";
import { importDefinitions } from "../../codegen/import/index.ts";
import { readManifests } from "../../codegen/manifests/index.ts";
import { printable } from "../../codegen/text/style.ts";
import { defineCommand } from "../command.ts";
import { scaffold } from "../init/scaffold.ts";

export default defineCommand({
  usage: "PATH...",
  description:
    "Reads CRDs, policies and bindings from files, folders or - for standard input, and writes a project from which `ag generate` gives the same definitions. It never overwrites a file.",
  examples: ["ag import config/crd/bases", "kubectl get crd widgets.example.com -o yaml | ag import - --out api"],
  variadic: true,
  flags: { out: Flags.string({ helpValue: "DIR", summary: "The new project's folder: the current one by default." }) },
  run({ flags, positionals }) {
    if (positionals.length === 0) throw new Error("name the files or folders to import, or - for standard input");
    const { definitions, others } = readDefinitions(readManifests(positionals));
    if (definitions.crds.length + definitions.policies.length + definitions.bindings.length === 0) {
      throw new Error(`there is no CRD or ValidatingAdmissionPolicy in ${positionals.join(", ")}`);
    }
    const { files, kubernetesVersion, isValid } = importDefinitions(definitions);
    const created = scaffold(flags.out ?? ".", Object.fromEntries(files.map(({ path, content }) => [path, content])));
    const skipped = others.map(({ file, line, value }) => ({ file, line, kind: value.kind as string }));
    if (flags.output === "json") {
      console.log(JSON.stringify({ created, skipped, kubernetesVersion, valid: isValid }));
      return 0;
    }
    for (const { file, line, kind } of skipped) console.error(printable(`${file}:${line}: skipped a ${kind}`));
    console.log(created.map((file) => `created ${file}`).join("\n"));
    const outlook = isValid
      ? `The definitions need Kubernetes ${kubernetesVersion} or later.`
      : "The API server would refuse some of these definitions; the compiler will show why.";
    console.error(`\n${outlook} Next${flags.out ? `, in ${flags.out}` : ""}: npx ag generate`);
    return 0;
  },
});
