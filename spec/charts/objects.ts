import type { ChartMap, ChartObject, Late } from "actions-gateway/spec";
import manifest from "../../package.json" with { type: "json" };
import { Labels } from "../constants.ts";
import { release } from "./values.ts";

export const VERSION = manifest.version;

/** A Deployment's selector cannot change, so neither can these. */
export const gmcSelector = { "control-plane": "controller-manager", [Labels.appName]: "gmc" };

export const partOf = { [Labels.appPartOf]: "actions-gateway" };

const labels = { ...gmcSelector, ...partOf, [Labels.appVersion]: VERSION };

export function clusterObject(apiVersion: string, kind: string, name: Late<string>, body: ChartMap = {}): ChartObject {
  return { apiVersion, kind, metadata: { name, labels }, ...body };
}

/** In the release's namespace. */
export function localObject(apiVersion: string, kind: string, name: Late<string>, body: ChartMap = {}): ChartObject {
  return { apiVersion, kind, metadata: { name, namespace: release.namespace, labels }, ...body };
}
