import type { Refusal } from "../../generated/api/shapes.ts";
import type { ActionsGatewaySpec, EgressProxyDefaults, EgressProxySpec } from "../../generated/api/v2beta1.ts";

export type { Referrer, Refusal, Route, Scheduling, SetVerdict, Verdict } from "../../generated/api/shapes.ts";
export { ActionsGateway as V1Gateway, RunnerGroup } from "../../generated/api/v1alpha1.ts";
export {
  ActionsGateway as Gateway,
  ClusterRunnerTemplate,
  EgressProxy,
  RunnerSet,
  RunnerTemplate,
} from "../../generated/api/v2beta1.ts";

/** A refusal that can stop a whole gateway as well as one set. */
export type Obstacle = Refusal & { reason: Exclude<Refusal["reason"], "RunnerLabelConflict"> };

export type GatewaySpec = ActionsGatewaySpec;

/** An EgressProxy's spec with its defaults filled in. */
export type PoolSpec = EgressProxySpec & Required<Pick<EgressProxySpec, keyof typeof EgressProxyDefaults.spec>>;
