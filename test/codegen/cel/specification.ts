import { tests as conformance } from "@bufbuild/cel-spec/testdata/conformance.js";

/** Kubernetes has no protobuf messages but the well-known ones, no containers or custom functions, and never skips the type check. */
const NOT_KUBERNETES =
  /google\.|TestAllTypes|NestedTestAllTypes|objectValue|messageType|"wrapper"|"container"|"function"|disableCheck|enumValue/;
export const applies = ({ original }) =>
  !NOT_KUBERNETES.test(
    JSON.stringify(original).replace(/(?<!\/)google\.protobuf\.(Duration|Timestamp|Struct|Empty|\w*Value)/g, ""),
  );

/** Libraries that Kubernetes does not load, or that need protobuf. */
const ABSENT_SUITES = /^(bindings_ext|block_ext|encoders_ext|math_ext|enums|proto[23].*|unknowns)$/;

export const cases = conformance.suites
  .filter((suite) => !ABSENT_SUITES.test(suite.name))
  .flatMap((suite) =>
    suite.suites.flatMap((section) =>
      (section.tests ?? [])
        .filter(applies)
        .map(({ original }) => ({ name: `${suite.name}/${section.name}/${original.name}`, original })),
    ),
  );
