import { selfSigned } from "../../support/certificates.ts";
import { crdCase, gmcCases } from "./gmc.ts";
import { namespaceCases } from "./namespaces.ts";
import { ruleCases } from "./rules.ts";
import { tenantCases } from "./tenants.ts";
import { v1TenantCases } from "./v1-tenants.ts";

const authority = Buffer.from((await selfSigned("webhook")).cert).toString("base64");

export const cases = [
  ...ruleCases,
  ...tenantCases,
  ...v1TenantCases,
  ...namespaceCases,
  ...gmcCases,
  crdCase(authority),
].map((each, index) => ({
  ...each,
  object: { ...each.object, metadata: { name: `case-${index}`, ...each.object.metadata } },
}));
