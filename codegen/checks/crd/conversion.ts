import type { CustomResourceDefinition, WebhookClientConfig } from "../../kubernetes/definitions.ts";
import { type FieldError, FieldPath, forbidden, invalid, required } from "../../schema/field-error.ts";
import { dns1035LabelErrors, dns1123SubdomainErrors } from "../../text/names.ts";
import { parseUrl } from "../../text/url.ts";
import type { Report } from "../problem.ts";

type Spec = CustomResourceDefinition["spec"];

const CONVERSION = FieldPath.of("spec", "conversion");
const CLIENT = CONVERSION.child("webhookClientConfig");
const REVIEW_VERSIONS = CONVERSION.child("conversionReviewVersions");

/** `established` is the stored CRD's spec once it is served: only then must a CA bundle hold a certificate. */
export function checkConversion(report: Report, { conversion, preserveUnknownFields }: Spec, established?: Spec): void {
  if (!conversion) return;
  const refuse = (error: FieldError, fix: string) => report.error("conversion", error, fix);
  const { strategy, webhook } = conversion;
  const at = CONVERSION.child("strategy");
  if (strategy !== "None" && preserveUnknownFields) {
    refuse(
      invalid(at, strategy, "must be None if spec.preserveUnknownFields is true"),
      "Remove preserveUnknownFields.",
    );
  }
  if (strategy) report.choice("conversion", at, strategy, ["None", "Webhook"]);
  else refuse(required(at), "Use None or Webhook.");

  const { clientConfig, conversionReviewVersions: versions = [] } = webhook ?? {};
  if (strategy !== "Webhook") {
    const unused = [...(clientConfig ? [CLIENT] : []), ...(versions.length > 0 ? [REVIEW_VERSIONS] : [])];
    const detail = "should not be set when strategy is not set to Webhook";
    for (const path of unused) refuse(forbidden(path, detail), "Remove the webhook, or use the Webhook strategy.");
    return;
  }
  const addressFix = "Give the webhook either a url or a service.";
  if (!clientConfig) refuse(required(CLIENT, "required when strategy is set to Webhook"), addressFix);
  else if (clientConfig.url !== undefined && !clientConfig.service) checkUrl(report, clientConfig.url);
  else if (clientConfig.url === undefined && clientConfig.service) checkService(report, clientConfig.service);
  else refuse(required(CLIENT, "exactly one of url or service is required"), addressFix);

  if (established && isBadBundle(clientConfig) && !isBadBundle(established.conversion?.webhook?.clientConfig)) {
    const detail = "unable to load root certificates: unable to parse bytes as PEM block";
    refuse(invalid(CLIENT.child("caBundle"), clientConfig?.caBundle, detail), "Give PEM certificates, in base64.");
  }
  checkReviewVersions(report, versions);
}

function checkReviewVersions(report: Report, versions: string[]): void {
  const fix = 'Use ["v1"].';
  if (versions.length === 0) return report.error("conversion", required(REVIEW_VERSIONS), fix);
  const seen = new Set<string>();
  versions.forEach((version, i) => {
    const faults = seen.has(version) ? ["duplicate version"] : dns1035LabelErrors(version);
    report.complaints("conversion", REVIEW_VERSIONS.index(i), version, faults, fix);
    seen.add(version);
  });
  if (!seen.has("v1") && !seen.has("v1beta1")) {
    report.error("conversion", invalid(REVIEW_VERSIONS, versions, "must include at least one of v1, v1beta1"), fix);
  }
}

function checkUrl(report: Report, text: string): void {
  const at = CLIENT.child("url");
  const form = "; desired format: https://host[/path]";
  const refuse = (error: FieldError) => report.error("conversion", error, "Use a URL of the form https://host/path.");
  const [address = "", ...fragments] = text.split("#");
  const fragment = fragments.join("#");
  const url = parseUrl(address);
  if (typeof url === "string") return refuse(required(at, `url must be a valid URL: ${url}${form}`));
  if (url.scheme !== "https") refuse(invalid(at, url.scheme, `'https' is the only allowed URL scheme${form}`));
  if (!url.host) refuse(invalid(at, "", `host must be specified${form}`));
  // The server would echo the password here.
  if (/^[^/?]*\/\/[^/?]*@/.test(address))
    refuse(invalid(at, undefined, "user information is not permitted in the URL"));
  if (fragment) refuse(invalid(at, fragment, "fragments are not permitted in the URL"));
  if (url.rawQuery) refuse(invalid(at, url.rawQuery, "query parameters are not permitted in the URL"));
}

function checkService(report: Report, service: NonNullable<WebhookClientConfig["service"]>): void {
  const at = CLIENT.child("service");
  for (const [missing, named] of [
    ["namespace", "name"],
    ["name", "namespace"],
  ] as const) {
    // The server has these two fields the wrong way round.
    const place = { field: String(at.child(named)), path: at.child(missing).steps };
    if (!service[missing]) report.error("conversion", required(place), `Give the service's ${missing}.`);
  }
  const { port = 443, path = "" } = service;
  if (port < 1 || port > 65535) {
    const error = invalid(at.child("port"), port, "port is not valid: must be between 1 and 65535, inclusive");
    report.error("conversion", error, "Use the port that the service listens on.");
  }
  if (path === "" || path === "/") return;
  const segments = path.slice(1).replace(/\/$/, "").split("/");
  const faults = segments.flatMap((segment, i) =>
    segment
      ? dns1123SubdomainErrors(segment).map((fault) => `segment[${i}]: ${fault}`)
      : `segment[${i}] may not be empty`,
  );
  if (!path.startsWith("/")) faults.unshift("must start with a '/'");
  report.complaints("conversion", at.child("path"), path, faults, "Use a lower-case path such as /convert.");
}

function isBadBundle(config: WebhookClientConfig | undefined): boolean {
  if (!config?.caBundle) return false;
  const { X509Certificate } = process.getBuiltinModule("node:crypto");
  const pem = Buffer.from(config.caBundle, "base64").toString();
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  return !blocks.some((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return false;
    }
  });
}
