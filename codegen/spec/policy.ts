import { mergePatch } from "../json/merge-patch.ts";
import type { Json, JsonObject } from "../json/value.ts";
import type {
  MatchResources,
  Operation,
  ParamRef,
  PolicyValidation,
  ResourceRule,
  ValidationAction,
} from "../kubernetes/definitions.ts";
import { Cel, expectCel } from "./cel.ts";
import { Deferred, type Late, text } from "./deferred.ts";
import { Kind } from "./kind.ts";
import { checkOptions, compact } from "./options.ts";
import { here, originOf, type Site, SpecError, withOrigin } from "./origin.ts";

/** JSON in which any value may be deferred, and a string may be CEL that holds deferred values. */
export type Template = Exclude<Json, object> | Deferred | Cel | Template[] | { [key: string]: Template | undefined };

/** `T`, with any part of it deferred. */
export type Templated<T> = T extends (infer Item)[]
  ? Templated<Item>[] | Deferred<Json[]>
  : T extends object
    ? { [K in keyof T]: Templated<T[K]> } | Deferred
    : T | Deferred<Extract<T, Json>>;

export interface Check {
  expression: Cel;
  message?: Late<string>;
  messageExpression?: Cel;
  reason?: PolicyValidation["reason"];
}

export interface BindingOptions {
  /** The policy's name followed by `-binding` by default. */
  name?: Late<string>;
  /** `["Deny"]` by default. */
  actions?: ValidationAction[];
  /** The object that holds the policy's parameters. */
  params?: Templated<ParamRef>;
  /** Narrows what the policy matches. */
  match?: Templated<MatchResources>;
  labels?: Record<string, Late<string>>;
  annotations?: Record<string, Late<string>>;
  /** A JSON merge patch of the emitted binding, for whatever no option sets. */
  override?: JsonObject;
}

export interface PolicyOptions {
  name: Late<string>;
  /** Says what the policy is for, in the reference. */
  doc?: string;
  /** The requests to judge; see `on`. */
  match: ResourceRule[];
  exclude?: ResourceRule[];
  namespaceSelector?: Templated<MatchResources["namespaceSelector"]>;
  objectSelector?: Templated<MatchResources["objectSelector"]>;
  matchPolicy?: MatchResources["matchPolicy"];
  /** The server's default is `Fail`: an expression that cannot be evaluated refuses the request. */
  failurePolicy?: "Fail" | "Ignore";
  /** The kind that `params` is. */
  params?: Kind | { apiVersion: string; kind: string };
  /** Match conditions by name. The policy applies when all are true. */
  when?: Record<string, Cel>;
  /** Available as `variables.NAME`, each to those that follow it. */
  variables?: Record<string, Cel>;
  /** What must hold; see `check`. */
  checks?: Check[];
  auditAnnotations?: Record<string, Cel>;
  /** One binding that denies, by default. `[]` leaves the policy unbound. */
  bindings?: BindingOptions[];
  /** `warn` lets an expression pass that does not fit every matched kind, as when it tests `object.kind` first. */
  typeErrors?: "error" | "warn";
  /** A JSON merge patch of the emitted policy, for whatever no option sets. */
  override?: JsonObject;
  labels?: Record<string, Late<string>>;
  annotations?: Record<string, Late<string>>;
}

/** Matches requests for some versions of one of your kinds (all by default), or for any resources by name. */
export function on(
  target: Kind | { group: string; versions?: string[]; resources: string[] },
  operations: (Operation | "*")[] = ["CREATE", "UPDATE"],
  options: Pick<ResourceRule, "resourceNames" | "scope"> & { versions?: string[] } = {},
): ResourceRule {
  checkOptions("on()", options, [], ["versions", "resourceNames", "scope"]);
  if (!(target instanceof Kind)) checkOptions("on()", target, ["group", "resources"], ["versions"]);
  const { group, versions, resources } =
    target instanceof Kind
      ? {
          group: target.options.group,
          versions: target.options.versions.map(({ state }) => state.name),
          resources: [target.options.plural],
        }
      : target;
  const { versions: apiVersions = versions ?? ["v1"], ...narrowing } = options;
  return withOrigin({ apiGroups: [group], apiVersions, operations, resources, ...narrowing }, { site: here() });
}

/** An expression that must be true, and the message, or expression for one, that says what to do when it is not. */
export function check(expression: Cel, details: Late<string> | Cel | Omit<Check, "expression"> = {}): Check {
  const options =
    details instanceof Cel
      ? { messageExpression: details }
      : typeof details === "string" || details instanceof Deferred
        ? { message: details }
        : details;
  checkOptions("a check", options, [], ["message", "messageExpression", "reason"]);
  if (options.messageExpression) expectCel(options.messageExpression, "messageExpression");
  return withOrigin(compact({ expression: expectCel(expression, "a check"), ...options }), { site: here() });
}

