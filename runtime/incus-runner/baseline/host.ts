import { isRecord } from "../documents.ts";
import { type Incus, missing } from "../incus/client.ts";
import { type Baseline, NESTING_EXTENSION, NESTING_KEY } from "./build.ts";
import { differences } from "./compare.ts";

interface Server {
  auth: string;
  api_extensions: string[];
  config?: Record<string, string>;
  environment?: { server_version: string; server_clustered: boolean; firewall: string };
}

type Resource = Record<string, unknown>;

function* serverProblems({ server: wanted }: Baseline, { auth, api_extensions, config, environment }: Server) {
  if (auth !== "trusted" || !environment) {
    yield "Incus does not trust this client, so it hides its settings";
    return;
  }
  const { server_version: version, server_clustered, firewall } = environment;
  if (!(Number.parseInt(version, 10) >= Number.parseInt(wanted.minimum_version, 10))) {
    yield `Incus ${wanted.minimum_version} or later is required, and this is ${version}`;
  }
  if (server_clustered) yield "Incus is clustered, and the baseline is for one dedicated host";
  if (firewall !== wanted.firewall_driver) yield `server firewall driver drift detected: it is ${firewall}`;
  for (const key of ["core.https_address", "cluster.https_address"]) {
    if (config?.[key]) yield `${key} drift detected: it must be empty`;
  }
  for (const extension of wanted.required_api_extensions) {
    if (api_extensions.includes(extension)) continue;
    const remedy = extension === NESTING_EXTENSION ? "; write the baseline with --nesting-restriction profile" : "";
    yield `Incus lacks the API extension ${extension}${remedy}`;
  }
}

/** In a fixed order, and without the empty fields that Incus may add. */
function normalRules(rules: unknown): Resource[] {
  const key = (rule: Resource) => JSON.stringify([rule.destination, rule.protocol, rule.destination_port]);
  return (Array.isArray(rules) ? rules.filter(isRecord) : [])
    .map((rule) => Object.fromEntries(Object.entries(rule).filter(([, value]) => value !== "")))
    .sort((a, b) => (key(a) < key(b) ? -1 : 1));
}

function comparable(resource: Resource, fields: string[]): Resource {
  const { "volatile.initial_source": _, ...config } = isRecord(resource.config) ? resource.config : {};
  const all: Resource = {
    ...resource,
    config,
    ingress: normalRules(resource.ingress),
    egress: normalRules(resource.egress),
  };
  return Object.fromEntries(fields.map((field) => [field, all[field]]));
}

/** Compares a host with a baseline, by reading only. `incus` is in the default project. */
export async function checkHost(incus: Incus, baseline: Baseline): Promise<{ problems: string[]; notices: string[] }> {
  const { names } = baseline;
  const server = await incus.get<Server>("");
  const problems = [...serverProblems(baseline, server)];
  const resources: [string, string, Resource, project?: string][] = [
    ["project", `/projects/${names.project}`, baseline.project],
    ["network", `/networks/${names.network}`, baseline.network],
    ["network ACL", `/network-acls/${names.network_acl}`, baseline.network_acl],
    ["profile", `/profiles/${names.profile}`, baseline.profile, names.project],
    ["storage pool", `/storage-pools/${names.storage_pool}`, baseline.storage_pool],
  ];
  for (const [label, path, expected, project] of server.auth === "trusted" ? resources : []) {
    const actual = await incus.get<Resource>(path, undefined, project ? { project } : {}).catch(missing);
    const fields = Object.keys(expected);
    const found = actual
      ? differences(comparable(expected, fields), comparable(actual, fields))
      : ["it does not exist"];
    problems.push(...found.map((difference) => `${label} drift detected: ${difference}`));
  }
  const remedy = server.api_extensions.includes(NESTING_EXTENSION)
    ? "This Incus can block it for the whole project: write a new baseline."
    : "Incus 7.3 can block it for the whole project.";
  const notice = `only the profile's security.nesting=false blocks nested virtualization. ${remedy}`;
  return { problems, notices: NESTING_KEY in baseline.project.config ? [] : [notice] };
}
