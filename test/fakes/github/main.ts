// The child process of spawnFakeGitHub. Its first message holds the options, and each later one a call.
import { once } from "node:events";
import { startFakeGitHub } from "./server.ts";

const [options] = await once(process, "message");
const fake = await startFakeGitHub(options);
process.on("disconnect", () => process.exit(0));
process.on("message", async ({ id, method, args }) => {
  try {
    process.send?.({ id, result: await fake[method](...args) });
  } catch (error) {
    process.send?.({ id, error });
  }
});
process.send?.({ ...fake.addresses, port: fake.port });
