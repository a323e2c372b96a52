import { type Case, DELETE } from "./case.ts";

export const TENANT = { "actions-gateway.com/tenant": "managed" };
export const TENANT_V1 = { "actions-gateway.github.com/tenant": "true" };
export const GRANT = { "actions-gateway.com/privileged-profile": "allowed" };
export const GRANT_V1 = { "actions-gateway.github.com/privileged-profile": "allowed" };

/** The namespaces that the cases assume, with their labels. */
export const NAMESPACES = { tenant: TENANT, "tenant-v1": TENANT_V1, granted: GRANT, "granted-v1": GRANT_V1, plain: {} };

const NO_MARKER = { "actions-gateway.com/tenant": null };
const profile = (level: string | null) => ({ "actions-gateway.com/security-profile": level });
export const enforce = (level: string | null) => ({ "pod-security.kubernetes.io/enforce": level });

export const labels = (...parts: object[]) => ({ metadata: { labels: Object.assign({}, ...parts) } });
export const namespaceWith = (...parts: object[]) => ({ apiVersion: "v1", kind: "Namespace", ...labels(...parts) });

const onPurpose = (patch, annotations: object = { "actions-gateway.com/allow-profile-downgrade": "allowed" }) => ({
  metadata: { ...patch.metadata, annotations },
});

const guard =
  (says: string) =>
  (promise: string, object, admitted, refused, more: Partial<Case> = { stored: true }): Case => ({
    promise,
    object,
    admitted,
    refused,
    by: { policy: "namespace-security-profile-guard" },
    says,
    ...more,
  });

const [known, downgrade, grant] = ["must be baseline", "a downgrade", "needs the namespace label"].map(guard);
const touched = labels({ touched: "yes" });
const toBaseline = labels(profile("baseline"));
const toPrivileged = labels(profile("privileged"), GRANT);

export const namespaceCases: Case[] = [
  known(
    "has a known profile when it is a tenant",
    namespaceWith(),
    [
      labels(TENANT),
      labels(TENANT, profile("restricted")),
      labels(profile("strict")),
      labels({ "actions-gateway.com/tenant": "true" }, profile("strict")),
    ],
    [labels(TENANT, profile("strict")), labels(TENANT_V1, profile(""))],
    {},
  ),
  known(
    "keeps an unknown profile it had",
    namespaceWith(TENANT, profile("strict")),
    [touched, toBaseline, DELETE],
    [labels(profile("stricter"))],
  ),
  known(
    "cannot become a tenant with an unknown profile",
    namespaceWith(profile("strict")),
    [touched],
    [labels(TENANT)],
  ),

  ...[TENANT, TENANT_V1].map((marker) =>
    downgrade(
      `lowers its profile only on purpose (${Object.keys(marker)[0]})`,
      namespaceWith(marker, profile("restricted")),
      [
        touched,
        onPurpose(toBaseline),
        onPurpose(toBaseline, { "actions-gateway.github.com/allow-profile-downgrade": "true" }),
        DELETE,
      ],
      [
        toBaseline,
        labels(profile(null)),
        toPrivileged,
        onPurpose(toBaseline, { "actions-gateway.com/allow-profile-downgrade": "true" }),
      ],
    ),
  ),
  downgrade(
    "counts no label as baseline",
    namespaceWith(TENANT),
    [toBaseline, labels(profile("restricted")), onPurpose(toPrivileged)],
    [toPrivileged],
  ),
  downgrade(
    "cannot lower its profile while dropping the marker",
    namespaceWith(TENANT, profile("restricted")),
    [labels(NO_MARKER)],
    [labels(NO_MARKER, profile("baseline")), labels(NO_MARKER, profile(null))],
  ),
  downgrade(
    "cannot lower its profile after dropping the marker",
    namespaceWith(profile("restricted")),
    [labels(TENANT)],
    [toBaseline, labels(profile(null))],
  ),
  downgrade(
    "cannot turn privileged while it has no marker",
    namespaceWith(enforce("baseline")),
    [labels(TENANT)],
    [toPrivileged],
  ),
  downgrade(
    "takes the level it already has as its first profile",
    namespaceWith(TENANT_V1, enforce("privileged")),
    [toPrivileged, labels(TENANT, toPrivileged.metadata.labels)],
    [],
  ),
  downgrade(
    "takes no first profile below the level it already has",
    namespaceWith(TENANT_V1, enforce("restricted")),
    [touched, labels(TENANT, profile("restricted"))],
    [toBaseline, labels(TENANT), labels(profile("privileged"), GRANT, enforce("privileged"))],
  ),
  downgrade(
    "cannot lower its profile through its status",
    namespaceWith(TENANT, profile("restricted")),
    [touched],
    [toBaseline],
    {
      stored: true,
      subresource: "status",
    },
  ),

  grant(
    "is privileged only with a grant, in either domain",
    namespaceWith(TENANT, profile("privileged")),
    [labels(GRANT), labels(GRANT_V1)],
    [{}, labels({ "actions-gateway.com/privileged-profile": "true" })],
    {},
  ),
  grant(
    "needs the grant for a first profile too",
    namespaceWith(TENANT_V1, enforce("privileged")),
    [toPrivileged],
    [labels(profile("privileged"))],
  ),
  grant(
    "needs the grant to become a privileged tenant",
    namespaceWith(profile("privileged")),
    [labels(TENANT, GRANT)],
    [labels(TENANT)],
  ),
  grant(
    "loses its grant only along with the profile",
    namespaceWith(TENANT, profile("privileged"), GRANT),
    [labels(profile("baseline"), { "actions-gateway.com/privileged-profile": null })],
    [labels({ "actions-gateway.com/privileged-profile": null })],
  ),
  grant(
    "stays editable when it never had the grant",
    namespaceWith(TENANT, profile("privileged")),
    [touched, DELETE],
    [],
  ),
];
