import { type Kind, type KindOptions, kind, type Version } from "actions-gateway/spec";
import { Groups } from "../constants.ts";
import { categories } from "../shapes/common.ts";

type V2Options = Omit<KindOptions, "group" | "categories" | "versions" | "storage">;

/** A kind that is served as v2alpha1 and stored as v2beta1. The two are the same unless `beta` says otherwise. */
export function v2Kind(options: V2Options, alpha: Version, beta: Version = alpha.derive("v2beta1")): Kind {
  return kind({ group: Groups.v2, categories, ...options, versions: [alpha, beta], storage: "v2beta1" });
}
