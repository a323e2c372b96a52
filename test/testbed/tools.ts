import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const TOOLS_DIR = resolve(process.env.AG_TOOLS_DIR ?? join(import.meta.dirname, "../../.tools"));

const KUBERNETES = { folder: "kubernetes-1.34.3", packages: ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3"] };

/** Pinned conda-forge builds. `bin` is the program's name when it differs from the key. */
const TOOLS = {
  etcd: { folder: "etcd-3.4.16", packages: ["etcd=3.4.16"] },
  "kube-apiserver": KUBERNETES,
  "kube-controller-manager": KUBERNETES,
  "kube-scheduler": KUBERNETES,
  "kube-proxy": KUBERNETES,
  kubelet: KUBERNETES,
  kubectl: KUBERNETES,
  "kube-apiserver-1.31": { folder: "kubernetes-1.31.4", packages: ["kubernetes-server=1.31.4"], bin: "kube-apiserver" },
  "kube-controller-manager-1.31": {
    folder: "kubernetes-1.31.4",
    packages: ["kubernetes-server=1.31.4"],
    bin: "kube-controller-manager",
  },
  helm: { folder: "helm-3.19.0", packages: ["kubernetes-helm=3.19.0"] },
  kustomize: { folder: "kustomize-5.8.1", packages: ["kustomize=5.8.1"] },
  cosign: { folder: "cosign-3.0.4", packages: ["cosign=3.0.4"] },
  vault: { folder: "vault-1.21.4", packages: ["vault=1.21.4"] },
  prometheus: { folder: "prometheus-2.34.0", packages: ["prometheus=2.34.0"] },
  coredns: { folder: "coredns-1.8.4", packages: ["coredns=1.8.4"] },
  "actions-runner": { folder: "actions-runner-2.324.0", packages: ["actions-runner=2.324.0"] },
} satisfies Record<string, { folder: string; packages: string[]; bin?: string }>;

export type Tool = keyof typeof TOOLS;

export const TOOL_NAMES = Object.keys(TOOLS) as Tool[];

export const REMEDY =
  "put micromamba, mamba or conda on PATH, or set KUBEBUILDER_ASSETS to a folder with etcd, kube-apiserver and kubectl";

function installer() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return ["micromamba", "mamba", "conda"].flatMap((name) => folders.map((f) => join(f, name))).find(existsSync);
}

/** The program's path, installed first if need be; undefined when it is absent and nothing can install it. */
export function findTool(name: Tool): string | undefined {
  const asset = process.env.KUBEBUILDER_ASSETS && join(process.env.KUBEBUILDER_ASSETS, name);
  if (asset && existsSync(asset)) return asset;
  const entry = TOOLS[name];
  const prefix = join(TOOLS_DIR, entry.folder);
  const path = join(prefix, "bin", "bin" in entry ? entry.bin : name);
  if (existsSync(path)) return path;
  const conda = installer();
  if (!conda) return undefined;
  console.error(`Installing ${entry.packages.join(" and ")} from conda-forge`);
  const args = ["create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...entry.packages];
  execFileSync(conda, args, { stdio: ["ignore", "ignore", "inherit"] });
  return path;
}

export function tool(name: Tool): string {
  const path = findTool(name);
  if (!path) throw new Error(`${name} is not installed: ${REMEDY}`);
  return path;
}
