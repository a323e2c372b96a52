import { type Cluster, createCluster, type Verdict } from "../../../codegen/admission/index.ts";
import { canonicalJson, cloneJson, jsonEqual, stringifyJson } from "../../../codegen/json/index.ts";
import { parseManifests } from "../../../codegen/manifests/index.ts";
import type { Api } from "../../testbed/api.ts";

const METHODS = { CREATE: "POST", UPDATE: "PUT", DELETE: "DELETE" };
const sorted = (items: string[]) => [...new Set(items)].sort();

/** Drops or levels what the server makes up afresh for each write. */
function comparable(object) {
  const { uid, resourceVersion, creationTimestamp, managedFields, selfLink, ...metadata } = object.metadata;
  if (metadata.generateName && metadata.name.startsWith(metadata.generateName.slice(0, 58)))
    metadata.name = metadata.name.slice(0, -5);
  return canonicalJson({ ...object, metadata })
    .replace(/kube-api-access-\w{5}/g, "kube-api-access")
    .replace(/(last(?:Phase)?TransitionTime":")[^"]+/g, "$1")
    .replace(/(controller-uid":")[\w-]+/g, "$1")
    .replace(/("(?:nodePort|healthCheckNodePort)":)\d+/g, "$10")
    .replace(/"10\.96\.\d+\.\d+"/g, '"allocated"');
}

function refusalOf({ body, text }): string[] {
  if (!body) return [`: ${text}`];
  const causes = body.details?.causes;
  if (causes) return causes.map(({ field = "", message }) => `${field}: ${message}`);
  const [, prefix, list] = /^(.*strict decoding error: )(.*)$/s.exec(body.message) ?? [];
  return list
    ? list.split(/, (?=unknown field|duplicate field)/).map((each) => `: ${prefix}${each}`)
    : [`: ${body.message}`];
}

export interface Options {
  /** Where the server's words come from handwritten code, or depend on Go's map order. */
  verdictOnly?: boolean;
  /** Which of the server's warnings we give too. */
  warnings?: RegExp;
  /** The request body, where it is not simply the object. */
  text?: string;
}

export interface Tally {
  counts: Record<string, number>;
  disagreements: object[];
}

/** Puts each request to the real server and to the engine, which hold the same state, and notes any difference. */
export class Judge {
  readonly cluster: Cluster = createCluster();
  readonly api: Api;
  readonly tally: Tally;
  private readonly scenario: string;

  constructor(api: Api, tally: Tally, scenario: string) {
    this.api = api;
    this.tally = tally;
    this.scenario = scenario;
  }

  /** Really writes, and gives what the server stored. */
  async write(method: string, path: string, object) {
    const answer = await this.api.send(method, path, stringifyJson(object));
    if (!answer.ok) return undefined;
    const stored = /\d{16}/.test(answer.text) ? parseManifests(answer.text)[0] : answer.body;
    this.cluster.add(stored);
    return stored;
  }

  async install(...objects) {
    await this.api.apply(...objects);
    for (const object of objects) this.cluster.add(object);
  }

  /**
   * Some of the server's answers depend on the order in which Go walks a map. So when the two differ the
   * server is asked again, and they agree if it ever gives the engine's answer.
   */
  async compare(path: string, request, options: Options = {}) {
    const given = cloneJson(request);
    const ours = await this.cluster.admit({ ...request, dryRun: true });
    if (!jsonEqual(given.object, request.object))
      this.disagree({ what: "the engine changed its input", path, request: given });
    this.count(
      `${request.operation}${request.subResource ? ` ${request.subResource}` : ""} ${ours.allowed ? "allowed" : "refused"}`,
    );
    const first = await this.differences(path, request, ours, options);
    for (let attempt = 0; first.length > 0 && attempt < 40; attempt++) {
      if ((await this.differences(path, request, ours, options)).length > 0) continue;
      this.count("the server's answer varied");
      return ours;
    }
    for (const difference of first) this.disagree({ ...difference, path, request });
    return ours;
  }

  private async differences(path: string, request, ours: Verdict, options: Options) {
    const { operation, object, userInfo, fieldValidation = "Strict", fieldManager = "test" } = request;
    const query = { dryRun: "All", fieldManager, fieldValidation };
    const body = options.text ?? (operation === "DELETE" ? undefined : stringifyJson(object));
    const answer = await this.api.send(METHODS[operation], path, body, {
      query,
      as: userInfo?.username,
      asGroups: userInfo?.groups,
    });
    const found: object[] = [];
    const differs = (what: string, server: unknown, engine: unknown) => {
      if (canonicalJson(server) !== canonicalJson(engine)) found.push({ what, server, engine });
    };

    const errors = ours.errors.map(({ field, message }) => `${field}: ${message}`);
    if (answer.ok !== ours.allowed) differs("verdict", answer.ok ? [] : refusalOf(answer), errors);
    if (answer.ok !== ours.allowed || options.verdictOnly) return found;
    if (!answer.ok) {
      const refusal = refusalOf(answer);
      // Of several denials or undecodable fields the server names one, by chance.
      const isOneOf = ours.errors[0].policy !== undefined && errors.includes(refusal[0]);
      const undecodable = [refusal[0], errors[0]].every((each) =>
        /cannot be handled as a \w+: (spec|status)\S*: Invalid/.test(each),
      );
      if (!isOneOf && !(undecodable && refusal[0].split(": ")[2] !== errors[0].split(": ")[2]))
        differs("errors", sorted(refusal), sorted(errors));
    } else if (operation !== "DELETE" && request.subResource !== "scale") {
      const stored = /\d{16}/.test(answer.text) ? parseManifests(answer.text)[0] : answer.body;
      differs("object", comparable(stored), comparable(ours.object));
    }
    const warnings = answer.warnings.map((header) =>
      Buffer.from(header, "latin1").toString().slice(7, -1).replace(/\\(.)/g, "$1"),
    );
    // The server cuts warnings short once they pass 4 KiB together.
    const relevant = (all: string[]) => sorted(all.filter((each) => options.warnings?.test(each) ?? true));
    if (ours.warnings.join("").length < 4000) differs("warnings", relevant(warnings), relevant(ours.warnings));
    return found;
  }

  count(what: string) {
    const key = `${this.scenario}: ${what}`;
    this.tally.counts[key] = (this.tally.counts[key] ?? 0) + 1;
  }

  disagree(details: object) {
    this.tally.disagreements.push({ scenario: this.scenario, ...details });
  }
}

/** Runs the jobs a few at a time. */
export async function inParallel(jobs: (() => Promise<unknown>)[], width = 4) {
  const queue = jobs.values();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const job of queue) await job();
    }),
  );
}
