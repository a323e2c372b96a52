import { groupOf, Refusal } from "../../codegen/admission/kind.ts";
import type { AdmissionRequest, Resource, Verdict } from "../../codegen/admission/types.ts";
import { formatPath } from "../../codegen/json/access.ts";
import type { JsonObject, JsonPath } from "../../codegen/json/value.ts";
import { apiVersionOf } from "../../codegen/kubernetes/api-version.ts";
import { suggest } from "../../codegen/text/suggest.ts";
import type { Catalog } from "./catalog.ts";
import { groupKindOf, type Identity, identityOf, inNamespace } from "./identity.ts";
import { requestIn, subjectOf } from "./review.ts";
import type { DryRunOptions, Input, Result, Warning } from "./types.ts";
import { updateOf } from "./update.ts";

/** The request that applying one input amounts to. */
export interface Write {
  input: Input;
  identity: Identity;
  request: AdmissionRequest;
  resource?: Resource;
  /** Why it cannot even be sent. */
  refusal?: Refusal;
}

const refused = ({ errors }: Refusal): Verdict => ({ allowed: false, errors, warnings: [], auditAnnotations: {} });

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}

/** For a kind that is not served: the place that does serve one of that name, or else its group's kinds. */
function whereElse(kinds: Awaited<ReturnType<Catalog["kinds"]>>, { apiVersion, kind }: Identity): Partial<Warning> {
  const group = groupOf(apiVersion);
  // Anyone's group may have a Service or a Role, so only Kubernetes' own groups are taken for one another.
  const isOwn = !group.includes(".") || group.endsWith(".k8s.io");
  const namesake = kinds.findLast(
    (each) => each.kind === kind && (each.version ? isOwn : suggest(group, [each.group])),
  );
  if (!namesake) return { knownValues: kinds.flatMap((each) => (each.group === group ? each.kind : [])) };
  const { version = apiVersion.slice(group.length + 1) } = namesake;
  return { path: ["apiVersion"], hint: `did you mean "${apiVersionOf({ ...namesake, version })}"?` };
}

/** Turns inputs into requests as `kubectl apply` would, and sends them. */
export class Writer {
  readonly #catalog: Catalog;
  readonly #options: DryRunOptions;
  /** The kinds and names in the state. What else the cluster holds is installed or an input, and is not updated. */
  readonly #stored = new Set<string>();

  constructor(catalog: Catalog, options: DryRunOptions) {
    this.#catalog = catalog;
    this.#options = options;
  }

  async hold(state: readonly JsonObject[]): Promise<void> {
    const { namespace } = this.#options;
    for (const object of state) {
      this.#catalog.add(object);
      this.#stored.add(`${groupKindOf(object)} ${identityOf(object).name}`);
    }
    for (const object of namespace ? state : []) {
      const { apiVersion, kind, namespace: given } = identityOf(object);
      if (namespace && !given && (await this.#catalog.resource(apiVersion, kind))?.namespaced)
        this.#catalog.add(inNamespace(object, namespace));
    }
  }

  /** No promise once the input's kind is known. */
  prepare(input: Input): Write | Promise<Write> {
    const identity = identityOf(input.value);
    const resource = this.#catalog.resource(identity.apiVersion, identity.kind);
    if (resource instanceof Promise) return resource.then((found) => this.#write(input, identity, found));
    return this.#write(input, identity, resource);
  }

  #write(input: Input, identity: Identity, resource: Resource | undefined): Write {
    const { user, validate, namespace: wanted } = this.#options;
    if (resource) identity.namespace = resource.namespaced ? identity.namespace || wanted || "default" : "";
    const { namespace, name } = identity;
    const request: AdmissionRequest = {
      operation: "CREATE",
      object: input.value,
      oldObject: undefined,
      namespace,
      userInfo: user,
      fieldValidation: validate,
      duplicateFields: input.duplicates,
    };
    const write: Write = { input, identity, request, resource, refusal: undefined };
    if (!resource) return write;
    if (namespace && wanted && namespace !== wanted) {
      const message = `the namespace from the provided object "${namespace}" does not match the namespace "${wanted}"`;
      write.refusal = new Refusal([{ field: "", message, path: ["metadata", "namespace"] }]);
    } else if (this.#stored.size > 0 && this.#stored.has(`${groupKindOf(input.value)} ${name}`)) {
      try {
        request.oldObject = this.#catalog.cluster.get(resource, namespace, name);
        if (request.oldObject) request.object = updateOf(input.value, request.oldObject, resource, namespace);
      } catch (error) {
        write.refusal = asRefusal(error);
      }
      if (request.oldObject || write.refusal) request.operation = "UPDATE";
    }
    return write;
  }

  async send({ identity, request, refusal }: Write): Promise<Result> {
    const verdict = refusal ? refused(refusal) : await this.#catalog.cluster.admit(request);
    const { allowed, errors, fieldWarnings, auditAnnotations, object } = verdict;
    const { apiVersion, kind, namespace, name } = identity;
    const placed = fieldWarnings && new Map(fieldWarnings.map((warning) => [warning.message, warning]));
    const warnings = verdict.warnings.map((message): Warning => placed?.get(message) ?? { message });
    const { operation } = request;
    const result = {
      apiVersion,
      kind,
      namespace,
      name,
      operation,
      allowed,
      errors,
      warnings,
      auditAnnotations,
      object,
    };
    if (!verdict.unknownKind) return result;
    const advice = whereElse(await this.#catalog.kinds(), identity);
    const problems = errors.map((error) => ({ ...error, ...advice }));
    if (!this.#options.ignoreUnknownKinds) return { ...result, unknownKind: true, errors: problems };
    return { ...result, allowed: true, skipped: true, errors: [], warnings: problems };
  }

  /** Sends an AdmissionReview's request as it stands. */
  async review(input: Input): Promise<Result> {
    const identity = subjectOf(input.value);
    let request: AdmissionRequest;
    try {
      request = requestIn(input.value);
    } catch (error) {
      return this.send({ input, identity, request: { operation: "CREATE" }, refusal: asRefusal(error) });
    }
    const root: JsonPath = ["request", request.object ? "object" : "oldObject"];
    request.fieldValidation = this.#options.validate;
    request.duplicateFields = input.duplicates
      ?.filter((path) => path.length > 2 && formatPath(path.slice(0, 2)) === "request.object")
      .map((path) => path.slice(2));
    await this.#catalog.load(
      request.resource?.group ?? groupOf(identity.apiVersion),
      request.resource?.resource ?? identity.kind,
    );
    const result = await this.send({ input, identity, request });
    const inside = <T extends Warning>(problem: T): T => ({ ...problem, path: [...root, ...(problem.path ?? [])] });
    return { ...result, errors: result.errors.map(inside), warnings: result.warnings.map(inside) };
  }
}
