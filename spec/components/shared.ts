import { env, metricsNamed } from "actions-gateway/spec";

export const { counter, gauge, histogram } = metricsNamed("actions_gateway_");

export const buildInfo = gauge("build_info", "Always 1; the labels say what is running.", ["component", "version"]);

export const LOG_LEVELS = ["info", "debug"] as const;

export const logLevel = env("LOG_LEVEL", "How much is logged.", {
  type: "string",
  values: LOG_LEVELS,
  default: "info",
});

export interface RbacRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export const READ = ["get", "list", "watch"];
export const EDIT = ["update", "patch"];
export const MANAGE = [...READ, ...EDIT, "create", "delete"];

export function allow(verbs: string[], group: string, ...resources: string[]): RbacRule {
  return { apiGroups: [group], resources, verbs };
}

export const recordEvents: RbacRule = {
  apiGroups: ["", "events.k8s.io"],
  resources: ["events"],
  verbs: ["create", "patch"],
};
