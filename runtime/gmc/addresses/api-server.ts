import { isIP } from "node:net";
import { type EgressRule, type EndpointSlice, endpointSlices } from "../../kube/builtin.ts";
import { Cache } from "../../kube/cache.ts";
import type { Client } from "../../kube/client.ts";
import type { Log } from "../../kube/objects.ts";
import { hostCidr, mergeCidrs } from "../../process/ip.ts";
import type { Config } from "../config.ts";
import { blocksOf, egressTo } from "../desired/network.ts";
import { Recent } from "./recent.ts";

const KEEP_MS = 10 * 60_000;

/** Where AGCs reach the API server. Most CNIs judge a packet by the endpoint behind the Service, some by its address. */
export class ApiServerAddresses {
  rules: EgressRule[] = [];
  readonly #slices: Cache<EndpointSlice>;
  readonly #config: Config;
  readonly #recent = new Recent(KEEP_MS);
  readonly #onChange: () => void;

  constructor(client: Client, config: Config, log: Log, onChange: () => void) {
    this.#config = config;
    this.#onChange = onChange;
    const labelSelector = "kubernetes.io/service-name=kubernetes";
    this.#slices = new Cache(client, endpointSlices, { log, namespace: "default", labelSelector });
    this.#slices.onChange(() => this.#update());
  }

  async start(signal: AbortSignal): Promise<void> {
    const timer = setInterval(() => this.#update(), 60_000);
    signal.addEventListener("abort", () => clearInterval(timer));
    await this.#slices.start(signal);
    this.#update();
  }

  #update(): void {
    const { apiServerCidrs, apiService } = this.#config;
    const present = this.#slices
      .list()
      .flatMap(({ endpoints, ports }) =>
        (endpoints ?? []).flatMap(({ addresses }) =>
          addresses.flatMap((host) => (ports ?? []).map(({ port }) => `${port} ${host}`)),
        ),
      );
    const endpoints = this.#recent.update(present, Date.now()).map((entry) => {
      const [port, host = ""] = entry.split(" ");
      return { host, port: Number(port) };
    });
    const targets = [...endpoints, ...(apiService ? [apiService] : [])].filter(({ host, port }) => isIP(host) && port);
    const ports = [...new Set(targets.map(({ port }) => port))];
    const hostsOn = (port: number) => targets.filter((each) => each.port === port).map(({ host }) => hostCidr(host));
    const rules =
      apiServerCidrs.length > 0
        ? egressTo(blocksOf(mergeCidrs(apiServerCidrs)), ...new Set([443, 6443, ...ports]))
        : ports.flatMap((port) => egressTo(blocksOf(mergeCidrs(hostsOn(port))), port));
    if (JSON.stringify(rules) === JSON.stringify(this.rules)) return;
    this.rules = rules;
    this.#onChange();
  }
}
