import type { Container, EnvVar, WorkerPodSpec } from "../../generated/api/shapes.ts";
import { Containers, Reserved } from "../../generated/constants.ts";
import type { Remarks } from "./remarks.ts";
import { below, type Origin } from "./types.ts";

const CONTAINER_LISTS = ["initContainers", "containers", "ephemeralContainers"] as const;
const FORCED_FIELDS = [
  "serviceAccountName",
  "automountServiceAccountToken",
  "hostPID",
  "hostNetwork",
  "hostIPC",
] as const;
const RESERVED_ENV: readonly string[] = Reserved.env;

type Place = [list: string, index: number, "env", position: number];

/** A copy of the pod in which each variable is replaced, or removed by `undefined`. */
function mapEnv(
  pod: WorkerPodSpec,
  replace: (variable: EnvVar, container: Container, place: Place) => EnvVar | undefined,
): WorkerPodSpec {
  const copy = { ...pod };
  for (const list of CONTAINER_LISTS) {
    if (!pod[list]?.some(({ env }) => env)) continue;
    copy[list] = pod[list].map((container, i) => {
      const env = container.env?.flatMap((each, j) => replace(each, container, [list, i, "env", j]) ?? []);
      return env ? { ...container, env: env.length > 0 ? env : undefined } : container;
    });
  }
  return copy;
}

const isReserved = ({ name }: EnvVar): boolean => RESERVED_ENV.includes(name.toUpperCase());

export const isPrivileged = ({ containers, initContainers = [] }: WorkerPodSpec): boolean =>
  [...containers, ...initContainers].some(({ securityContext }) => securityContext?.privileged);

/** The pod without what v1 overwrote and v2 refuses. `origin` is the place of the pod's spec. */
export function withoutReserved(pod: WorkerPodSpec, origin: Origin, remarks: Remarks): WorkerPodSpec {
  const kept = mapEnv(pod, (variable, { name }, place) => {
    if (!isReserved(variable)) return variable;
    const why =
      name === Containers.runner && RESERVED_ENV.includes(variable.name)
        ? "v1 overwrote it, and v2 refuses it"
        : `v2 refuses the proxy variables in every container, so check that ${name} works without it`;
    remarks.warn(below(origin, ...place), `${variable.name} is not carried: ${why}`);
    return undefined;
  });
  for (const field of FORCED_FIELDS) {
    if (!kept[field]) continue;
    remarks.warn(below(origin, field), "not carried: v1 overwrote it, and v2 refuses it");
    delete kept[field];
  }
  return kept;
}

/** Text that says more than which other variables it is made of. */
const isLiteral = (value: string | undefined): value is string => !!value && !/^(?:\$\([\w.-]+\))+$/.test(value);

/** The variables that have a literal value, with their places in the pod. */
export function literalsOf(pod: WorkerPodSpec): (EnvVar & { value: string; place: Place })[] {
  const literals: ReturnType<typeof literalsOf> = [];
  mapEnv(pod, (variable, _, place) => {
    const { value } = variable;
    if (isLiteral(value) && !isReserved(variable)) literals.push({ ...variable, value, place });
    return variable;
  });
  return literals;
}

/** The kubelet expands `$(NAME)` and `$$` in a literal value, and not in one that it reads from a Secret. */
export const isExpanded = (value: string): boolean => /\$\$|\$\([^)]*\)/.test(value);

/** The pod with its literal values read from the named Secret, and that Secret's data. */
export function withSecretEnv(
  pod: WorkerPodSpec,
  secret: string,
): { pod: WorkerPodSpec; data: Record<string, string> } {
  const data = new Map<string, string>();
  const moved = mapEnv(pod, (variable, container) => {
    const { name, value } = variable;
    if (!isLiteral(value)) return variable;
    const stem = `${container.name}.${name}`.replace(/[^\w.-]|^\./g, "_").slice(0, 240);
    let key = stem;
    for (let n = 2; data.has(key); n++) key = `${stem}.${n}`;
    data.set(key, Buffer.from(value).toString("base64"));
    return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
  });
  return { pod: moved, data: Object.fromEntries(data) };
}
