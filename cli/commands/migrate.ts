import * as Flags from "@oclif/core/flags";
import { stringifyJson } from "../../codegen/json/index.ts";
import { parseYaml } from "../../codegen/manifests/index.ts";
import { clusterFlags, connect, timeoutMs } from "../cluster.ts";
import { defineCommand, repeated } from "../command.ts";
import { readState, readValues } from "../dry-run/run.ts";
import { migrate } from "../migrate/run.ts";

/** JSON.parse rounds an integer past 2^53, which our slower reader keeps exact. */
const parse = (text: string): unknown => (/[:,[]-?\d{16}/.test(text) ? parseYaml(text) : JSON.parse(text));

export default defineCommand({
  usage: "-f PATH... | -n NAMESPACE | -A",
  description:
    "Turns v1 gateways and runner groups, from files or a cluster, into v2 objects, and gives those the API server's verdict offline. " +
    "Prints them, unless --output-dir or --apply is given. v1 objects are never changed. " +
    "Exits 1 if an object would be refused or differs from one that exists.",
  examples: [
    "ag migrate -f tenants/ --values values.yaml --output-dir v2/",
    "ag migrate -n team-a",
    "ag migrate -A --context prod --apply",
  ],
  flags: {
    filename: repeated("A file or folder with v1 objects and their Namespaces, or - for standard input.", "PATH", "f"),
    "all-namespaces": Flags.boolean({ char: "A", summary: "Migrate every namespace.", exclusive: ["namespace"] }),
    "output-dir": Flags.string({ helpValue: "DIR", summary: "Write one file for each gateway." }),
    apply: Flags.boolean({ summary: "Create the v2 objects and label the namespaces, after asking." }),
    "assume-yes": Flags.boolean({ char: "y", summary: "Do not ask. ASSUME_YES=1 does the same." }),
    overwrite: Flags.boolean({ summary: "Make v2 objects that exist and differ match v1." }),
    "scale-sets": Flags.boolean({ summary: "Move groups that have one label from Classic to the ScaleSet protocol." }),
    "publish-env": Flags.boolean({
      summary: "Leave literal env values in ClusterRunnerTemplates, which every AGC can read.",
    }),
    values: repeated("The install's chart values, in place of the cluster's live policies.", "FILE"),
    "release-namespace": Flags.string({ helpValue: "NAME", summary: "The namespace that the chart is installed in." }),
    state: repeated("What the cluster holds, for files that are migrated without one.", "PATH"),
    timeout: Flags.string({ helpValue: "TIME", default: "90s", summary: "How long a write waits for a webhook." }),
    ...clusterFlags,
    namespace: Flags.string({ char: "n", summary: "The namespace to migrate, and that of objects that name none." }),
  },
  async run({ flags }) {
    const { filename: paths = [], state = [], values = [], namespace } = flags;
    const apply = flags.apply === true;
    if (paths.length === 0 && !namespace && !flags["all-namespaces"])
      throw new Error("say what to migrate: files with -f, a namespace with -n, or every namespace with -A");
    if (namespace === "") throw new Error("--namespace must not be empty");
    const assumeYes = flags["assume-yes"] === true || process.env.ASSUME_YES === "1";
    const readers = [...paths, ...state, ...values].filter((path) => path === "-").length;
    if (readers > 1) throw new Error("standard input can be read only once");
    if (readers > 0 && apply && !assumeYes) throw new Error("standard input cannot also answer; pass --assume-yes");
    const isLive = apply || paths.length === 0 || [flags.context, flags.kubeconfig, flags.server].some(Boolean);
    if (isLive && state.length > 0) throw new Error("--state stands in for a cluster, so it cannot be used with one");
    return migrate({
      paths,
      namespace,
      apply,
      assumeYes,
      overwrite: flags.overwrite === true,
      publishEnv: flags["publish-env"] === true,
      scaleSets: flags["scale-sets"] === true,
      outputDir: flags["output-dir"],
      values: readValues(values),
      releaseNamespace: flags["release-namespace"],
      state: readState(state),
      patienceMs: timeoutMs(flags.timeout, "--timeout"),
      json: flags.output === "json",
      cluster: isLive ? await connect(flags, { json: { parse, stringify: stringifyJson } }) : undefined,
    });
  },
});
