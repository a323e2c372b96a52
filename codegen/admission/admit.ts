import { getPath, stringAt } from "../json/access.ts";
import type { JsonObject } from "../json/value.ts";
import type { FieldError } from "../schema/field-error.ts";
import { dropRepeatedOwners, type Metadata, pathSegmentErrors, validateMetadata } from "../schema/metadata.ts";
import { decodeBody, decodeTyped } from "./decode.ts";
import { type Decoded, groupOf, type Kind, qualifiedName, Refusal, refuse, type Write } from "./kind.ts";
import { namespaceNamed } from "./namespaces.ts";
import { applyPolicies, matchPolicies } from "./policies/dispatch.ts";
import type { Attributes } from "./policies/match.ts";
import { SCALE, scaleOf, withReplicas } from "./scale.ts";
import type { State } from "./state.ts";
import type { AdmissionError, AdmissionRequest, Verdict } from "./types.ts";

const IMMORTAL_NAMESPACES = ["default", "kube-system", "kube-public"];
const REPEATED_OWNERS =
  ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ";
/** What the server sets itself, whatever a new object says. */
const SYSTEM_FIELDS = [
  "uid",
  "resourceVersion",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
  "managedFields",
] as const;

function toAdmissionErrors(errors: FieldError[]): AdmissionError[] {
  const distinct = new Map(errors.map(({ type, ...error }) => [`${error.field}: ${error.message}`, error]));
  return [...distinct.values()];
}

/** One request on its way along the path. */
class Admission {
  readonly warnings = new Set<string>();
  readonly auditAnnotations: Record<string, string> = {};
  readonly placed: AdmissionError[] = [];
  private readonly subResource: string;
  private readonly namespace: string;
  private name: string;
  private readonly state: State;
  private readonly kind: Kind;
  private readonly request: AdmissionRequest;

  constructor(state: State, kind: Kind, request: AdmissionRequest) {
    this.state = state;
    this.kind = kind;
    this.request = request;
    const subject = request.object ?? request.oldObject;
    const namespace = request.namespace || stringAt(subject, "metadata", "namespace") || "default";
    this.subResource = request.subResource ?? "";
    this.namespace = kind.resource.namespaced ? namespace : "";
    this.name = request.name || stringAt(subject, "metadata", "name") || "";
  }

  /** Runs the path up to the policies, and gives what they are to see and what is stored if they agree. */
  run(): { attributes: Attributes; write?: Write } {
    const { kind, request, subResource } = this;
    if (kind.deprecation) this.warnings.add(kind.deprecation);
    const isWrite = subResource === "status" || subResource === "scale";
    if (subResource && !kind.subresources.includes(subResource)) refuse(this.notFound());
    if (isWrite && request.operation !== "UPDATE")
      refuse("the server does not allow this method on the requested resource");
    if (subResource === "scale") return this.scale();
    if ((subResource && !isWrite) || request.operation === "CONNECT") {
      return { attributes: this.attributes(request.object ?? undefined, request.oldObject ?? undefined) };
    }
    if (request.operation === "DELETE") return { attributes: this.attributes(undefined, this.deleted()) };
    const object = this.body();
    const write = request.operation === "CREATE" ? this.create(object) : this.update(object, this.current());
    return { attributes: this.attributes(write.object, write.old), write };
  }

  private attributes(object: JsonObject | undefined, old: JsonObject | undefined): Attributes {
    const { kind, request, subResource, name } = this;
    return { kind, request, subResource, name, namespace: this.isNamespace ? name : this.namespace, object, old };
  }

  private get isNamespace(): boolean {
    return this.kind.resource.resource === "namespaces" && this.kind.resource.group === "";
  }

  private get title(): string {
    return `${qualifiedName(this.kind.resource)} "${this.name}"`;
  }

  private notFound(): string {
    return `the server could not find the requested resource: ${qualifiedName(this.kind.resource)}/${this.subResource}`;
  }

