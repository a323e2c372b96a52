import { cel, column, kind, s, version } from "actions-gateway/spec";
import { Groups, Markers, PodSecurity } from "../constants.ts";
import { categories, closingColumns, githubUrl, logLevel, statusWith, tracing, unchanged } from "../shapes/common.ts";
import { pool } from "../shapes/pool.ts";
import { activity, activityColumns, maxListeners, podTemplate, tuning, workerImage } from "../shapes/runners.ts";

const runnerGroupSpec = tuning
  .extend({
    maxListeners: maxListeners
      .default(1)
      .doc("The most sessions held with GitHub, and so the most jobs taken at once."),
    podTemplate: podTemplate.required(),
    workerImage,
  })
  .named("RunnerGroupSpec")
  .doc("The runners' labels, limits and pod.");

export const runnerGroup = kind({
  group: Groups.v1,
  kind: "RunnerGroup",
  plural: "runnergroups",
  shortNames: ["rg"],
  categories,
  doc: "Runners that share labels and a pod template, served by the namespace's v1 gateway. In v2 it is a RunnerSet and a template.",
  versions: [
    version("v1alpha1", {
      spec: runnerGroupSpec,
      status: statusWith({ ...activity, activeSessions: activity.activeSessions.required() }),
      columns: [...activityColumns, ...closingColumns],
    }),
  ],
});

const gitHubAppRef = s
  .object({
    name: s.string().required().doc("A Secret in the same namespace."),
    namespace: s.string().doc("Must be empty.").rule(cel`self == '' || ${unchanged}`, {
      message: "must be empty: the Secret is always read from the gateway's namespace",
      optionalOldSelf: true,
    }),
  })
  .references({ kind: "Secret", group: "" })
  .doc("The Secret with the GitHub App's `appId`, `installationId` and `privateKey`.");

export const v1Gateway = kind({
  group: Groups.v1,
  kind: "ActionsGateway",
  plural: "actionsgateways",
  shortNames: ["ag"],
  categories,
  doc: "A whole tenant in one object: its GitHub connection, proxy pool and runner groups. A namespace holds one.",
  versions: [
    version("v1alpha1", {
      spec: s
        .object({
          gitHubAppRef: gitHubAppRef.required(),
          gitHubURL: githubUrl.required(),
          securityProfile: s
            .enum("baseline", "restricted", "privileged")
            .default(PodSecurity.defaultProfile)
            .doc(
              "The namespace's Pod Security level.",
              `\`privileged\` needs the namespace label ${Markers.privilegedGrantV1.key}=${Markers.privilegedGrantV1.value}.`,
              `Lowering it needs the annotation ${Markers.allowDowngradeV1.key}=${Markers.allowDowngradeV1.value}.`,
            ),
          logLevel: logLevel.doc("How much the AGC and the proxies log."),
          proxy: pool.named("ProxyPool").doc("The tenant's proxy pool, which exists even when this is left out."),
          runnerGroups: s.list(runnerGroupSpec).doc("Each entry becomes a RunnerGroup named after its first label."),
          tracing,
        })
        .doc("The tenant's settings."),
      status: statusWith({
        proxyReadyReplicas: s.int32().doc("Ready proxy pods."),
        activeSessions: s.int32().doc("Open sessions with GitHub, over all the namespace's RunnerGroups."),
      }),
      columns: [column("ProxyReady", ".status.proxyReadyReplicas"), ...closingColumns],
    }),
  ],
});
