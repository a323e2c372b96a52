import { stringAt } from "../json/access.ts";
import { jsonEqual } from "../json/equal.ts";
import type { JsonObject } from "../json/value.ts";
import type { CrdVersion, CustomResourceDefinition } from "../kubernetes/definitions.ts";
import { Correlation } from "../schema/correlation.ts";
import { validateEmbedded } from "../schema/embedded.ts";
import { describeError, type FieldError, FieldPath, invalid } from "../schema/field-error.ts";
import { goQuote } from "../schema/go-format.ts";
import { validateLists } from "../schema/lists.ts";
import { addedFinalizers, validateMetadata, validateMetadataUpdate } from "../schema/metadata.ts";
import { Feature, featuresOf, SchemaNode } from "../schema/node.ts";
import { prune } from "../schema/prune.ts";
import { validateRules } from "../schema/rules.ts";
import type { Schema } from "../schema/types.ts";
import { validateValue } from "../schema/validate.ts";
import { dns1123SubdomainErrors } from "../text/names.ts";
import { countGeneration, type Decoded, type Kind, Malformed, refuse, type Write } from "./kind.ts";
import { validateScaleFields } from "./scale.ts";
import type { Conversion, Resource } from "./types.ts";
import { deprecationWarning } from "./versions.ts";

const ANYTHING: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const STATUS = FieldPath.of("status");

/** After one of these the server runs no rules, since a rule may count on the schema. */
const BLOCKING = new Set(["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"]);
const NOT_CHECKED =
  "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";

const STANDARD_FINALIZERS = ["orphan", "foregroundDeletion", "kubernetes"];

function finalizerWarnings({ object, old }: Write): string[] {
  return addedFinalizers(object.metadata, old?.metadata)
    .filter((name) => !name.includes("/") && !STANDARD_FINALIZERS.includes(name))
    .map((name) => {
      const wanted = `a domain-qualified finalizer name${name.includes(".") ? " including a path (/)" : ""}`;
      return `metadata.finalizers: ${goQuote(name)}: prefer ${wanted} to avoid accidental conflicts with other finalizer writers`;
    });
}

const schemaOf = (version: CrdVersion | undefined): Schema => version?.schema?.openAPIV3Schema ?? ANYTHING;

function pruneResource(schema: Schema, object: JsonObject, defaults: boolean, request = false) {
  const pruned = prune(schema, object, { root: true, defaults, request });
  const value = pruned.value as JsonObject;
  value.metadata ??= {};
  return {
    object: value as Decoded,
    unknown: pruned.unknown,
    malformed: pruned.malformed,
    strayNull: pruned.strayNull,
  };
}

/** One served version of a CRD. */
export class CustomKind implements Kind {
  readonly resource: Resource;
  readonly apiVersion: string;
  readonly subresources: string[];
  readonly scale: Kind["scale"];
  readonly deprecation: string | undefined;
  readonly equivalents: Kind["equivalents"];
  private readonly schema: Schema;
  private readonly hasStatus: boolean;
  /** A default has been seen to hold a null that goes when the object is read back. */
  private hasStrayNulls = false;
  private readonly crd: CustomResourceDefinition;
  private readonly version: CrdVersion;
  private readonly conversion: Conversion | undefined;

  constructor(crd: CustomResourceDefinition, version: CrdVersion, conversion: Conversion | undefined) {
    this.crd = crd;
    this.version = version;
    this.conversion = conversion;
    const { group, names, scope, versions } = crd.spec;
    this.schema = schemaOf(version);
    this.apiVersion = `${group}/${version.name}`;
    this.resource = {
      group,
      version: version.name,
      resource: names.plural,
      kind: names.kind,
      namespaced: scope !== "Cluster",
      builtin: false,
      schema: this.schema,
    };
    this.hasStatus = version.subresources?.status != null;
    this.scale = version.subresources?.scale ?? undefined;
    this.subresources = [...(this.hasStatus ? ["status"] : []), ...(this.scale ? ["scale"] : [])];
    this.deprecation = version.deprecated ? deprecationWarning(crd, version) : undefined;
    this.equivalents = versions.filter((each) => each !== version).map(({ name }) => ({ group, version: name }));
  }

  decode(given: JsonObject): ReturnType<Kind["decode"]> {
    const { object, unknown, malformed, strayNull } = pruneResource(this.schema, given, true, true);
    this.hasStrayNulls ||= strayNull;
    if (!malformed) return { object, unknown };
    throw new Malformed(
      malformed.field === "metadata" ? malformed.cause : describeError(malformed),
      malformed.path ?? [],
    );
  }

