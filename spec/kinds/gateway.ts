import { column, s, version } from "actions-gateway/spec";
import { DataKeys } from "../constants.ts";
import {
  closingColumns,
  githubUrl,
  logLevel,
  proxyMode,
  scheduling,
  statusWith,
  tracing,
  withShortName,
} from "../shapes/common.ts";
import { credentials } from "../shapes/credentials.ts";
import { defaultProxyRef, templateRef } from "../shapes/references.ts";
import { githubRunnerGroup } from "../shapes/runners.ts";
import { v2Kind } from "./v2.ts";

const spec = s
  .object({
    githubURL: githubUrl.immutable("githubURL is immutable; create another gateway for another URL").required(),
    credentials: credentials.required(),
    defaultProxyRef: defaultProxyRef.doc(
      "The proxy of the AGC and of sets that name none.",
      "Without one they reach GitHub directly, and still nothing else.",
    ),
    defaultTemplateRef: templateRef.doc("The template of sets that name none."),
    defaultRunnerGroup: githubRunnerGroup.doc(
      "The GitHub runner group of sets that name none: GitHub's default group when unset.",
    ),
    githubCABundleRef: s
      .object({ name: s.string().length(1, 253).required().doc("A ConfigMap in the same namespace.") })
      .references({ kind: "ConfigMap", group: "" })
      .doc(`Further authorities to trust, for an Enterprise Server: PEM certificates under the key ${DataKeys.ca}.`),
    agcResources: s.core("ResourceRequirements").doc("The AGC's requests and limits, merged by key over the defaults."),
    logLevel: logLevel.doc("How much the AGC logs."),
    scheduling: scheduling.doc("Where the AGC's pod runs."),
    tracing,
  })
  .doc("The connection to GitHub, and defaults for the gateway's RunnerSets.");

export const gateway = v2Kind(
  {
    kind: "ActionsGateway",
    plural: "actionsgateways",
    shortNames: ["ag"],
    doc: "A connection to one GitHub organisation, enterprise or repository, with the controller (AGC) that serves its RunnerSets. A namespace may hold several.",
  },
  version("v2alpha1", {
    spec,
    status: statusWith({ proxyMode: proxyMode.doc("How the AGC reaches GitHub.") }),
    root: withShortName,
    columns: [column("URL", ".spec.githubURL"), column("Egress", ".status.proxyMode"), ...closingColumns],
  }),
);
