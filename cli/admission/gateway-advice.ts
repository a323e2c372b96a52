import { getKey, type JsonObject, listAt, stringAt } from "../../codegen/json/index.ts";
import { Annotations, GitHub, Markers } from "../../generated/constants.ts";
import { coversHost, labelClaim } from "../../runtime/gmc/scope.ts";
import { lazily, type Surroundings } from "./surroundings.ts";
import type { Advice, Advisor, Warning } from "./types.ts";

// What the controllers would report about objects that are each fine on their own.

const GROUP = "actions-gateway.com";

const nameOf = (object: JsonObject) => stringAt(object, "metadata", "name") ?? "";
const strings = (object: JsonObject, ...path: string[]) =>
  listAt(object, ...path).filter((each) => typeof each === "string");

/** `namespace/name` of the proxy in a reference. */
function proxyIn(object: JsonObject, field: string, namespace: string): string | undefined {
  const name = stringAt(object, "spec", field, "name");
  return name && `${stringAt(object, "spec", field, "namespace") || namespace}/${name}`;
}

const gatewayOf = (object: JsonObject, namespace: string) => ({
  url: stringAt(object, "spec", "githubURL") ?? "",
  proxy: proxyIn(object, "defaultProxyRef", namespace),
});

function setOf(object: JsonObject, namespace: string) {
  const protocol =
    stringAt(object, "spec", "acquisitionProtocol") ??
    stringAt(object, "metadata", "annotations", Annotations.acquisitionProtocol);
  return {
    gateway: `${namespace}/${stringAt(object, "spec", "gatewayRef", "name")}`,
    proxy: proxyIn(object, "proxyRef", namespace),
    label: protocol === "Classic" ? undefined : stringAt(object, "spec", "runnerLabels", 0),
  };
}

const isDefault = (template: JsonObject) =>
  stringAt(template, "metadata", "annotations", Markers.defaultTemplate.key) === Markers.defaultTemplate.value;

const hostOf = (url: string | undefined) => (url && URL.canParse(url) ? new URL(url).hostname : undefined);

export function gatewayAdvisor(surroundings: Surroundings): Advisor {
  const gateways = lazily(() => surroundings.index(GROUP, "ActionsGateway", gatewayOf));
  const sets = lazily(() => surroundings.index(GROUP, "RunnerSet", setOf));
  const proxies = lazily(() =>
    surroundings.index(GROUP, "EgressProxy", (proxy) => ({
      granted: new Set(strings(proxy, "spec", "sharing", "allowedNamespaces")),
      noProxy: strings(proxy, "spec", "noProxyCIDRs"),
    })),
  );
  const defaults = lazily(() => {
    const templates = surroundings.index(GROUP, "ClusterRunnerTemplate", (template, _, name) => ({
      name,
      marked: isDefault(template),
    }));
    const byName = new Map([...templates.values()].map(({ name, marked }) => [name, marked]));
    return [...byName].flatMap(([name, marked]) => (marked ? [name] : []));
  });

  /** Without its gateway, a set is known to compete only with that gateway's other sets. */
  function claimOf({ gateway, label }: ReturnType<typeof setOf>): string | undefined {
    return label && labelClaim(gateways().get(gateway)?.url || gateway, label);
  }

  /** The first two sets with each claim, so that either can name the other. */
  const claimants = lazily(() => {
    const byClaim = new Map<string | undefined, string[]>();
    for (const [key, set] of sets()) {
      const claim = claimOf(set);
      const [first, second = key] = byClaim.get(claim) ?? [];
      byClaim.set(claim, first ? [first, second] : [key]);
    }
    return byClaim;
  });

  /** The GitHub hosts that each proxy's users talk to. */
  const hostsBehind = lazily(() => {
    const hosts = new Map<string | undefined, Set<string>>();
    const users = [
      ...gateways().values(),
      ...[...sets().values()].map(({ gateway, proxy }) => ({ proxy, url: gateways().get(gateway)?.url })),
    ];
    for (const { proxy, url } of users) {
      const host = proxy && hostOf(url);
      if (host) hosts.getOrInsert(proxy, new Set()).add(host);
    }
    return hosts;
  });

  function bypasses(object: JsonObject, path: string[], hosts: () => Iterable<string>): Warning[] {
    return strings(object, ...path).flatMap((entry, index) => {
      const host = [...GitHub.protectedHosts, ...hosts()].find((each) => coversHost(entry, each));
      const message = `${path.join(".")}[${index}]: "${entry}" covers ${host}, which must go through the proxy`;
      return host ? [{ message, path: [...path, index] }] : [];
    });
  }

  function proxyUse(
    field: string,
    key: string | undefined,
    namespace: string,
    url: () => string | undefined,
  ): Warning[] {
    const proxy = key && proxies().get(key);
    if (!proxy) return [];
    const warning = (problem: string) => [
      { message: `spec.${field}: EgressProxy "${key}" ${problem}`, path: ["spec", field] },
    ];
    if (!key.startsWith(`${namespace}/`) && !proxy.granted.has(namespace))
      return warning(
        `is not shared with namespace "${namespace}": its spec.sharing.allowedNamespaces does not grant it`,
      );
    const host = proxy.noProxy.length > 0 && hostOf(url());
    const entry = host && proxy.noProxy.find((each) => coversHost(each, host));
    return entry
      ? warning(`has the noProxyCIDRs entry "${entry}", which covers the gateway's GitHub host ${host}`)
      : [];
  }

  const byKind: Record<string, Advice> = {
    ActionsGateway(object, namespace) {
      const { proxy, url } = gatewayOf(object, namespace);
      return proxyUse("defaultProxyRef", proxy, namespace, () => url);
    },
    EgressProxy: (object, namespace) =>
      bypasses(object, ["spec", "noProxyCIDRs"], () => hostsBehind().get(`${namespace}/${nameOf(object)}`) ?? []),
    RunnerSet(object, namespace) {
      const set = setOf(object, namespace);
      const warnings = proxyUse("proxyRef", set.proxy, namespace, () => gateways().get(set.gateway)?.url);
      const rival =
        set.label &&
        claimants()
          .get(claimOf(set))
          ?.find((key) => key !== `${namespace}/${nameOf(object)}`);
      if (!rival) return warnings;
      const message = `spec.runnerLabels[0]: the scale-set label "${set.label}" collides with that of RunnerSet "${rival}" at the same GitHub URL; only one of them will be served`;
      return [...warnings, { message, path: ["spec", "runnerLabels", 0] }];
    },
    ClusterRunnerTemplate(object) {
      const other = isDefault(object) && defaults().find((name) => name !== nameOf(object));
      const message = `ClusterRunnerTemplate "${other}" is also marked as the default template; with two, sets that rely on the default report AmbiguousDefault`;
      return other ? [{ message, path: ["metadata", "annotations", Markers.defaultTemplate.key] }] : [];
    },
  };

  return ({ group, kind }) => {
    const advice = group === GROUP ? getKey(byKind, kind) : undefined;
    return advice ? [advice] : [];
  };
}
