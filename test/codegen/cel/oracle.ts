import { randomUUID } from "node:crypto";
import {
  CelError,
  compile,
  estimateCost,
  PER_CALL_LIMIT,
  policyEnvironment,
  ruleEnvironment,
} from "../../../codegen/cel/index.ts";
import type { Schema } from "../../../codegen/schema/types.ts";
import type { Api } from "../../testbed/api.ts";
import { eventually } from "../../testbed/process.ts";

/** Each comparison gives how many expressions it could put to the server, and those that got another answer. */
export interface Comparison {
  compared: number;
  disagreements: { expression: string; ours: unknown; server: unknown }[];
}

const batches = <T>(all: T[], size: number) =>
  Array.from({ length: Math.ceil(all.length / size) }, (_, i) => all.slice(i * size, (i + 1) * size));

const withRules = (schema: Schema, rules: string[]): Schema => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule, i) => ({ rule, message: `#${i}#` })),
});

/** What the server has against a CRD with these properties. Nothing is stored. */
async function causes(api: Api, properties: Record<string, Schema>): Promise<{ field: string; message: string }[]> {
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "probes.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Probe", plural: "probes" },
      versions: [
        { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object", properties } } },
      ],
    },
  };
  const { ok, body, text } = await api.create(crd, { query: { dryRun: "All" } });
  if (!ok && !body?.details?.causes) throw new Error(text);
  return ok ? [] : body.details.causes;
}

function tally(results: [expression: string, ours: unknown, server: unknown][]): Comparison {
  const different = results.filter(([, ours, server]) => ours !== server);
  return {
    compared: results.length,
    disagreements: different.map(([expression, ours, server]) => ({ expression, ours, server })),
  };
}

const RULE_BUDGET = 10_000_000;

/** The server prints a cost only as a factor over budget, and to six places only below 1.5. */
function overBudget(cost: bigint) {
  const factor = Number(cost) / RULE_BUDGET;
  if (factor <= 1) return "accepted";
  return factor > 100 ? "more than 100x" : `${factor.toFixed(factor < 1.5 ? 6 : 1)}x`;
}

/** Cuts the knock-on errors that follow a syntax error, and an error that prints memory addresses. */
function comparable(message: string) {
  if (message.includes("incompatible type already exists")) return "incompatible type";
  return message.includes("Syntax error") ? message.split("\nERROR")[0] : message;
}

/** Compile errors word for word, and static costs, each under a `maxItems` that takes it just over budget. */
export async function compareCompiling(api: Api, version: string, schema: Schema, sources: string[]) {
  const results = [];
  const survivable = sources.filter(
    (source) => !compile(source, ruleEnvironment(schema, { version })).message?.includes("the API server crashes"),
  );
  for (const batch of batches(survivable, 40)) {
    const cases = batch.map((source) => {
      const rule = `${source}\n? true : true`;
      const asBool = compile(rule, ruleEnvironment(schema, { version })).ok ? rule : `[${source}].size() > 0`;
      const compiled = compile(asBool, ruleEnvironment(schema, { version }));
      if (!compiled.ok)
        return { rule: asBool, times: 1, ours: comparable(`${compiled.stage} failed: ${compiled.message}`) };
      const { max } = estimateCost(compiled);
      const times = Math.ceil((1.2 * RULE_BUDGET) / (Number(max) || 1));
      return { rule: asBool, times, ours: overBudget(max * BigInt(times)) };
    });
    const properties = cases.map(({ rule, times }, i) => [
      `p${i}`,
      { type: "array", maxItems: times, items: withRules(schema, [rule]) },
    ]);
    const found = await causes(api, Object.fromEntries(properties));
    for (const [i, { rule, ours }] of cases.entries()) {
      const own = found.filter(
        ({ field, message }) => field.includes(`[p${i}]`) && !message.includes("contributed to"),
      );
      const answer = /(?:compilation|instantiation) failed: .*|(?<=by factor of ).*?x/s.exec(own[0]?.message)?.[0];
      const server = (answer ?? own[0]?.message ?? "accepted").replace(/selfType\d+/g, "selfType");
      results.push([rule, ours, comparable(server)]);
    }
  }
  return tally(results);
}

/** Fails with a message that holds the expression's type and value, or with the expression's own error. */
const revealing = (source: string) => `[${source}].all(it, {'': true}['%s %s'.format([type(it), [it]])])`;

function run(source: string, environment, bindings, limit?: number) {
  const compiled = compile(source, environment);
  return compiled.ok ? compiled.run(bindings, limit) : undefined;
}

const messageOf = (outcome) => (outcome.value instanceof CelError ? outcome.value.message : outcome.value);