  convert(object: JsonObject, apiVersion: string): JsonObject | undefined {
    if (object.apiVersion === apiVersion) return object;
    if (this.crd.spec.conversion?.strategy !== "Webhook") return { ...object, apiVersion };
    try {
      return this.conversion?.(object, apiVersion);
    } catch (error) {
      const from = stringAt(object, "apiVersion");
      return refuse(`conversion webhook for ${from}, Kind=${this.resource.kind} failed: ${(error as Error).message}`);
    }
  }

  read(stored: JsonObject): Decoded {
    const apiVersion = stringAt(stored, "apiVersion");
    const written = this.crd.spec.versions.find(({ name }) => `${this.resource.group}/${name}` === apiVersion);
    // A manifest got its version's defaults when it was written. What came from a cluster has had its share.
    const isLive = stringAt(stored, "metadata", "uid") !== undefined;
    const { object, malformed } = pruneResource(schemaOf(written), stored, !isLive || written?.storage === true);
    if (malformed) refuse(`the stored ${this.resource.kind} cannot be read: ${describeError(malformed)}`);
    if (written === this.version && written.storage) return object;
    const read = this.throughStorage(object);
    if (read || written === this.version) return read ?? object;
    return refuse(
      `the stored object is ${apiVersion}, and only the CRD's webhook can convert it to ${this.apiVersion}`,
    );
  }

  stored({ object }: Write): Decoded {
    const converted = this.version.storage && !this.hasStrayNulls ? undefined : this.throughStorage(object);
    if (converted) return converted;
    // Of all that defaulting filled in, only the status can have gone since.
    const status = this.schema.properties?.status;
    if (object.status !== undefined || status?.default == null) return object;
    object.status = prune(status, status.default, { defaults: true }).value;
    return object;
  }

  /** An object is stored in one version, whose schema prunes it on the way in and defaults it on the way out. */
  private throughStorage(object: Decoded): Decoded | undefined {
    const storage = this.crd.spec.versions.find((each) => each.storage) ?? this.version;
    const written = this.convert(object, `${this.resource.group}/${storage.name}`);
    const read = written && this.convert(pruneResource(schemaOf(storage), written, true).object, this.apiVersion);
    return read && pruneResource(this.schema, read, false).object;
  }

  prepare(write: Write): void {
    const { old, isStatus } = write;
    const status = isStatus ? write.object.status : old?.status;
    if (old && isStatus) write.object = { ...old, metadata: { ...old.metadata } };
    const { object } = write;
    if (this.hasStatus && status !== undefined) object.status = status;
    else if (this.hasStatus && object.status !== undefined) delete object.status;
    if (isStatus) return;
    countGeneration(write, !old || !jsonEqual({ ...object, metadata: null }, { ...old, metadata: null }));
  }

  validate(write: Write): FieldError[] {
    const { object, old, isStatus, warnings } = write;
    const { schema } = this;
    const correlation = old && new Correlation(SchemaNode.of(schema, true), object, old);
    const repeats = validateLists(schema, object);
    const errors = [
      old
        ? validateMetadataUpdate(object.metadata, old.metadata)
        : validateMetadata(object.metadata, this.resource.namespaced, dns1123SubdomainErrors),
      isStatus ? this.validateStatus(object, correlation) : validateValue(schema, object, FieldPath.root, correlation),
      this.scale ? validateScaleFields(this.scale, object, isStatus) : [],
      isStatus ? [] : validateEmbedded(schema, object),
      // An object that already has repeats, anywhere, may have any.
      repeats.length > 0 && old && validateLists(schema, old).length > 0 ? [] : repeats,
    ].reduce((all, more) => (more.length > 0 ? all.concat(more) : all));
    if (errors.some(({ type }) => BLOCKING.has(type))) {
      return featuresOf(schema) & Feature.rules ? [...errors, invalid("<nil>", null, NOT_CHECKED)] : errors;
    }
    const rules = validateRules(schema, object, { root: true, old, correlation });
    for (const warning of rules.warnings) warnings.add(warning);
    return errors.concat(rules.errors);
  }

  warnings(write: Write): string[] {
    return write.isStatus || !write.object.metadata.finalizers ? [] : finalizerWarnings(write);
  }

  private validateStatus({ status }: Decoded, correlation: Correlation | undefined): FieldError[] {
    const schema = this.schema.properties?.status;
    return schema && status !== undefined ? validateValue(schema, status, STATUS, correlation?.key("status")) : [];
  }
}
