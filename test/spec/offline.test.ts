import { expect, test } from "vitest";
import { createCluster } from "../../codegen/admission/index.ts";
import { policies } from "../../generated/charts/actions-gateway/policies.ts";
import { convert } from "../../generated/conversions.ts";
import { crds } from "../../generated/definitions/index.ts";
import { namespaceNamed } from "../testbed/install.ts";
import { DELETE } from "./cases/case.ts";
import { FOREIGN_KINDS } from "./cases/gmc.ts";
import { cases } from "./cases/index.ts";
import { NAMESPACES } from "./cases/namespaces.ts";
import { openCrd, patched } from "./cases/objects.ts";
import { values } from "./cases/tenant-parts.ts";

const cluster = createCluster({ conversions: { "runnersets.actions-gateway.com": convert } });
const definitions = await Promise.all(crds.map((crd) => crd.load()));
const namespaces = Object.entries(NAMESPACES).map(([name, labels]) => namespaceNamed(name, labels));
for (const object of [
  ...definitions,
  ...FOREIGN_KINDS.map((names) => openCrd(...names)),
  ...namespaces,
  ...policies(values),
]) {
  cluster.add(object);
}

test("the offline engine gives the real server's verdict on every case", async () => {
  for (const { promise, stored, as, subresource, by, says, admitted, refused, ...each } of cases) {
    const object = definitions.find(({ metadata }) => metadata.name === each.object.metadata.name) ?? each.object;
    if (stored) cluster.add(object);
    for (const patch of [...admitted, ...refused]) {
      const { allowed, errors, warnings } = await cluster.admit({
        operation: patch === DELETE ? "DELETE" : stored ? "UPDATE" : "CREATE",
        ...(patch === DELETE ? { oldObject: object } : { object: patched(object, patch) }),
        subResource: subresource,
        userInfo: as ? { username: as } : undefined,
      });
      const said = [...errors.map(({ message }) => message), ...warnings].join();
      const isRefused = refused.includes(patch);
      expect
        .soft({ allowed, says: said.includes(says) }, `${object.kind}: ${promise}: ${said}`)
        .toEqual({ allowed: !isRefused || by.warns === true, says: isRefused });
    }
  }
});