/** Values and errors. The server runs a CRD's rules on its defaults, as stored expressions. */
export async function compareValues(api: Api, schema: Schema, self, sources: string[]) {
  const cases = sources.flatMap((source) => {
    const outcome = run(revealing(source), ruleEnvironment(schema), { self, oldSelf: self });
    return outcome && outcome.cost < PER_CALL_LIMIT / 20 ? { source, ours: messageOf(outcome) } : [];
  });
  const results = [];
  for (const batch of batches(cases, 100)) {
    const rules = batch.map(({ source }) => revealing(source));
    const found = await causes(api, { p: { ...withRules(schema, rules), default: self } });
    for (const [i, { source, ours }] of batch.entries()) {
      const message = found.find((cause) => cause.message.endsWith(`#${i}#`))?.message;
      const answer = /^Invalid value: "\w+": (?:'(.*)': call arguments did not|(.*) evaluating rule)/s.exec(message);
      results.push([source, ours, answer?.[1] ?? answer?.[2] ?? message ?? JSON.stringify(found[0])]);
    }
  }
  return tally(results);
}

/** Runtime costs: padded to what we count as the limit, a rule must pass, and with one unit more it must not. */
export async function compareRuntimeCosts(api: Api, schema: Schema, data, sources: string[]) {
  const text: Schema = { type: "string" };
  const padded = { ...schema, properties: { ...schema.properties, padA: text, padB: text, padC: text } };
  const environment = ruleEnvironment(padded);
  const ofCost = (cost: number) => "x".repeat(Math.max(0, cost * 10 - 5));
  const harmless = (source: string) => `(dyn(${source}) == null || true)`;

  async function agrees(some: string[]) {
    const rule = [...some, "self.padA.contains(self.padB)", "self.padC.startsWith('')"].map(harmless).join(" && ");
    const self = { ...data, padA: ofCost(1000), padB: "", padC: "" };
    const spare = PER_CALL_LIMIT - run(rule, environment, { self, oldSelf: self }).cost;
    const passes = async (extra: number) => {
      const filled = { ...self, padB: ofCost(Math.floor(spare / 1000)), padC: ofCost((spare % 1000) + extra) };
      return (await causes(api, { p: { ...withRules(padded, [rule]), default: filled } })).every(
        ({ message }) => !message.includes("actual cost limit exceeded"),
      );
    };
    return (await passes(0)) && !(await passes(1));
  }

  const usable = sources.filter((source) => {
    const outcome = run(harmless(source), environment, { self: data, oldSelf: data });
    return outcome?.value === true && outcome.cost < PER_CALL_LIMIT / 50;
  });
  const results = [];
  for (const batch of batches(usable, 25)) {
    const allAgree = await agrees(batch);
    for (const source of batch)
      results.push([source, "same", allAgree || (await agrees([source])) ? "same" : "different"]);
  }
  return tally(results);
}

/** Values and errors over raw JSON, as a policy sees it. A ControllerRevision carries any JSON as its `data`. */
export async function comparePolicyValues(api: Api, version: string, data, sources: string[]) {
  const environment = policyEnvironment({ version });
  const cases = sources.flatMap((source) => {
    const expression = revealing(source.replace(/\bself\b/g, "object.data"));
    const outcome = run(expression, environment, { object: { data } });
    return outcome && outcome.cost < PER_CALL_LIMIT / 20 ? { source, expression, ours: messageOf(outcome) } : [];
  });
  const name = `probe-${randomUUID()}`;
  const definitions = batches(cases, 50).flatMap((batch, b) => {
    const head = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: `${name}-${b}` } };
    const resourceRules = [
      { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["controllerrevisions"] },
    ];
    const validations = batch.map(({ expression }, i) => ({ expression: `object.revision != ${i} || ${expression}` }));
    const matchConstraints = { resourceRules, objectSelector: { matchLabels: { probe: `${name}-${b}` } } };
    return [
      { ...head, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, validations } },
      {
        ...head,
        kind: "ValidatingAdmissionPolicyBinding",
        spec: { policyName: `${name}-${b}`, validationActions: ["Deny"] },
      },
    ];
  });
  await api.apply(...definitions);
  const results = [];
  for (const [n, { source, ours }] of cases.entries()) {
    const metadata = { name: "probe", labels: { probe: `${name}-${Math.floor(n / 50)}` } };
    const revision = { apiVersion: "apps/v1", kind: "ControllerRevision", metadata, revision: n % 50, data };
    const message = await eventually(
      async () => (await api.create(revision, { query: { dryRun: "All" } })).body.message ?? false,
    );
    results.push([source, ours, /resulted in error: (.*)/s.exec(message)?.[1] ?? message]);
  }
  for (const definition of definitions) await api.delete(definition);
  return tally(results);
}
