import { s } from "actions-gateway/spec";
import { DataKeys, Labels } from "./constants.ts";
import { verdictRefusals } from "./status.ts";

const text = (...doc: string[]) =>
  s
    .string()
    .required()
    .doc(...doc);

const route = s
  .object({
    id: text(`A v2 worker on this route carries it as the label ${Labels.route}.`),
    sets: s
      .list(s.string())
      .required()
      .doc("The sets whose workers the network admits to it. One that has left stays until its last such worker ends."),
    proxy: s
      .object({
        name: text("The EgressProxy, or the v1 gateway that has the pool."),
        namespace: text("Its namespace."),
        url: text("The value for HTTP_PROXY and HTTPS_PROXY."),
        noProxy: text("The value for NO_PROXY."),
        caConfigMap: text(
          `A ConfigMap in the gateway's namespace. Its ${DataKeys.certificate} holds what clients must trust,`,
          "which is two certificates during a renewal.",
        ),
      })
      .doc("Absent for direct egress."),
  })
  .named("Route")
  .doc("A way to GitHub, with its NetworkPolicy and certificate in place.");

const setVerdict = s
  .object({
    name: text("The RunnerSet."),
    uid: text("Its uid."),
    generation: s.int64().required().doc("The generation that was judged."),
    route: s.string().doc("The id of the route for its new workers. It is absent when the set is refused."),
    claim: s.string().doc("The scale-set label that it owns, with its GitHub scope. Classic sets own none."),
    refusal: s
      .object({ reason: s.enum(...verdictRefusals).required(), message: s.string().required() })
      .named("Refusal")
      .doc("Why it may take no jobs, for its Ready condition."),
  })
  .named("SetVerdict")
  .doc(
    "What the GMC decided about one set. It is current only while the set has this uid and generation.",
    "A set with no current entry takes no new jobs, and neither does a ScaleSet set without a claim.",
  );

export const verdict = s
  .object({
    draining: s
      .boolean()
      .required()
      .doc(
        "The gateway is being deleted. The AGC takes no more jobs, lets busy workers finish, removes its runners from",
        "GitHub, and then takes its finalizer off every set or group. The GMC removes the AGC after that.",
      ),
    route: s.string().doc("The id of the AGC's own route, which a v1 gateway's workers take too."),
    routes: s.list(route).required(),
    sets: s.list(setVerdict).required().doc("Empty for a v1 gateway."),
  })
  .named("Verdict")
  .doc("What the GMC tells one AGC, which reads no other namespace.");