  private decode(as: { kind: string; version: string }, decode: Kind["decode"]): Decoded {
    const { object, strays } = decodeBody(this.request, as, decode);
    for (const stray of strays) {
      this.placed.push(stray);
      this.warnings.add(stray.message);
    }
    const { metadata } = object;
    if (!this.namespace) delete metadata.namespace;
    else if (!metadata.namespace) metadata.namespace = this.namespace;
    else if (metadata.namespace !== this.namespace) {
      const message = "the namespace of the provided object does not match the namespace sent on the request";
      refuse(message, ["metadata", "namespace"]);
    }
    if (this.request.operation === "UPDATE" && metadata.name !== this.name) {
      const message = `the name of the object (${metadata.name ?? ""}) does not match the name on the URL (${this.name})`;
      refuse(message, ["metadata", "name"]);
    }
    return object;
  }

  private body(): Decoded {
    const { kind } = this;
    const object = this.decode(kind.resource, (given) => kind.decode(given));
    if (object.apiVersion !== kind.apiVersion) {
      const given = stringAt(object, "apiVersion") ?? "";
      const message = `the API version in the data (${given}) does not match the expected API version (${kind.apiVersion})`;
      refuse(message, ["apiVersion"]);
    }
    if (object.kind !== kind.resource.kind) refuse(`the object's kind must be ${kind.resource.kind}`, ["kind"]);
    const repeated = dropRepeatedOwners(object.metadata);
    if (repeated.length > 0) this.warnings.add(REPEATED_OWNERS + repeated.join(", "));
    return object;
  }

  private stored(): JsonObject | undefined {
    const { group, kind } = this.kind.resource;
    const { oldObject } = this.request;
    const isParent = oldObject && (this.subResource !== "scale" || oldObject.kind !== "Scale");
    return isParent ? oldObject : this.state.named(group, kind, this.namespace).get(this.name);
  }

  private current(): Decoded {
    const old = this.kind.read(this.stored() ?? refuse(`${this.title} not found`));
    if (this.namespace) old.metadata.namespace ??= this.namespace;
    else delete old.metadata.namespace;
    return old;
  }

  private deleted(): Decoded {
    if (this.isNamespace && IMMORTAL_NAMESPACES.includes(this.name)) {
      refuse(`${this.title} is forbidden: this namespace may not be deleted`);
    }
    return this.current();
  }

  private create(object: Decoded): Write {
    const { metadata } = object;
    for (const key of SYSTEM_FIELDS) if (metadata[key] !== undefined) delete metadata[key];
    if (this.namespace && getPath(namespaceNamed(this.state, this.namespace), ["status", "phase"]) === "Terminating") {
      const message = `namespace ${this.namespace} is being terminated`;
      throw new Refusal([{ field: "metadata.namespace", message, path: ["metadata", "namespace"] }]);
    }
    // The server's suffix is random; a fixed one keeps results repeatable.
    if (!metadata.name && metadata.generateName) metadata.name = `${metadata.generateName.slice(0, 58)}xxxxx`;
    this.name = metadata.name ?? "";
    return this.check({ object, old: undefined, isStatus: false, warnings: this.warnings, placed: this.placed });
  }

  private update(object: Decoded, old: Decoded): Write {
    this.checkPreconditions(object.metadata, old.metadata);
    const { metadata } = object;
    const kept: Metadata = old.metadata;
    const { uid, resourceVersion, creationTimestamp, deletionTimestamp, generation, managedFields } = kept;
    const deletionGracePeriodSeconds = metadata.deletionGracePeriodSeconds ?? kept.deletionGracePeriodSeconds;
    const owned = { uid, resourceVersion, creationTimestamp, generation, managedFields, deletionGracePeriodSeconds };
    const entries = Object.entries({ ...metadata, ...owned, ...(deletionTimestamp && { deletionTimestamp }) });
    object.metadata = Object.fromEntries(entries.filter(([key, value]) => value !== undefined && key !== "selfLink"));
    return this.check({
      object,
      old,
      isStatus: this.subResource === "status",
      warnings: this.warnings,
      placed: this.placed,
    });
  }

