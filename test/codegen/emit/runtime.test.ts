import { transform } from "esbuild";
import { expect, test } from "vitest";
import { buildModel } from "../../../codegen/compile/model.ts";
import emitRuntime from "../../../codegen/emit/runtime/index.ts";
import {
  component,
  constants,
  defineProject,
  derivedName,
  env,
  flag,
  metricsNamed,
  statusVocabulary,
} from "../../../codegen/spec/index.ts";

function emitted(runtime, path: string) {
  const { files } = emitRuntime(buildModel(defineProject({ runtime })));
  return files.find((file) => file.path === `generated/${path}`).content;
}

async function imported(runtime, path: string) {
  const { code } = await transform(emitted(runtime, path), { loader: "ts" });
  return import(`data:text/javascript;base64,${Buffer.from(code).toString("base64")}`);
}

const { counter, histogram } = metricsNamed("shop_");
const AWKWARD = '*/ `${x}` "a" | b\n\\';

test("constants read the same in the spec and in the generated module, whatever their text", async () => {
  const Keys = constants(AWKWARD, { "a-b": [AWKWARD, AWKWARD], ["__proto__"]: [{ ["__proto__"]: [1] }, "Odd."] });
  const module = await imported({ constants: { Keys } }, "constants.ts");
  expect(Keys["a-b"]).toBe(AWKWARD);
  expect(JSON.stringify(module.Keys)).toBe(JSON.stringify(Keys));
  expect(JSON.stringify(Keys)).toContain('"__proto__":{"__proto__":[1]}');
});

test("a derived name takes each parameter once, in order, even a reserved word", async () => {
  const names = {
    plain: derivedName('{class}."{name}"-{class}', "Plain."),
    short: derivedName("x-{hash}", "Short.", {
      slugs: { hash: { keep: 3, digits: 2, fallback: "none" } },
      limit: { length: 8, digits: 3 },
    }),
  };
  const { Names } = await imported({ names }, "names.ts");
  expect(Names.plain("a", "b")).toBe('a."b"-a');
  expect(Names.short("A B C")).toMatch(/^x-a-b-[0-9a-f]{2}$/);
  expect(Names.short("")).toMatch(/^x-no-[0-9a-f]{3}$/);
});

const vocabulary = {
  conditions: { Ready: { meaning: "It works.", healthy: "True" } },
  reasons: { Open: { meaning: "It is open." }, Closed: { meaning: "It is closed.", remedy: "Open it." } },
  objects: { Shop: { conditions: { Ready: { True: ["Open"], False: ["Closed"] } }, events: { Warning: ["Closed"] } } },
};

test("conditions come with their reasons and remedies", async () => {
  expect({ ...(await imported({ status: statusVocabulary(vocabulary) }, "conditions.ts")) }).toMatchObject({
    ConditionType: { Ready: "Ready" },
    Reason: { Open: "Open", Closed: "Closed" },
    HealthyStatus: { Ready: "True" },
    Remedies: { Closed: "Open it." },
    ShopConditions: vocabulary.objects.Shop.conditions,
    ShopEvents: { Normal: [], Warning: ["Closed"] },
  });
});

const till = component({
  name: "till",
  description: "Takes money.",
  settings: {
    wait: flag("wait", "How long | to wait.", { type: "duration", default: "5s" }),
    home: env("TILL_HOME", "Where."),
  },
  metrics: {
    sales: counter("sales_total", "Sales.", ["item"]),
    queue: histogram("queue_seconds", "Waits.", [], [1, 2]),
  },
});

test("a component's settings and metrics reach its module and the reference page", async () => {
  const { settings, metrics } = await imported({ components: [till] }, "components/till.ts");
  expect(settings.wait).toEqual({ flag: "wait", type: "duration", default: "5s", description: "How long | to wait." });
  expect(metrics.queue).toEqual({
    name: "shop_queue_seconds",
    type: "histogram",
    help: "Waits.",
    labels: [],
    buckets: [1, 2],
  });
  const page = emitted({ components: [till] }, "runtime.md");
  expect(page).toContain("| `--wait` | duration | `5s` | How long \\| to wait. |");
  expect(page).toContain("| `shop_sales_total` | counter | `item` | Sales. |");
});

test.each([
  ["stray brace", () => derivedName("{a-b}", "")],
  ["no parameter {b}", () => derivedName("{a}", "", { slugs: { b: { keep: 1, digits: 1, fallback: "x" } } })],
  ["cannot name a flag", () => flag("--wait", "")],
  ["is a counter", () => counter("sales", "")],
  ["cannot name a metric or a label", () => counter("sales_total", "", ["a-b"])],
  ["declares --wait twice", () => component({ ...till, settings: { a: till.settings.wait, b: till.settings.wait } })],
  ["gives Shut", () => statusVocabulary({ ...vocabulary, objects: { Shop: { events: { Normal: ["Shut"] } } } })],
  [
    "reports Redy",
    () => statusVocabulary({ ...vocabulary, objects: { Shop: { conditions: { Redy: { True: [], False: [] } } } } }),
  ],
])("a mistake is refused where it is written: %s", (message, build) => {
  expect(build).toThrow(message);
});
