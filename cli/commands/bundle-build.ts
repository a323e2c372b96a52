import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import * as Flags from "@oclif/core/flags";
import { readYaml, toYamlStream } from "../../codegen/manifests/index.ts";
import { dns1123LabelErrors } from "../../codegen/text/names.ts";
import { render } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import type { Values } from "../../generated/charts/actions-gateway-crds-v2/inputs.ts";
import { Install } from "../../generated/constants.ts";
import { ASSET_NAME } from "../bundle/flags.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  description: "Renders the v2 CRDs into one file. The same version and flags always give the same bytes.",
  examples: ["ag bundle build", "ag bundle build -n runners --out crds.yaml"],
  flags: {
    namespace: Flags.string({
      char: "n",
      default: Install.namespace,
      summary: "Where the GMC runs, and so the conversion webhook.",
    }),
    values: Flags.string({ helpValue: "FILE", summary: "Values of the actions-gateway-crds-v2 chart." }),
    out: Flags.string({ helpValue: "FILE", default: ASSET_NAME, summary: "Where to write it; - for standard output." }),
  },
  run({ flags }) {
    const [fault] = dns1123LabelErrors(flags.namespace);
    if (fault) throw new Error(`--namespace: ${fault}`);
    const values = flags.values === undefined ? {} : (readYaml(flags.values) ?? {});
    const crds = render(values as Values, { namespace: flags.namespace });
    const bytes = Buffer.from(toYamlStream(crds));
    if (flags.out === "-") {
      process.stdout.write(bytes);
      return 0;
    }
    writeFileSync(flags.out, bytes);
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    const summary = `wrote ${flags.out}: ${crds.length} CRDs for the namespace ${flags.namespace}, sha256:${sha256}`;
    console.log(flags.output === "json" ? JSON.stringify({ file: flags.out, crds: crds.length, sha256 }) : summary);
    return 0;
  },
});
