import type { Node } from "../check/node.ts";
import type { Compiled } from "../compile.ts";
import { minorVersion } from "../environment.ts";
import type { Shape } from "../shape.ts";
import type { Range } from "../syntax/ast.ts";
import { unescapeName } from "../syntax/names.ts";
import { type Size, smaller, UNLIMITED, upTo } from "./amounts.ts";
import { maxSize, type Unbounded } from "./bounds.ts";
import { Estimator } from "./estimator.ts";

export interface CostEstimate {
  /** For one evaluation. */
  max: bigint;
  /** The missing bounds that raise it, the costliest first. */
  readonly unbounded: Unbounded[];
  /** The parts whose size the server cannot work out whatever the schema says, where that raises it. */
  readonly unknownSizes: Range[];
}

/** A schema path, written as JSON, or a part of the expression. */
type Cause = string | Node;

const SMALL = upTo(2n);
const MOST_CAUSES = 32;

function descend(shape: Shape | undefined, name: string): Shape | undefined {
  if (name !== "@items" && name !== "@values") return shape?.form === "object" ? shape.field(name) : undefined;
  return shape?.form === "list" || shape?.form === "map" ? shape.element : undefined;
}

/** The static cost of a rule, as the server of its environment estimates it. */
export function estimateCost({ checked, environment }: Compiled): CostEstimate {
  const minor = minorVersion(environment);
  const root = environment.variables.get("self")?.shape;
  const causes = new Map<Cause, Unbounded | undefined>();

  function estimate(isBounded: (cause: Cause) => boolean): bigint {
    function atPath(names: string[]): Size | undefined {
      const isKey = names.at(-1) === "@keys";
      const shape = (isKey ? names.slice(0, -1) : names).reduce(descend, root);
      // The server takes map keys to be empty.
      if (!shape || isKey) return shape?.form === "map" ? upTo(0n) : undefined;
      const { max, missing } = maxSize(shape, minor);
      if (!missing) return upTo(smaller(BigInt(max), UNLIMITED));
      const path = names.map((name) => unescapeName(name) ?? name);
      const cause = JSON.stringify(path);
      causes.set(cause, { path, schema: shape.schema, keyword: missing });
      return isBounded(cause) ? SMALL : upTo(BigInt(max));
    }
    function unknown(node: Node): Size {
      causes.set(node, undefined);
      return isBounded(node) ? SMALL : upTo(UNLIMITED);
    }
    return new Estimator(minor, { atPath, unknown }).cost(checked);
  }

  const max = estimate(() => false);

  /** A cause counts when mending it alone helps, or when it alone does harm. */
  function blame(): Cause[] {
    const floor = estimate(() => true);
    const weighed = [...causes.keys()].slice(0, MOST_CAUSES).map((cause) => ({
      cause,
      saving: max - estimate((each) => each === cause),
      harm: estimate((each) => each !== cause) - floor,
    }));
    return weighed
      .filter(({ saving, harm }) => saving > 0n || harm > 0n)
      .sort((a, b) => Number(b.saving - a.saving || b.harm - a.harm))
      .map(({ cause }) => cause);
  }

  let blamed: Cause[] | undefined;
  return {
    max,
    get unbounded() {
      return (blamed ??= blame()).flatMap((cause) => causes.get(cause) ?? []);
    },
    get unknownSizes() {
      return (blamed ??= blame()).flatMap((cause) =>
        typeof cause === "string" ? [] : { start: cause.start, end: cause.end },
      );
    },
  };
}
