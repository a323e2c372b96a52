import { and, choose, first, not, or, text } from "actions-gateway/spec";
import { VERSION } from "./objects.ts";
import { values } from "./values.ts";

function imageOf(program: "gmc" | "agc" | "proxy") {
  const { image } = values[program];
  const repository = first(image.repository, values.image.repository);
  const tag = first(image.tag, values.image.tag);
  // A program's own tag must not lose to the shared digest.
  const digest = choose(or(image.tag, image.digest), image.digest, values.image.digest);
  return {
    reference: choose(digest, text`${repository}@${digest}`, text`${repository}:${first(tag, VERSION)}`),
    isUnpinned: not(digest),
    refusal: {
      when: and(tag, not(digest), not(values.allowFloatingImageTags)),
      message: `the image of ${program} has a tag but no digest: set image.digest or ${program}.image.digest, or for development allowFloatingImageTags`,
    },
  };
}

export const images = { gmc: imageOf("gmc"), agc: imageOf("agc"), proxy: imageOf("proxy") };
