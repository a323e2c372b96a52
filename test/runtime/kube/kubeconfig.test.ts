import { once } from "node:events";
import { createServer, get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { fromKubeconfig } from "../../../runtime/kube/kubeconfig.ts";
import { selfSigned } from "../../support/certificates.ts";
import { scratch } from "../../support/cli.ts";
import { writeFiles } from "../../support/files.ts";

test("a client certificate that is renewed on disk is used from then on", async () => {
  const own = await selfSigned("127.0.0.1");
  const server = createServer({ ...own, requestCert: true, rejectUnauthorized: false }, (request, response) =>
    response.end(request.socket.getPeerX509Certificate().subjectAltName),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const dir = scratch();
  const cluster = { server: `https://127.0.0.1:${server.address().port}`, "certificate-authority": "ca" };
  const config = {
    "current-context": "a",
    contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    clusters: [{ name: "a", cluster }],
    users: [{ name: "a", user: { "client-certificate": "cert", "client-key": "key" } }],
  };
  writeFiles(dir, { ca: own.cert, config: JSON.stringify(config) });
  const connection = fromKubeconfig({ kubeconfig: join(dir, "config") });
  for (const name of ["one.test", "two.test"]) {
    const { cert, key } = await selfSigned(name);
    writeFiles(dir, { cert, key });
    const { agent } = await connection.credentials();
    const [response] = await once(get(connection.server, { agent }), "response");
    expect(await text(response)).toBe(`DNS:${name}`);
    expect((await connection.credentials()).agent).toBe(agent);
  }
});
