import { findTool, type Tool } from "./tools.ts";

const NEEDED: Tool[] = [
  "etcd",
  "kube-apiserver",
  "kube-apiserver-1.31",
  "helm",
  "kustomize",
  "cosign",
  "vault",
  "prometheus",
  "actions-runner",
];

/** Installs the programs once, before parallel test files could race to do it. */
export default function setup() {
  for (const name of NEEDED) findTool(name);
}
