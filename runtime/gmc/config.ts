import { settings } from "../../generated/components/gmc.ts";
import type { Settings } from "../process/settings.ts";

export type Config = Settings<typeof settings> & {
  /** Variables for every AGC. */
  agcExtraEnv: Record<string, string>;
  /** The address at which pods find the API server's Service, when the GMC itself runs in a pod. */
  apiService?: { host: string; port: number };
};

const EXTRA_ENV = "AGC_EXTRA_";

/** Throws for settings that are each well-formed and together unsafe. */
export function configure(given: Settings<typeof settings>, env: NodeJS.ProcessEnv): Config {
  const overlap = given.allowedPriorityClasses.filter((name) => given.allowedInfraPriorityClasses.includes(name));
  if (overlap.length > 0) {
    const { allowedPriorityClasses: workers, allowedInfraPriorityClasses: infra } = settings;
    throw new Error(
      `--${workers.flag} and --${infra.flag} both list ${overlap.join(", ")}, so workers could preempt proxies`,
    );
  }
  for (const key of ["agcImage", "proxyImage"] as const) {
    if (given.allowFloatingImageTags || /@sha256:[0-9a-f]{64}$/.test(given[key])) continue;
    const remedy = `pin it with @sha256:, or pass --${settings.allowFloatingImageTags.flag}`;
    throw new Error(`${settings[key].env} is ${given[key]}, which has no digest: ${remedy}`);
  }
  const extra = Object.entries(given.allowAgcExtraEnv ? env : {}).flatMap(([name, value = ""]) =>
    name.startsWith(EXTRA_ENV) && name !== EXTRA_ENV ? [[name.slice(EXTRA_ENV.length), value] as const] : [],
  );
  const host = env.KUBERNETES_SERVICE_HOST;
  return {
    ...given,
    agcExtraEnv: Object.fromEntries(extra.sort(([a], [b]) => (a < b ? -1 : 1))),
    apiService: host ? { host, port: Number(env.KUBERNETES_SERVICE_PORT ?? 443) } : undefined,
  };
}
