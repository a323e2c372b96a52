import { type Expr, print, unescapeName } from "../cel/index.ts";
import { getKey } from "../json/index.ts";
import type { Schema } from "../schema/types.ts";
import { operands } from "./canonical.ts";
import { differs } from "./change.ts";
import { type Bound, boundOf, isWithin, membershipOf } from "./implies.ts";

/** One node in both schemas. */
export interface Pair {
  before: Schema;
  after: Schema;
}

const fieldOf = ({ properties = {} }: Schema, name: string): Schema | undefined =>
  getKey(properties, unescapeName(name) ?? name);

const tested = (expr: Expr): Expr | undefined =>
  expr.kind === "call" && expr.name === "has" && !expr.target ? expr.args[0] : undefined;

/** What the old schema says about a new rule's value on every object that the old API admits. */
class Knowledge {
  private readonly self: Pair;
  /** Fields that an enclosing `!has(…) ||` has dealt with the absence of. */
  private readonly present: ReadonlySet<string>;

  constructor(self: Pair, present: ReadonlySet<string> = new Set()) {
    this.self = self;
    this.present = present;
  }

  truth(expr: Expr): boolean | undefined {
    if (expr.kind === "literal") return expr.literal.type === "bool" ? expr.literal.value : undefined;
    if (expr.kind === "unary") return expr.operator === "!" ? not(this.truth(expr.operand)) : undefined;
    if (expr.kind === "conditional") {
      const condition = this.truth(expr.condition);
      return condition === undefined ? undefined : this.truth(condition ? expr.ifTrue : expr.ifFalse);
    }
    if (expr.kind !== "binary") return this.has(tested(expr));
    if (expr.operator === "&&" || expr.operator === "||")
      return this.chain(operands(expr, expr.operator), expr.operator === "||");
    if (expr.operator === "!=") return not(this.truth({ ...expr, operator: "==" }));
    if (expr.operator === "==") {
      const [left, right] = [this.truth(expr.left), this.truth(expr.right)];
      if (left !== undefined && right !== undefined) return left === right;
    }
    return this.bound(boundOf(expr)) ?? this.membership(expr);
  }

  /** `decisive` is the value of one operand that settles the whole chain. */
  private chain(parts: Expr[], decisive: boolean): boolean | undefined {
    const guards = parts.flatMap((part) => {
      const guard = !decisive ? part : part.kind === "unary" && part.operator === "!" ? part.operand : undefined;
      return (guard && tested(guard)) ?? [];
    });
    const guarded = new Knowledge(this.self, new Set([...this.present, ...guards.map(print)]));
    if (parts.some((part) => this.truth(part) === decisive || guarded.truth(part) === decisive)) return decisive;
    return parts.every((part) => this.truth(part) === !decisive) ? !decisive : undefined;
  }

  /** The node that a chain of fields leads to, if every object has it. */
  private node(expr: Expr): Pair | undefined {
    if (expr.kind === "ident") return expr.name === "self" && !this.self.before.nullable ? this.self : undefined;
    const parent = expr.kind === "select" && !expr.optional ? this.node(expr.operand) : undefined;
    if (!parent || expr.kind !== "select") return undefined;
    const [before, after] = [fieldOf(parent.before, expr.field), fieldOf(parent.after, expr.field)];
    if (!before || !after || before.nullable || before.type !== after.type || before.format !== after.format)
      return undefined;
    // With another default, the rule may meet a value that the old schema says nothing about.
    if (differs(before.default, after.default)) return undefined;
    const isThere =
      before.default !== undefined ||
      parent.before.required?.includes(unescapeName(expr.field) ?? expr.field) ||
      this.present.has(print(expr));
    return isThere ? { before, after } : undefined;
  }

  private has(field: Expr | undefined): boolean | undefined {
    const parent = field?.kind === "select" ? this.node(field.operand) : undefined;
    if (!parent || field?.kind !== "select") return undefined;
    if (this.node(field)) return true;
    const { before, after } = parent;
    const added = fieldOf(before, field.field) ? undefined : fieldOf(after, field.field);
    const wasOpen = before["x-kubernetes-preserve-unknown-fields"] || before.additionalProperties;
    return added && added.default === undefined && !wasOpen ? false : undefined;
  }

  private bound(wanted: Bound | undefined): true | undefined {
    if (!wanted) return undefined;
    const { term, isUpper } = wanted;
    const sized = term.kind === "call" && term.name === "size" ? term.args[0] : undefined;
    const old = this.node(sized ?? term)?.before;
    if (!old || old.format === "byte") return undefined;
    const limit = sized
      ? isUpper
        ? (old.maxLength ?? old.maxItems ?? old.maxProperties)
        : (old.minLength ?? old.minItems ?? old.minProperties ?? 0)
      : isUpper
        ? old.maximum
        : old.minimum;
    const isStrict = !sized && (isUpper ? old.exclusiveMaximum : old.exclusiveMinimum) === true;
    return limit !== undefined && isWithin({ isUpper, isStrict, limit }, wanted) ? true : undefined;
  }

  private membership(expr: Expr): boolean | undefined {
    const { term, members = [] } = membershipOf(expr) ?? {};
    const old = term && this.node(term)?.before;
    if (!old?.enum || old.type !== "string" || old.format) return undefined;
    const listed = old.enum.filter((value) =>
      members.some((each) => each.kind === "literal" && each.literal.value === value),
    );
    return listed.length === 0 ? false : listed.length === old.enum.length || undefined;
  }
}

const not = (value: boolean | undefined): boolean | undefined => (value === undefined ? undefined : !value);

/** Whether the old schema alone makes this canonical expression true, as when it concerns only a new field. */
export const holdsUnder = (self: Pair, expr: Expr): boolean => new Knowledge(self).truth(expr) === true;
