import type { UserInfo } from "../../codegen/admission/types.ts";
import { mergePatch } from "../../codegen/json/merge-patch.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import { Groups, Labels } from "../../generated/constants.ts";
import { Catalog } from "../admission/catalog.ts";
import { describeError, describeObject } from "../admission/describe.ts";
import { identityOf } from "../admission/identity.ts";
import { installedApi } from "../admission/installed.ts";
import { ENFORCE } from "./namespace.ts";
import type { Remarks } from "./remarks.ts";
import { asJson, type KubeObject, type Step } from "./types.ts";

export interface Rules {
  /** The chart's policies apply, with these values, unless `policies` is given. */
  values?: object;
  releaseNamespace?: string;
  /** A cluster's own policies and bindings. */
  policies?: JsonObject[];
  /** CRDs, params and whatever else the verdicts depend on. */
  state: JsonObject[];
  user?: UserInfo;
}

/** A manifest lacks the Pod Security labels that the GMC has put on the live namespace of a v1 tenant. */
function asStamped(namespace: KubeObject, { metadata }: KubeObject): KubeObject {
  if (namespace.metadata.uid || namespace.metadata.labels?.[ENFORCE]) return namespace;
  return mergePatch(namespace, { metadata: { labels: { [ENFORCE]: metadata.labels?.[Labels.securityProfile] } } });
}

/** Gives every write the API server's verdict, and turns refusals into errors. */
export async function admitSteps(steps: readonly Step[], rules: Rules, remarks: Remarks): Promise<void> {
  const chart = installedApi({ values: rules.values, releaseNamespace: rules.releaseNamespace });
  const catalog = new Catalog({ ...chart, policies: rules.policies ?? chart.policies });
  for (const object of rules.state) catalog.add(object);
  for (const kind of new Set(steps.map(({ object }) => object.kind))) await catalog.load(Groups.v2, kind);

  async function admit({ object: wanted, existing, patch, origin }: Step): Promise<JsonObject> {
    const old = existing && wanted.kind === "Namespace" ? asStamped(existing, wanted) : existing;
    const object = asJson(old ? mergePatch(old, patch) : wanted);
    if (old && !patch) return object;
    const { errors, warnings } = await catalog.cluster.admit({
      operation: old ? "UPDATE" : "CREATE",
      object,
      oldObject: old && asJson(old),
      userInfo: rules.user,
      verdictOnly: true,
    });
    const name = () => describeObject(identityOf(object));
    for (const error of errors) remarks.refuse(origin, `${name()} would be refused: ${describeError(error)}`);
    for (const warning of warnings) remarks.warn(origin, `${name()}: ${warning}`);
    return object;
  }

  const writes = steps.filter(({ result }) => result !== "differs");
  for (const step of writes) if (step.object.kind === "Namespace") catalog.add(await admit(step));
  for (const step of writes) if (step.object.kind !== "Namespace") await admit(step);
}
