import type { JsonObject } from "../json/value.ts";
import type { WebhookClientConfig } from "../kubernetes/definitions.ts";
import type { Late } from "./deferred.ts";
import { checkOptions } from "./options.ts";
import { here, type Site, SpecError } from "./origin.ts";
import { Version } from "./version.ts";

export interface ConversionWebhook extends Omit<WebhookClientConfig, "service"> {
  service?: { namespace: Late<string>; name: Late<string>; path?: string; port?: number };
  /** The ConversionReview versions that the webhook speaks: `v1` by default. */
  reviewVersions?: string[];
}

export interface KindOptions {
  group: string;
  kind: string;
  plural: string;
  singular?: string;
  listKind?: string;
  shortNames?: string[];
  categories?: string[];
  /** `Namespaced` by default. */
  scope?: "Namespaced" | "Cluster";
  /** Describes every version that has no description of its own. */
  doc?: string;
  versions: Version[];
  /** The name of the version that is stored. It is needed when there are several. */
  storage?: string;
  /** Where the API server sends objects to be converted. Versions that declare conversions need one. */
  conversion?: ConversionWebhook;
  /** Labels of the CRD itself. */
  labels?: Record<string, string>;
  /** Annotations of the CRD itself. */
  annotations?: Record<string, string>;
  /** A JSON merge patch of the emitted CRD, for whatever no option sets. */
  override?: JsonObject;
}

export class Kind {
  readonly options: KindOptions;
  readonly site: Site = here();

  constructor(options: KindOptions) {
    this.options = options;
  }
}

/** A custom resource, which becomes one CRD. */
export function kind(options: KindOptions): Kind {
  checkOptions(
    "a kind",
    options,
    ["group", "kind", "plural", "versions"],
    [
      "singular",
      "listKind",
      "shortNames",
      "categories",
      "scope",
      "doc",
      "storage",
      "conversion",
      "labels",
      "annotations",
      "override",
    ],
  );
  if (!Array.isArray(options.versions) || !options.versions.every((each) => each instanceof Version)) {
    throw new SpecError('"versions" must be a list of versions', 'Write versions: [version("v1", { spec })].');
  }
  if (options.conversion)
    checkOptions("a conversion", options.conversion, [], ["service", "url", "caBundle", "reviewVersions"]);
  return new Kind(options);
}
