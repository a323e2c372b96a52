import type { Classic } from "./classic.ts";
import type { Base } from "./http.ts";
import type { Tokens } from "./tokens.ts";
import type { World } from "./world.ts";

/** What every group of routes is given. */
export interface Context {
  world: World;
  classic: Classic;
  tokens: Tokens;
  origin: string;
  bases: Record<Base, string>;
}

/** A REST scope: its one group is `orgs/ORG`, `repos/OWNER/REPO` or `enterprises/NAME`. */
export const SCOPE = "/(orgs/[^/]+|repos/[^/]+/[^/]+|enterprises/[^/]+)";

/** The path of the scope's web page, which is how the world names it. */
export const scopeOf = (restScope: string) => restScope.replace(/^(orgs|repos)\//, "").toLowerCase();
