import { stringifyJson } from "../../codegen/json/index.ts";
import { printable, styleFor } from "../../codegen/text/style.ts";
import { ActionsGateway } from "../../generated/api/v2alpha1.ts";
import { identityOf } from "../admission/identity.ts";
import { count } from "../changes.ts";
import type { Cluster } from "../cluster.ts";
import type { ExitCode } from "../command.ts";
import { admitSteps, type Rules } from "./admit.ts";
import { applySteps, confirm, nameOf } from "./apply.ts";
import { readExisting, readRules, readSecrets, readV1 } from "./live.ts";
import { manifestsOf, writeManifests } from "./output.ts";
import { plan } from "./plan.ts";
import { describeRemark, Remarks } from "./remarks.ts";
import { Schemas } from "./schemas.ts";
import { stepFor } from "./steps.ts";
import { asJson, type Step, type Tenant } from "./types.ts";
import { Existing, readFiles } from "./world.ts";

export interface Options extends Pick<Rules, "values" | "releaseNamespace" | "state"> {
  paths: string[];
  /** Every namespace unless given. */
  namespace?: string;
  /** Absent for a migration of files that is not applied. */
  cluster?: Cluster;
  apply?: boolean;
  assumeYes?: boolean;
  overwrite?: boolean;
  publishEnv?: boolean;
  scaleSets?: boolean;
  outputDir?: string;
  patienceMs: number;
  json: boolean;
}

interface Checked {
  tenants: Tenant[];
  /** Each tenant's. */
  steps: Step[][];
  remarks: Remarks;
  existing: Existing;
  schemas: Schemas;
}

const differs = ({ result }: Step): boolean => result === "differs";

/** Reads, plans and admits. Changes nothing. */
async function check(options: Options): Promise<Checked> {
  const { paths, namespace, cluster, values, releaseNamespace, state } = options;
  const existing = new Existing();
  for (const object of state) existing.add(object);
  // With a cluster at hand, only it says what exists.
  const fromFiles = paths.length > 0 ? readFiles(paths, namespace, cluster ? new Existing() : existing) : undefined;
  if (fromFiles?.length === 0)
    throw new Error(`there is no v1 ActionsGateway in ${paths.join(", ")}${namespace ? ` for ${namespace}` : ""}`);
  const [schemas, found, liveRules] = await Promise.all([
    Schemas.load(),
    fromFiles ?? (cluster ? readV1(cluster.client, namespace) : []),
    cluster && !values ? readRules(cluster.client) : undefined,
    cluster && readExisting(cluster.client, namespace, existing, options.scaleSets === true),
  ]);
  const remarks = new Remarks();
  const tenants = plan(found, { ...options, schemas, existing, remarks });
  if (cluster) {
    const absent = tenants.find((tenant) => !existing.get("Namespace", "", tenant.namespace));
    if (absent) throw new Error(`the cluster has no namespace ${absent.namespace}`);
    await readSecrets(
      cluster.client,
      tenants.flatMap(({ wanted }) => wanted),
      existing,
    );
  }
  const stepOptions = { existing, schemas, overwrite: options.overwrite };
  const steps = tenants.map(({ wanted }) => wanted.map((each) => stepFor(each, stepOptions)));
  await admitSteps(steps.flat(), liveRules ?? { values, releaseNamespace, state }, remarks);
  return { tenants, steps, remarks, existing, schemas };
}

const describeStep = (step: Step): string =>
  printable(`${nameOf(step)} ${step.result}${step.fields.length > 0 ? `: ${step.fields.join(", ")}` : ""}`);

