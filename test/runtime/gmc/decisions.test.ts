import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { settings } from "../../../generated/components/gmc.ts";
import { EnterpriseAddresses, enterpriseHost } from "../../../runtime/gmc/addresses/enterprise.ts";
import { readRanges } from "../../../runtime/gmc/addresses/github-ranges.ts";
import { allowedPool } from "../../../runtime/gmc/allowed.ts";
import { LabelClaims } from "../../../runtime/gmc/claims.ts";
import { configure } from "../../../runtime/gmc/config.ts";
import { envOf, overlayResources } from "../../../runtime/gmc/desired/workload.ts";
import { coversHost, labelClaim } from "../../../runtime/gmc/scope.ts";
import { parseSettings } from "../../../runtime/process/settings.ts";
import { IMAGE } from "../../testbed/gmc.ts";

describe("a scale-set label", () => {
  test.each(["https://GitHub.com/Acme/", "https://www.github.com:443//acme?x#y", "https://u@github.com./%61cme"])(
    "is the same claim under %s",
    (url) => expect(labelClaim(url, "GPU")).toBe(labelClaim("https://github.com/acme", "gpu")),
  );

  test("is another claim in a repository or on another host", () => {
    const urls = ["github.com/acme", "github.com/acme/app", "ghes.test/acme", "ghes.test:8443/acme"];
    expect(new Set(urls.map((url) => labelClaim(`https://${url}`, "gpu"))).size).toBe(4);
  });

  test("always has one owner, who keeps it, and whose departure is announced to the rest", async () => {
    const steps = fc.array(fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.constantFrom("x", "y", undefined)));
    const property = fc.property(steps, (changes) => {
      const claims = new LabelClaims();
      const [asking, owners] = [new Map(), new Map()];
      for (const [set, claim] of changes) {
        const given = asking.get(set) !== claim && owners.get(asking.get(set)) === set ? asking.get(set) : undefined;
        asking.set(set, claim);
        const told = claims.update(set, claim && { claim, uid: set, createdAt: set });
        expect(new Set(told)).toEqual(
          new Set([...asking.keys()].filter((each) => given && asking.get(each) === given)),
        );
        owners.delete(given);
        for (const [each, wanted] of [...asking].sort(([a], [b]) => a.localeCompare(b))) {
          if (wanted && !owners.has(wanted)) owners.set(wanted, each);
          expect(claims.standing(each)?.owner).toBe(owners.get(wanted));
        }
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

test.each([
  ["corp.test", "ghes.corp.test", true],
  [" .CORP.test ", "ghes.corp.test", true],
  ["*.corp.test:443", "ghes.corp.test", true],
  ["other.test,corp.test", "ghes.corp.test", true],
  ["*", "ghes.corp.test", true],
  ["10.0.0.0/8", "10.1.2.3", true],
  ["fd00::1", "[fd00::1]", true],
  ["orp.test", "ghes.corp.test", false],
  ["10.0.0.0/8", "ghes.corp.test", false],
  ["3", "10.1.2.3", false],
  ["", "ghes.corp.test", false],
])("whether NO_PROXY entry %j covers %s is %s", (entry, host, covers) => expect(coversHost(entry, host)).toBe(covers));

describe("GitHub's ranges", () => {
  test("are merged, and a section that comes back empty keeps what it had", () => {
    const meta = { api: ["192.0.2.0/25", "192.0.2.128/25", "192.0.2.7/32"], actions: [], hooks: ["203.0.113.0/24"] };
    expect(readRanges(meta, { actions: ["20.1.0.0/16"] })).toEqual({ api: ["192.0.2.0/24"], actions: ["20.1.0.0/16"] });
  });

  test.each([[null], [{}], [{ api: ["0.0.0.0/0"] }], [{ api: ["nonsense"] }], [{ api: "192.0.2.0/24" }]])(
    "are never taken from %j",
    (meta) => expect(() => readRanges(meta, {})).toThrow(),
  );
});

test("an enterprise host's rule follows DNS, survives a failed lookup, and never opens the node's own addresses", async () => {
  let answer: string[] | undefined = ["169.254.169.254", "127.0.0.1"];
  const addresses = new EnterpriseAddresses(async () => answer ?? Promise.reject(new Error("SERVFAIL")));
  const at = async (minutes: number) => {
    const { rules, problem } = await addresses.egress(
      [enterpriseHost("https://ghes.test:8443/acme")],
      minutes * 60_000,
    );
    return problem ?? rules.flatMap(({ to, ports }) => to.map(({ ipBlock }) => `${ipBlock.cidr}:${ports[0].port}`));
  };
  expect(await at(0)).toContain("loopback or link-local");
  answer = ["10.0.0.1"];
  expect(await at(5)).toEqual(["10.0.0.1/32:8443"]);
  answer = undefined;
  expect(await at(100)).toEqual(["10.0.0.1/32:8443"]);
  answer = ["10.0.0.9"];
  expect(await at(105)).toEqual(["10.0.0.1/32:8443", "10.0.0.9/32:8443"]);
  expect(await at(170)).toEqual(["10.0.0.9/32:8443"]);
  expect(enterpriseHost("https://GitHub.com/acme")).toBeUndefined();
});

test("a pool keeps only what the platform allows, and names the rest", () => {
  const spec = {
    egressPolicyMode: "FQDN",
    destinationFQDNs: ["*.Mirror.Example.com.", "badexample.com", "a b.example.com"],
    destinationCIDRs: ["10.1.0.0/16", "10.0.0.0/7", "nonsense"],
    scheduling: { priorityClassName: "high" },
  };
  const allowed = {
    allowedEgressFqdns: ["example.com"],
    allowedEgressCidrs: ["10.0.0.0/8"],
    allowedInfraPriorityClasses: [],
    fqdnPolicyBackend: "none",
  };
  const pool = allowedPool({ metadata: { name: "p" }, spec }, allowed);
  expect(pool).toMatchObject({
    enforcement: "none",
    spec: {
      destinationFQDNs: ["mirror.example.com"],
      destinationCIDRs: ["10.1.0.0/16"],
      scheduling: { priorityClassName: undefined },
    },
  });
  expect(pool.problems).toHaveLength(6);
});

test("resources overlay by key, and a default never makes the result invalid", () => {
  const defaults = { requests: { cpu: "100m", memory: "128Mi" }, limits: { cpu: "1", memory: "512Mi" } };
  expect(overlayResources(defaults, { requests: { cpu: 2 }, limits: { memory: "64Mi" } })).toEqual({
    requests: { cpu: "2", memory: "64Mi" },
    limits: { cpu: "2", memory: "64Mi" },
  });
});

test("a tenant's text in a variable is not expanded by the kubelet", () => {
  expect(envOf({ url: { env: "URL", description: "" } }, { url: "a$(SECRET)" })).toEqual([
    { name: "URL", value: "a$$(SECRET)" },
  ]);
});

test("the GMC refuses to start with floating images or overlapping priority classes", () => {
  const start = (argv: string[], more = {}) => {
    const env = { AGC_IMAGE: IMAGE, PROXY_IMAGE: IMAGE, AGC_EXTRA_DEBUG: "1", ...more };
    return configure(parseSettings(settings, argv, env), env);
  };
  expect(() => start([], { PROXY_IMAGE: "proxy:latest" })).toThrow("PROXY_IMAGE is proxy:latest, which has no digest");
  expect(() => start(["--allowed-priority-classes=a,b", "--allowed-infra-priority-classes=b"])).toThrow("both list b");
  expect(start(["--allow-floating-image-tags"], { PROXY_IMAGE: "proxy" }).agcExtraEnv).toEqual({});
  expect(start(["--allow-agc-extra-env"]).agcExtraEnv).toEqual({ DEBUG: "1" });
});
