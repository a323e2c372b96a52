import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export type Relay = Awaited<ReturnType<typeof startRelay>>;

/** A TCP relay in front of a local server, which can break the connections that pass through it. */
export async function startRelay(target: string) {
  const { hostname, port, protocol } = new URL(target);
  const open = new Set<{ near: Socket; far: Socket }>();
  let refusing = false;
  let accepted = 0;
  const server = createServer({ noDelay: true }, (near) => {
    if (refusing) return void near.resetAndDestroy();
    accepted++;
    const pair = { near, far: connect({ port: Number(port), host: hostname, noDelay: true }) };
    open.add(pair);
    near.pipe(pair.far).pipe(near);
    for (const socket of [near, pair.far]) socket.on("error", () => {});
    near.on("close", () => {
      open.delete(pair);
      pair.far.destroy();
    });
    pair.far.on("error", () => near.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  function reset() {
    for (const { near } of open) near.resetAndDestroy();
  }
  return {
    url: `${protocol}//127.0.0.1:${(server.address() as AddressInfo).port}`,
    accepted: () => accepted,
    reset,
    /** The open connections stay open and carry nothing more, as behind a NAT that forgot them. */
    silence() {
      for (const { near, far } of open) {
        near.unpipe(far).resume();
        far.unpipe(near).resume();
      }
    },
    /** Resets every connection, now and until `restore`. */
    cut() {
      refusing = true;
      reset();
    },
    restore() {
      refusing = false;
    },
    close() {
      reset();
      server.close();
    },
  };
}
