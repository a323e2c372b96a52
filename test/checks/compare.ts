import { checkBinding, checkCrd, checkPolicy } from "../../codegen/checks/index.ts";

const CHECKS = {
  CustomResourceDefinition: checkCrd,
  ValidatingAdmissionPolicy: checkPolicy,
  ValidatingAdmissionPolicyBinding: checkBinding,
};

export const check = (object, options = {}) => CHECKS[object.kind](object, options);

/** Takes out what differs between two runs of the server, and the Go structures that it prints whole. */
const steady = (message: string) =>
  message
    .replace(/^Invalid value: (\[|\{"ID"|null).*?: (must|only) /s, "Invalid value: $2 ")
    .replace(/^Invalid value: .*?: (unable to load root)/s, "Invalid value: $1")
    .replace(/selfType\d+|\b([A-Z][A-Za-z]+)\d{4,}/g, (_, kind) => kind ?? "selfType");

/** Errors in a form that can be compared. `words` adds the messages. */
function summarise(errors: { field?: string; message: string }[], words: boolean): string[] {
  const lines = errors.map(({ field, message }) => {
    if (!field) return "refused whole";
    // Among equally dear rules, the server names whichever its map order brings up first.
    if (message.includes("contributed to estimated rule cost")) return "a dear rule";
    // 1.31 misspells one field.
    return words ? `${field}: ${steady(message)}` : field.replace("matchResouces", "matchResources");
  });
  return [...new Set(lines)].sort();
}

/** Our answer and the server's to a create, or to an update of `old`. Only 1.34's wording is ours. */
export async function bothAnswers(api, kubernetesVersion, object, old?, words = kubernetesVersion === "1.34") {
  const options = { query: { dryRun: "All" } };
  const errors = check(object, { kubernetesVersion, old }).filter(({ severity }) => severity === "error");
  const metadata = { ...object.metadata, resourceVersion: old?.metadata.resourceVersion };
  // The server's handler panics on a few senseless schemas, and drops the connection.
  const answer = await (old ? api.replace({ ...object, metadata }, options) : api.create(object, options)).catch(
    (error) => {
      if (error.code !== "ECONNRESET") throw error;
    },
  );
  const verdictOnly = { errors, ours: errors.length > 0 ? ["refused"] : [], theirs: ["refused"] };
  if (!answer) return verdictOnly;
  const causes = answer.ok ? [] : (answer.body.details?.causes ?? [answer.body]);
  // A server that lacks a function trips over it while it checks a default, where we point at the rule.
  const lacksFunction =
    kubernetesVersion !== "1.34" &&
    !words &&
    answer.text.includes("rule compile error") &&
    answer.text.includes("undeclared reference");
  if (lacksFunction) return verdictOnly;
  return { errors, ours: summarise(errors, words), theirs: summarise(causes, words) };
}

export const rows = (table) =>
  Object.entries(table).flatMap(([outcome, cases]) =>
    Object.entries(cases).map(([name, object]) => ({ name, outcome, object })),
  );
