import type { ResourceQuota } from "./builtin.ts";

type Quantities = Record<string, string | number | undefined>;

interface Sized {
  resources?: { requests?: Quantities; limits?: Quantities };
  restartPolicy?: string;
}

/** What a pod counts against a quota, under the names that a quota's `hard` uses. */
export type Footprint = Map<string, number>;

const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/** A Kubernetes quantity, such as `500m` or `2Gi`, as a number. NaN when it is not one. */
export function parseQuantity(quantity: string | number): number {
  const [, digits, suffix = ""] = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([a-zA-Z]*)$/.exec(String(quantity)) ?? [];
  if (BINARY.includes(suffix)) return Number(digits) * 1024 ** BINARY.indexOf(suffix);
  const power = DECIMAL.indexOf(suffix) - 3;
  if (!DECIMAL.includes(suffix)) return Number.NaN;
  return power < 0 ? Number(digits) / 1000 ** -power : Number(digits) * 1000 ** power;
}

/** Counts as the scheduler does: containers and sidecars together, or the largest init step, plus the overhead. */
export function footprintOf(pod: { containers: Sized[]; initContainers?: Sized[]; overhead?: Quantities }): Footprint {
  const footprint: Footprint = new Map([
    ["pods", 1],
    ["count/pods", 1],
  ]);
  const { containers, initContainers = [], overhead } = pod;
  for (const side of ["requests", "limits"] as const) {
    // A limit without a request is also the request.
    const given = ({ resources }: Sized): Quantities => ({ ...resources?.limits, ...resources?.[side] });
    for (const name of new Set([...containers, ...initContainers].flatMap((each) => Object.keys(given(each))))) {
      const amount = (container: Sized) => parseQuantity(given(container)[name] ?? 0);
      let sidecars = 0;
      let initPeak = 0;
      for (const container of initContainers) {
        initPeak = Math.max(initPeak, sidecars + amount(container));
        if (container.restartPolicy === "Always") sidecars += amount(container);
      }
      const running = containers.reduce((sum, container) => sum + amount(container), sidecars);
      const total = Math.max(running, initPeak) + parseQuantity(overhead?.[name] ?? 0);
      footprint.set(`${side}.${name}`, total);
      if (side === "requests") footprint.set(name, total);
    }
  }
  return footprint;
}

interface Scoped {
  containers: Sized[];
  priorityClassName?: string;
  activeDeadlineSeconds?: number;
}

/** The quotas whose scopes take in this pod. One with a scope that is not about such pods does not. */
export function quotasFor(quotas: ResourceQuota[], pod: Scoped): ResourceQuota[] {
  const sized = pod.containers.some(({ resources }) =>
    ["cpu", "memory"].some((name) => resources?.requests?.[name] ?? resources?.limits?.[name]),
  );
  const facts = new Map([
    ["Terminating", pod.activeDeadlineSeconds !== undefined],
    ["NotTerminating", pod.activeDeadlineSeconds === undefined],
    ["BestEffort", !sized],
    ["NotBestEffort", sized],
    ["PriorityClass", !!pod.priorityClassName],
  ]);
  return quotas.filter(({ spec }) => {
    const plain = (spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists", values: undefined }));
    return [...plain, ...(spec?.scopeSelector?.matchExpressions ?? [])].every(({ scopeName, operator, values }) => {
      const matches = values ? values.includes(pod.priorityClassName ?? "") : facts.get(scopeName);
      return operator === "In" || operator === "Exists" ? matches : matches === false;
    });
  });
}

export interface Headroom {
  /** How many more such pods fit. */
  pods: number;
  quota: string;
  resource: string;
}

/** The tightest limit on pods of this footprint, or `undefined` when no quota limits them. */
export function headroom(quotas: ResourceQuota[], footprint: Footprint): Headroom | undefined {
  let tightest: Headroom | undefined;
  for (const { metadata, spec, status } of quotas) {
    for (const [resource, hard] of Object.entries(spec?.hard ?? {})) {
      const each = footprint.get(resource);
      if (!each) continue;
      const free = parseQuantity(hard) - parseQuantity(status?.used?.[resource] ?? 0);
      // The small addition undoes rounding, as in 0.3 / 0.1.
      const pods = Math.max(0, Math.floor(free / each + 1e-9));
      if (!tightest || pods < tightest.pods) tightest = { pods, quota: metadata.name, resource };
    }
  }
  return tightest;
}
