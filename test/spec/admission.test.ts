import { describeWith, useControlPlane } from "../testbed/suite.ts";
import { admissionSuite } from "./admission-suite.ts";

// The oldest version has the fewest CEL functions and ratchets the least. test/e2e runs the same suite on the newest.
describeWith(["etcd", "kube-apiserver-1.31"], "the rules and policies on Kubernetes 1.31", () => {
  admissionSuite(useControlPlane({ version: "1.31" }));
});
