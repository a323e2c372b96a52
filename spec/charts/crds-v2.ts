import { chart, chartInputs, crd, first, s, when } from "actions-gateway/spec";
import { Install, Ports } from "../constants.ts";
import { v2Kinds } from "../index.ts";
import { partOf, VERSION } from "./objects.ts";
import { noCertManager } from "./values.ts";

const inputs = chartInputs(
  s.object({
    conversion: s.object({
      webhook: s.object({
        service: s
          .object({
            namespace: s.string().doc("The GMC's namespace: the release's when empty."),
            name: s.string().minLength(1).default(Install.webhookService),
            port: s.integer().range(1, 65535).default(Ports.webhookService),
          })
          .doc("The Service through which the API server has RunnerSets converted between versions."),
      }),
      caBundle: s.string().doc("The webhook's authority, as base64 of PEM. Leave it empty: the GMC fills it in."),
      certManager: s.object({ enabled: noCertManager }),
    }),
  }),
  { name: "actions-gateway-crds-v2", namespace: Install.namespace },
);

const { webhook, caBundle, certManager } = inputs.values.conversion;

const clientConfig = {
  service: {
    namespace: first(webhook.service.namespace, inputs.release.namespace),
    name: webhook.service.name,
    path: Install.webhookPath,
    port: webhook.service.port,
  },
  caBundle: when(caBundle),
};

export const v2CrdChart = chart({
  name: "actions-gateway-crds-v2",
  version: VERSION,
  appVersion: VERSION,
  description: "The CRDs of the Actions Gateway v2 API",
  inputs,
  refusals: [
    {
      when: certManager.enabled,
      message: "conversion.certManager is not supported: remove it, and the GMC fills in the webhook's caBundle",
    },
  ],
  templates: Object.fromEntries(
    v2Kinds.map((kind) => [kind.options.plural, crd(kind, { labels: partOf, webhook: clientConfig })]),
  ),
});
