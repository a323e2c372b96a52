import { ActionsGateway, RunnerSet } from "../../generated/api/v2beta1.ts";
import { parseGitHubUrl } from "../github/address.ts";
import type { Agc, Fleet } from "./types.ts";

/** Whether a set that has left now has a gateway for another URL, which cannot adopt its scale set. Doubt means no. */
export async function movedToAnotherGitHub({ client, config }: Agc, { object }: Fleet): Promise<boolean> {
  async function scopeOf(name: string | undefined): Promise<string | undefined> {
    const gateway = name ? await client.get(ActionsGateway, { namespace: config.namespace, name }) : undefined;
    const address = gateway?.spec && parseGitHubUrl(gateway.spec.githubURL);
    return address && (address.api + address.scope).toLowerCase();
  }
  const set = await client.get(RunnerSet, object.metadata);
  const [own, next] = await Promise.all([scopeOf(config.gateway), scopeOf(set?.spec?.gatewayRef.name)]);
  return own !== undefined && next !== undefined && own !== next;
}