function named(expressions: Record<string, Cel> | undefined, key = "name", value = "expression"): Template | undefined {
  const entries = Object.entries(expressions ?? {});
  if (entries.length === 0) return undefined;
  return entries.map(([name, expression]) =>
    withOrigin({ [key]: name, [value]: expectCel(expression, `"${name}"`) }, { site: expression.site }),
  );
}

function paramKind(params: PolicyOptions["params"]): Template | undefined {
  if (!(params instanceof Kind)) return params;
  const { group, kind, storage, versions } = params.options;
  return { apiVersion: `${group}/${storage ?? versions[0]?.state.name}`, kind };
}

export class Policy {
  readonly options: PolicyOptions;
  readonly site: Site = here();
  /** The ValidatingAdmissionPolicy, then its bindings. */
  readonly templates: Template[];

  constructor(options: PolicyOptions) {
    this.options = options;
    const { name, match, exclude, namespaceSelector, objectSelector, matchPolicy, bindings = [{}] } = options;
    const constraints = {
      matchPolicy,
      namespaceSelector,
      objectSelector,
      resourceRules: match,
      excludeResourceRules: exclude,
    };
    const definition = this.object("ValidatingAdmissionPolicy", options, {
      failurePolicy: options.failurePolicy,
      paramKind: paramKind(options.params),
      matchConstraints: compact(constraints),
      matchConditions: named(options.when),
      variables: named(options.variables),
      validations: options.checks,
      auditAnnotations: named(options.auditAnnotations, "key", "valueExpression"),
    });
    const bound = bindings.map((binding) => {
      checkOptions(
        "a binding",
        binding,
        [],
        ["name", "actions", "params", "match", "labels", "annotations", "override"],
      );
      const metadata = { ...binding, name: binding.name ?? text`${name}-binding` };
      return this.object("ValidatingAdmissionPolicyBinding", metadata, {
        policyName: name,
        validationActions: binding.actions ?? ["Deny"],
        paramRef: binding.params,
        matchResources: binding.match,
      });
    });
    this.templates = [definition, ...bound];
  }

  private object(
    kind: string,
    { name, labels, annotations, override }: BindingOptions | PolicyOptions,
    spec: object,
  ): Template {
    const metadata = compact({ name, labels, annotations });
    const object = { apiVersion: "admissionregistration.k8s.io/v1", kind, metadata, spec: compact(spec) as Template };
    return mergePatch(withOrigin(object, { site: this.site }), override);
  }
}

function expectList(option: string, items: unknown, example: string): void {
  const isPlain = (item: unknown): boolean =>
    typeof item === "object" && !(item instanceof Kind || item instanceof Cel);
  if (items === undefined || (Array.isArray(items) && items.every(isPlain))) return;
  throw new SpecError(`"${option}" must be a list such as [${example}]`, `Write ${option}: [${example}].`);
}

/** A ValidatingAdmissionPolicy with its bindings. */
export function policy(options: PolicyOptions): Policy {
  checkOptions(
    "a policy",
    options,
    ["name", "match"],
    [
      "doc",
      "exclude",
      "namespaceSelector",
      "objectSelector",
      "matchPolicy",
      "failurePolicy",
      "params",
      "when",
      "variables",
      "checks",
      "auditAnnotations",
      "bindings",
      "typeErrors",
      "override",
      "labels",
      "annotations",
    ],
  );
  expectList("match", options.match, "on(kind)");
  expectList("exclude", options.exclude, "on(kind)");
  expectList("checks", options.checks, 'check(cel`…`, "message")');
  expectList("bindings", options.bindings, '{ actions: ["Warn"] }');
  return new Policy(options);
}

/** A template under the chart's default values. Objects keep their origins, and gain those of their expressions. */
export function preview(template: Template): Json {
  if (template instanceof Cel) return template.source;
  if (template instanceof Deferred) return template.preview();
  if (typeof template !== "object" || template === null) return template;
  if (Array.isArray(template)) return template.map(preview);
  const entries = Object.entries(template).flatMap(([key, value]) => (value === undefined ? [] : [{ key, value }]));
  const plain = Object.fromEntries(entries.map(({ key, value }) => [key, preview(value)]));
  const origin = originOf(template);
  const keys = Object.fromEntries(entries.flatMap(({ key, value }) => (value instanceof Cel ? [[key, value]] : [])));
  return origin ? withOrigin(plain, { ...origin, keys }) : plain;
}

/** `preview` of a template that was built to have this shape. */
export const previewAs = <T>(template: Template): T => preview(template) as T;
