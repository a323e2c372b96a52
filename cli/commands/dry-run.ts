import * as Flags from "@oclif/core/flags";
import type { FieldValidation, UserInfo } from "../../codegen/admission/types.ts";
import { findConfig } from "../../codegen/compile/config.ts";
import { styleFor } from "../../codegen/text/style.ts";
import { impersonate } from "../admission/user.ts";
import { defineCommand, repeated } from "../command.ts";
import { githubReporter } from "../dry-run/github.ts";
import { jsonReporter } from "../dry-run/json.ts";
import { junitReporter } from "../dry-run/junit.ts";
import { cachedProject } from "../dry-run/project-cache.ts";
import { dryRunPaths, readState, readValues } from "../dry-run/run.ts";
import { textReporter } from "../dry-run/text.ts";

const VALIDATION: Record<string, FieldValidation> = {
  strict: "Strict",
  true: "Strict",
  warn: "Warn",
  ignore: "Ignore",
  false: "Ignore",
};

export default defineCommand({
  usage: "PATH...",
  description:
    "Each PATH is a YAML or JSON file, a folder, or - for standard input. " +
    "The Actions Gateway API is installed, and so is the project of the nearest ag.config.ts. " +
    "CRDs, policies, params and namespaces among the inputs count whatever their order.",
  examples: [
    "ag dry-run tenants/",
    "ag dry-run route.yaml --state crds/ --state live.yaml",
    "kustomize build prod | ag dry-run - --values values.yaml -o github",
  ],
  variadic: true,
  flags: {
    output: Flags.option({
      char: "o",
      summary: "Output format.",
      options: ["text", "json", "junit", "github"] as const,
      default: "text" as const,
    })(),
    filename: repeated("The same as a PATH, as kubectl spells it.", "PATH", "f"),
    state: repeated("What the cluster already holds. An input that is there too is an update.", "PATH"),
    values: repeated("Chart values that the policies are rendered with.", "FILE"),
    "release-namespace": Flags.string({ summary: "The namespace that the chart is installed in.", helpValue: "NAME" }),
    namespace: Flags.string({ char: "n", summary: "The namespace of objects that name none.", helpValue: "NAME" }),
    as: Flags.string({ summary: "The user who writes, in place of a cluster administrator.", helpValue: "USER" }),
    "as-group": repeated("A group of that user.", "GROUP"),
    validate: Flags.string({
      summary: "What unknown and duplicate fields lead to. true is strict, and false is ignore.",
      options: Object.keys(VALIDATION),
      helpValue: "strict|warn|ignore",
      default: "strict",
    }),
    "ignore-unknown-kinds": Flags.boolean({ summary: "Skip objects whose kind has no definition." }),
    "no-project": Flags.boolean({ summary: "Do not load the nearest ag.config.ts." }),
    verbose: Flags.boolean({ char: "v", summary: "List the allowed objects too." }),
  },
  async run({ flags, positionals }) {
    const paths = [...(flags.filename ?? []), ...positionals];
    const { state = [], values = [], "as-group": groups } = flags;
    if (paths.length === 0) throw new Error("name a file or folder to judge, or - for standard input");
    if ([...paths, ...state, ...values].filter((path) => path === "-").length > 1)
      throw new Error("standard input can be read only once");
    if (groups && !flags.as) throw new Error("--as-group needs --as");
    const user: UserInfo | undefined = flags.as ? impersonate(flags.as, groups) : undefined;
    const reporters = {
      text: () => textReporter(styleFor(process.stdout), flags.verbose === true),
      json: jsonReporter,
      junit: junitReporter,
      github: githubReporter,
    };
    const config = flags["no-project"] ? undefined : findConfig();
    const options = {
      state: readState(state),
      values: readValues(values),
      releaseNamespace: flags["release-namespace"],
      project: config ? await cachedProject(config) : undefined,
      namespace: flags.namespace,
      user,
      validate: VALIDATION[flags.validate],
      ignoreUnknownKinds: flags["ignore-unknown-kinds"] === true,
    };
    return dryRunPaths(paths, options, reporters[flags.output]());
  },
});
