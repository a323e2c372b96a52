import { type Case, DELETE, specs } from "./case.ts";
import { group, pod, runnerGroup, v1Gateway } from "./objects.ts";
import {
  BYPASSING,
  by,
  HARMLESS,
  inNamespace,
  many,
  memoryLimit,
  podClass,
  privileged,
  reservedCase,
  tiers,
  workerClass,
} from "./tenant-parts.ts";

const v1 = (says: string) => by("v1-gateway-guard", says);
const profile = (securityProfile: string | null) => ({ securityProfile });
const groups = (...list: object[]) => ({ runnerGroups: list.map((fields) => ({ ...group, ...fields })) });
const noProxy = (...entries: string[]) => entries.map((entry) => ({ spec: { proxy: { noProxyCIDRs: [entry] } } }));
const downgrade = (key: string, value: string) => ({
  metadata: { annotations: { [key]: value } },
  spec: profile("baseline"),
});
const dind = pod({ initContainers: [privileged] });

const v1Cases = [
  reservedCase(v1Gateway()),
  workerClass.onCreate(
    "names only worker classes",
    runnerGroup(),
    specs(tiers("build"), podClass("build")),
    specs(tiers("x"), tiers(""), podClass("x")),
  ),
  v1("needs the namespace label").onCreate(
    "is privileged only with a grant, in either domain",
    v1Gateway(profile("privileged")),
    inNamespace("granted", "granted-v1"),
    inNamespace("tenant"),
  ),
  v1("needs the namespace label").onUpdate(
    "stays editable when its grant is gone",
    v1Gateway(profile("privileged")),
    specs({ logLevel: "debug" }),
    [],
  ),
  v1("a downgrade").onUpdate(
    "lowers its profile only on purpose",
    v1Gateway(profile("restricted")),
    [
      downgrade("actions-gateway.com/allow-profile-downgrade", "allowed"),
      downgrade("actions-gateway.github.com/allow-profile-downgrade", "true"),
      DELETE,
    ],
    [
      ...specs(profile("baseline"), profile(null)),
      downgrade("actions-gateway.com/allow-profile-downgrade", "no"),
      { spec: null },
    ],
  ),
  v1("a downgrade").onUpdate(
    "raises its profile freely",
    v1Gateway({}, { namespace: "granted" }),
    specs(profile("restricted")),
    specs(profile("privileged")),
  ),
  v1("a privileged container").onCreate(
    "has privileged containers only under that profile",
    v1Gateway({}, { namespace: "granted" }),
    specs({ ...groups(dind), ...profile("privileged") }),
    specs(groups({}, dind), groups(pod({ containers: [privileged] }))),
  ),
  v1("a privileged container").onUpdate(
    "cannot leave the privileged profile and keep its containers",
    v1Gateway({ ...groups(dind), ...profile("privileged") }),
    specs({ ...groups({}), ...profile("baseline") }),
    specs(profile("baseline")),
  ),
  v1("allowedPriorityClasses").onCreate(
    "names only worker classes",
    v1Gateway(),
    specs(groups(tiers("build"))),
    specs(groups({}, tiers("x")), groups(podClass("x"))),
  ),
  v1("allowedPriorityClasses").onUpdate(
    "keeps a class only in the group that had it",
    v1Gateway(groups(tiers("old"))),
    specs(groups({ runnerLabels: ["arm"] }, tiers("old"))),
    specs(groups(tiers("old"), { runnerLabels: ["arm"], ...tiers("old") })),
  ),
  v1("around the proxy").onCreate(
    "keeps its own GitHub host on the proxy",
    v1Gateway({ gitHubURL: "https://GHES.corp.test:8443/acme" }),
    noProxy(...HARMLESS, "other.corp.test"),
    noProxy(...BYPASSING, "ghes.corp.test", ".corp.test"),
  ),
  v1("around the proxy").onUpdate(
    "cannot move under an entry it had",
    v1Gateway({ proxy: { noProxyCIDRs: ["corp.test"] } }),
    specs({ gitHubURL: "https://github.com/other" }),
    specs({ gitHubURL: "https://ghes.corp.test/acme" }),
  ),
  by("v1-gateway-advice", "may be killed under load", true).onCreate(
    "is warned of too little memory",
    v1Gateway(),
    specs({}, { proxy: memoryLimit("96Mi") }),
    specs({ proxy: memoryLimit("64Mi") }),
  ),
  by("v1-gateway-advice", "has no cpu", true).onCreate(
    "is warned of requests without a CPU",
    v1Gateway(),
    specs(
      {},
      { proxy: { resources: { requests: { cpu: 1 } } } },
      { proxy: { resources: { limits: { memory: "1Gi" } } } },
    ),
    specs({ proxy: { resources: { requests: { memory: "1Gi" } } } }),
  ),
];

const domainList = (...last: string[]) => [...many(2000, (index) => `host-${index}.corp.test`), ...last];
const groupList = (...last: object[]) =>
  groups(...many(500, (index) => ({ runnerLabels: [`l${index}`], ...tiers("build") })), ...last);

const largeCases = [
  v1("around the proxy").onCreate(
    "with 2,000 entries is judged within the cost limit",
    v1Gateway(),
    specs({ proxy: { noProxyCIDRs: domainList() } }),
    specs({ proxy: { noProxyCIDRs: domainList("github.com") } }),
  ),
  v1("allowedPriorityClasses").onCreate(
    "with 500 groups is judged within the cost limit",
    v1Gateway(),
    specs(groupList()),
    specs(groupList(tiers("x"))),
  ),
];

export const v1TenantCases: Case[] = [...v1Cases, ...largeCases];
