import { expect, test } from "vitest";
import { dryRun } from "../../../cli/admission/index.ts";
import { REFERENCES_ANNOTATION } from "../../../codegen/spec/references.ts";
import { gateway, object, ours, POD, runnerSet, widget, widgetCrd } from "./fixtures.ts";

async function warnings(inputs: object[], state: object[] = []) {
  const results = await dryRun(inputs, { state });
  expect(results.flatMap(({ errors }) => errors)).toEqual([]);
  return results.map((result) => result.warnings.map(({ message }) => message).join("\n"));
}
const containing = (text: string) => expect.stringContaining(text);

test("a reference is followed by its kind and namespace, among the inputs and the state", async () => {
  const state = [gateway("a/main"), ours("ClusterRunnerTemplate", "large", POD)];
  const inputs = [
    runnerSet("a/ok", { templateRef: { name: "large", kind: "ClusterRunnerTemplate" }, proxyRef: { name: "later" } }),
    runnerSet("a/kind", { templateRef: { name: "large" } }),
    runnerSet("b/namespace"),
    runnerSet("a/slip", { gatewayRef: { name: "mian" } }),
    ours("EgressProxy", "a/later", {}),
  ];
  expect(await warnings(inputs, state)).toEqual([
    "",
    containing('spec.templateRef: RunnerTemplate "large" not found'),
    containing('ActionsGateway "main" not found in namespace "b"'),
    containing('did you mean "main"?'),
    "",
  ]);
});

test("a missing Secret counts only once some Secrets are given", async () => {
  expect(await warnings([gateway("a/main")])).toEqual([""]);
  expect(await warnings([gateway("a/main")], [object("v1", "Secret", "a/app")])).toEqual([""]);
  expect(await warnings([gateway("a/main")], [object("v1", "Secret", "b/app")])).toEqual([
    containing('Secret "app" not found'),
  ]);
});

test("any CRD can declare references, and a malformed declaration is only an annotation", async () => {
  const declaring = (text: string) => widgetCrd(undefined, { annotations: { [REFERENCES_ANNOTATION]: text } });
  const crd = declaring(JSON.stringify([{ version: "v1", path: ["spec", "nodes", "*"], group: "", kind: "Node" }]));
  const inputs = [widget("a/w", { nodes: ["one", "absent"] })];
  expect(await warnings(inputs, [crd, object("v1", "Node", "one")])).toEqual([
    'spec.nodes[1]: Node "absent" not found among the inputs or the state',
  ]);
  for (const text of ["{", "[1, {}]"]) expect(await warnings(inputs, [declaring(text)])).toEqual([""]);
});

test("two default templates are reported, but not a default that moves", async () => {
  const marked = (name: string) =>
    ours("ClusterRunnerTemplate", name, POD, { annotations: { "actions-gateway.com/is-default-template": "true" } });
  expect(await warnings([marked("new")], [marked("old")])).toEqual([containing('"old" is also marked as the default')]);
  expect(await warnings([marked("new"), ours("ClusterRunnerTemplate", "old", POD)], [marked("old")])).toEqual(["", ""]);
});

test("a proxy in another namespace must grant the referrer's", async () => {
  const ref = { name: "shared", namespace: "egress" };
  const state = [ours("EgressProxy", "egress/shared", { sharing: { allowedNamespaces: ["a"] } })];
  const inputs = [
    gateway("a/main", undefined, { defaultProxyRef: ref }),
    gateway("b/main", undefined, { defaultProxyRef: ref }),
    runnerSet("b/s", { proxyRef: ref }),
  ];
  expect(await warnings(inputs, state)).toEqual([
    "",
    containing('is not shared with namespace "b"'),
    containing("spec.proxyRef"),
  ]);
});

test("scale-set labels collide at one GitHub URL, across namespaces and letter case", async () => {
  const state = [
    gateway("a/main"),
    gateway("b/main", "https://github.com/ACME/"),
    gateway("c/main", "https://github.com/other"),
  ];
  const classic = { annotations: { "conversion.actions-gateway.com/acquisition-protocol": "Classic" } };
  const labelled = (id: string, label = "linux", metadata = {}) => runnerSet(id, { runnerLabels: [label] }, metadata);
  const inputs = [labelled("a/s"), labelled("b/s", "Linux"), labelled("c/s"), labelled("c/old", "linux", classic)];
  expect(await warnings(inputs, state)).toEqual([containing('RunnerSet "b/s"'), containing('RunnerSet "a/s"'), "", ""]);
});

test("a noProxyCIDRs entry may not cover the GitHub host of a gateway that uses the proxy", async () => {
  const proxy = (name: string) => ours("EgressProxy", `a/${name}`, { noProxyCIDRs: ["10.0.0.0/8", ".corp.example"] });
  const inputs = [
    gateway("a/main", "https://git.corp.example/acme"),
    runnerSet("a/s", { proxyRef: { name: "used" } }),
    proxy("used"),
    proxy("unused"),
  ];
  expect(await warnings(inputs)).toEqual([
    "",
    containing("covers the gateway's GitHub host git.corp.example"),
    containing('spec.noProxyCIDRs[1]: ".corp.example" covers git.corp.example'),
    "",
  ]);
});
