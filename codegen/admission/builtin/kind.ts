import { cloneJson } from "../../json/clone.ts";
import { jsonEqual } from "../../json/equal.ts";
import type { JsonObject } from "../../json/value.ts";
import { apiVersionOf } from "../../kubernetes/api-version.ts";
import {
  type BuiltinResource,
  builtinDefinition,
  builtinResource,
  builtinResources,
} from "../../kubernetes/builtin.ts";
import type { FieldError } from "../../schema/field-error.ts";
import type { GoStruct } from "../../schema/go-decode.ts";
import { type NameCheck, pathSegmentErrors, validateMetadata, validateMetadataUpdate } from "../../schema/metadata.ts";
import { dns1035LabelErrors, dns1123LabelErrors, dns1123SubdomainErrors } from "../../text/names.ts";
import { decodeTyped, readStored } from "../decode.ts";
import { countGeneration, type Decoded, type Kind, type Write } from "../kind.ts";
import type { State } from "../state.ts";
import type { Resource } from "../types.ts";
import { CONVERSIONS } from "./conversions.ts";
import type { DefinitionCheck } from "./definitions.ts";
import { gatesOf } from "./gates.ts";
import { structType } from "./go-types.ts";
import { PLUGINS } from "./plugins.ts";
import { validateBuiltin } from "./snapshot-checks.ts";
import { COUNTS_GENERATIONS, STRATEGIES } from "./strategies.ts";

const DEFINITIONS = ["CustomResourceDefinition", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];
const LOOSELY_NAMED = [
  "Event",
  "PodDisruptionBudget",
  "CertificateSigningRequest",
  "IPAddress",
  "APIService",
  "CSIDriver",
];

function nameCheck({ group, kind }: BuiltinResource): NameCheck {
  if (kind === "Service") return dns1035LabelErrors;
  if (kind === "Namespace" || kind === "StatefulSet") return dns1123LabelErrors;
  return group === "rbac.authorization.k8s.io" || LOOSELY_NAMED.includes(kind)
    ? pathSegmentErrors
    : dns1123SubdomainErrors;
}

const body = ({ metadata, status, ...rest }: Decoded): JsonObject => rest;

class BuiltinKind implements Kind {
  readonly resource: Resource;
  readonly apiVersion: string;
  readonly subresources: readonly string[];
  readonly scale: Kind["scale"];
  readonly deprecation: string | undefined;
  readonly equivalents: Kind["equivalents"];
  private readonly type: GoStruct;
  private readonly gates: ReturnType<typeof gatesOf>;
  private readonly state: State;
  private readonly builtin: BuiltinResource;
  private readonly checkDefinition: DefinitionCheck | undefined;

  constructor(state: State, builtin: BuiltinResource, checkDefinition: DefinitionCheck | undefined) {
    this.state = state;
    this.builtin = builtin;
    this.checkDefinition = checkDefinition;
    const { group, version, kind, plural, namespaced, subresources, definition } = builtin;
    this.resource = {
      group,
      version,
      kind,
      resource: plural,
      namespaced,
      builtin: true,
      get schema() {
        return builtinDefinition(definition);
      },
    };
    this.apiVersion = apiVersionOf(builtin);
    this.subresources = subresources;
    this.scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
    this.deprecation =
      kind === "Endpoints" ? "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice" : undefined;
    this.equivalents = builtinResources.filter((each) => each !== builtin && each.plural === plural);
    this.type = structType(definition);
    this.gates = gatesOf(kind);
  }

  decode(object: JsonObject): ReturnType<Kind["decode"]> {
    return decodeTyped(this.type, object);
  }

  convert(object: JsonObject, apiVersion: string): JsonObject | undefined {
    if (object.apiVersion === apiVersion) return object;
    const target = builtinResource(apiVersion, this.resource.kind);
    const converted = target && CONVERSIONS[target.kind]?.(object, apiVersion);
    return converted && readStored(structType(target.definition), { ...converted, apiVersion });
  }

  read(stored: JsonObject): Decoded {
    return readStored(this.type, this.convert(stored, this.apiVersion) ?? { ...stored, apiVersion: this.apiVersion });
  }

  prepare(write: Write): void {
    const { old, isStatus } = write;
    const { kind } = this.resource;
    const { object } = write;
    if (isStatus) {
      const metadata = kind === "Deployment" ? { ...object.metadata, labels: old?.metadata.labels } : object.metadata;
      write.object = this.decode({ ...old, metadata, status: object.status }).object;
      return;
    }
    if (this.subresources.includes("status") && (old || kind !== "Node")) object.status = cloneJson(old?.status ?? {});
    this.gates.drop(object, old);
    if (!old) PLUGINS[kind]?.(object as never, this.state);
    STRATEGIES[kind]?.(object as never, old as never);
    write.object = this.decode(object).object;
    if (!COUNTS_GENERATIONS.has(kind)) return;
    const annotated = kind === "Deployment" && !jsonEqual(object.metadata.annotations, old?.metadata.annotations);
    countGeneration(write, !old || annotated || !jsonEqual(body(write.object), body(old)));
  }

  validate(write: Write): FieldError[] {
    const { object, old, isStatus } = write;
    const metadata = old
      ? validateMetadataUpdate(object.metadata, old.metadata)
      : validateMetadata(object.metadata, this.resource.namespaced, nameCheck(this.builtin));
    if (isStatus) return metadata;
    if (this.checkDefinition) return this.checkDefinition(write, this.state).concat(old ? metadata : []);
    return metadata.concat(validateBuiltin(this.resource.schema, object), this.gates.refuse(object, old));
  }

  stored({ object }: Write): Decoded {
    return object;
  }
}

export async function loadBuiltinKind(
  state: State,
  apiVersion: string,
  by: "kind" | "plural",
  name: string,
): Promise<Kind | undefined> {
  const builtin = builtinResources.find((each) => each[by] === name && apiVersionOf(each) === apiVersion);
  if (!builtin) return undefined;
  const check = DEFINITIONS.includes(builtin.kind) ? (await import("./definitions.ts")).checkDefinition : undefined;
  return new BuiltinKind(state, builtin, check);
}