  private checkPreconditions(given: Metadata, old: Metadata): void {
    const conflict = (key: string, why: string) =>
      refuse(`Operation cannot be fulfilled on ${this.title}: ${why}`, ["metadata", key]);
    if (given.uid && old.uid && given.uid !== old.uid) {
      conflict("uid", `Precondition failed: UID in precondition: ${given.uid}, UID in object meta: ${old.uid}`);
    }
    if (given.resourceVersion && old.resourceVersion && given.resourceVersion !== old.resourceVersion) {
      conflict(
        "resourceVersion",
        "the object has been modified; please apply your changes to the latest version and try again",
      );
    }
  }

  private check(write: Write): Write {
    const { kind } = this;
    write.given = this.request.object;
    kind.prepare(write);
    const common = write.old && validateMetadata(write.object.metadata, this.namespace !== "", pathSegmentErrors);
    const errors = common ? common.concat(kind.validate(write)) : kind.validate(write);
    if (errors.length > 0) throw new Refusal(toAdmissionErrors(errors));
    for (const warning of kind.warnings?.(write) ?? []) this.warnings.add(warning);
    return write;
  }

  private scale(): { attributes: Attributes; write?: Write } {
    const paths = this.kind.scale ?? refuse(this.notFound());
    const scale = this.decode({ kind: "Scale", version: "v1" }, (given) => decodeTyped(SCALE, given));
    // An AdmissionReview for a scale holds only the two Scales.
    if (!this.stored() && this.request.oldObject) return { attributes: this.attributes(scale, this.request.oldObject) };
    const old = this.current();
    const oldScale = scaleOf(paths, old);
    this.checkPreconditions(scale.metadata, old.metadata);
    const write = this.update(withReplicas(paths, old, getPath(scale, ["spec", "replicas"]) ?? 0), old);
    const attributes = this.attributes(scaleOf(paths, write.object), oldScale);
    return { attributes, write: { ...write, object: this.kind.decode(write.object).object } };
  }
}

function unknownKind(state: State, request: AdmissionRequest): Verdict {
  const { resource } = request;
  const subject = request.object ?? request.oldObject;
  const [apiVersion = "", kind = ""] = [stringAt(subject, "apiVersion"), stringAt(subject, "kind")];
  const crd = resource
    ? state.definition(resource.group, "plural", resource.resource)
    : state.definition(groupOf(apiVersion), "kind", kind);
  const served = crd?.spec.versions.filter((each) => each.served).map(({ name }) => `${crd.spec.group}/${name}`);
  const message =
    resource && (!kind || request.subResource)
      ? `the server could not find the requested resource: ${resource.resource} in ${resource.group}/${resource.version}`
      : `no matches for kind "${kind}" in version "${apiVersion}"`;
  const error = { field: "", message, path: [crd ? "apiVersion" : "kind"], ...(served && { knownValues: served }) };
  return { allowed: false, errors: [error], warnings: [], auditAnnotations: {}, ...(!crd && { unknownKind: true }) };
}

export async function admit(state: State, request: AdmissionRequest): Promise<Verdict> {
  const subject = request.object ?? request.oldObject;
  const found = request.resource
    ? state.kindOfResource(request.resource)
    : state.kind(stringAt(subject, "apiVersion") ?? "", stringAt(subject, "kind") ?? "");
  const kind = found instanceof Promise ? await found : found;
  if (!kind) return unknownKind(state, request);
  const admission = new Admission(state, kind, request);
  const verdict: Verdict = { allowed: false, errors: [], warnings: [], auditAnnotations: admission.auditAnnotations };
  try {
    const { attributes, write } = admission.run();
    const matches = matchPolicies(state, attributes);
    if (matches.length > 0) verdict.errors = await applyPolicies(state, attributes, matches, admission);
    verdict.allowed = verdict.errors.length === 0;
    if (verdict.allowed && write && !request.verdictOnly) {
      verdict.object = kind.stored(write);
      if (write.old) delete (verdict.object as Decoded).metadata.managedFields;
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    verdict.allowed = false;
    verdict.errors = error.errors;
  }
  verdict.warnings = [...admission.warnings];
  if (admission.placed.length > 0) verdict.fieldWarnings = admission.placed;
  return verdict;
}