/** Gives the steps that were taken or held back, or undefined when the user says no. */
async function apply(cluster: Cluster, checked: Checked, options: Options): Promise<Step[] | undefined> {
  const { client, context, server } = cluster;
  if (!(await client.discover(ActionsGateway.apiVersion, ActionsGateway.kind)))
    throw new Error(`the cluster does not serve ${ActionsGateway.apiVersion}; install the CRDs with ag bundle apply`);
  // The other objects refer to the one that differs: sets under a gateway without a proxy would run direct.
  const ready = checked.steps.filter((steps) => !steps.some(differs));
  const total = (result: Step["result"]) => ready.flat().filter((step) => step.result === result).length;
  if (total("created") + total("configured") > 0) {
    const scope =
      ready.length === 1 ? `namespace ${ready[0]?.[0]?.object.metadata.name}` : count(ready.length, "namespace");
    console.error(printable(`Context: ${context ?? "none"} (${server})`));
    console.error(
      `Creates ${count(total("created"), "object")} and changes ${total("configured")} in ${scope}. v1 keeps running, and nothing is deleted.`,
    );
    if (!options.assumeYes && !(await confirm("Apply?"))) return undefined;
  }
  const done: Step[] = [];
  const onDone = (step: Step) => {
    done.push(step);
    if (!options.json) console.log(describeStep(step));
  };
  for (const step of checked.steps.flat().filter(differs)) onDone(step);
  const refusal = await applySteps(ready, { ...options, ...checked, client, onDone });
  if (refusal) checked.remarks.refuse(refusal.step.origin, refusal.message);
  return done;
}

export async function migrate(options: Options): Promise<ExitCode> {
  const { cluster, outputDir, json } = options;
  const checked = await check(options);
  const { tenants, remarks } = checked;
  const style = styleFor(process.stderr);
  function note(lines: string[]): void {
    if (!json && lines.length > 0) console.error(lines.join("\n"));
  }
  note(remarks.warnings.map((remark) => `${style.yellow("warning")}: ${describeRemark(remark)}`));

  const isAdmitted = remarks.errors.length === 0;
  const files = isAdmitted && outputDir ? writeManifests(tenants, outputDir) : [];
  const applies = isAdmitted && options.apply && cluster && tenants.length > 0;
  const taken = applies ? await apply(cluster, checked, options) : [];
  const steps = applies ? (taken ?? []) : checked.steps.flat();
  const differing = steps.filter(differs);
  const ok = remarks.errors.length === 0 && differing.length === 0 && taken !== undefined;

  if (json) {
    const results = steps.map(({ object, result, fields }) => ({ ...identityOf(asJson(object)), result, fields }));
    // A log of an apply is no place for env values.
    const objects = isAdmitted && !options.apply ? steps.map(({ object }) => object) : [];
    const { errors, warnings } = remarks;
    console.log(stringifyJson({ ok, applied: !!applies && !!taken, objects, results, files, warnings, errors }));
    return ok ? 0 : 1;
  }
  if (outputDir) process.stdout.write(files.map((file) => `wrote ${file}\n`).join(""));
  else if (isAdmitted && !options.apply) process.stdout.write(manifestsOf(tenants));
  note(remarks.errors.map((remark) => `${style.red("error")}: ${describeRemark(remark)}`));
  if (!applies) note(differing.map((step) => `${style.red("error")}: the existing ${describeStep(step)}`));

  if (!isAdmitted) note([`${count(remarks.errors.length, "error")}. Nothing was written or applied.`]);
  else if (!taken) note(["Nothing was applied."]);
  else if (remarks.errors.length > 0) note(["Stopped. Run the same command again to go on."]);
  else if (differing.length > 0)
    note([
      "A namespace is not migrated while an object in it differs from what v1 gives. Make them agree, or pass --overwrite.",
    ]);
  else if (tenants.length === 0) note(["There is no v1 ActionsGateway to migrate."]);
  else if (applies)
    note([`Migrated ${count(tenants.length, "namespace")}. Delete each v1 gateway once its v2 sets are Ready.`]);
  else
    note([`${count(steps.length, "object")} admitted for ${count(tenants.length, "namespace")}. Nothing was applied.`]);
  return ok ? 0 : 1;
}
