import { didYouMean } from "../../text/suggest.ts";
import type { Issue } from "../issue.ts";
import { FUNCTIONS, TYPE_NAMES } from "../library/index.ts";
import { MESSAGES, NULL_VALUE } from "../library/messages.ts";
import type { Overload } from "../library/overload.ts";
import type { Place, Range } from "../syntax/ast.ts";
import { RESERVED_WORDS } from "../syntax/names.ts";
import {
  BOOL,
  BYTES,
  DOUBLE,
  DYN,
  describeType,
  ERROR,
  INT,
  isGeneric,
  listOf,
  mapOf,
  NULL,
  optionalOf,
  optionalValue,
  STRING,
  sameType,
  type Type,
  typeOf,
  UINT,
} from "../types.ts";
import {
  type Advice,
  IN_POLICIES,
  IN_RULES,
  needsVersion,
  noOverload,
  unknownField,
  unknownFunction,
} from "./advice.ts";
import { ACCUMULATOR, type Node, type NodeOf, subnodes } from "./node.ts";
import { moreGeneral, Unifier } from "./unify.ts";

const LITERAL_TYPES = { null: NULL, bool: BOOL, int: INT, uint: UINT, double: DOUBLE, string: STRING, bytes: BYTES };

/** From this minor version a rule may write `self.namespace` for `self.__namespace__`. */
const KEYWORD_FIELDS_SINCE = 32;
/** Older servers check the target of `optMap` twice, and refuse it when a type in it has a new variable each time. */
const OPEN_OPTIONAL_TARGETS_SINCE = 32;
/** Nested loops over maps can double a type at each level. */
const LARGEST_TYPE = 2000;

const unrooted = (name: string): string => (name.startsWith(".") ? name.slice(1) : name);

const hasOpenType = (node: Node): boolean => isGeneric(node.type) || subnodes(node).some(hasOpenType);

function dottedName(node: Node): string | undefined {
  if (node.kind === "ident") return unrooted(node.name);
  if (node.kind !== "select" || node.mode !== "value") return undefined;
  const prefix = dottedName(node.operand);
  return prefix && `${prefix}.${node.field}`;
}

class Checker {
  readonly uses = new Set<string>();
  private readonly unifier = new Unifier();
  private readonly locals: [string, Type][] = [];
  private readonly variables: ReadonlyMap<string, Type>;
  private readonly minor: number;
  private readonly issues: Issue[];

  constructor(variables: ReadonlyMap<string, Type>, minor: number, issues: Issue[]) {
    this.variables = variables;
    this.minor = minor;
    this.issues = issues;
  }

  check(node: Node): Type {
    node.type = this.infer(node);
    if (node.type.size > LARGEST_TYPE) node.type = this.report(node, "expression's type is too complex");
    return node.type;
  }

  settle(node: Node): void {
    node.type = this.unifier.resolve(node.type, true);
    for (const child of subnodes(node)) this.settle(child);
  }

  private report(place: Place, message: string, advice?: Advice, { start, end }: Range = place): Type {
    this.issues.push({ at: place.at, start, end, message, ...advice });
    return ERROR;
  }

  private undeclared(place: Place, name: string, advice: Advice, range?: Range): Type {
    return this.report(place, `undeclared reference to '${name}' (in container '')`, advice, range);
  }

  private mismatch(node: Node, expected: Type, found: Type): Type {
    return this.report(node, `expected type '${describeType(expected)}' but found '${describeType(found)}'`);
  }

  private infer(node: Node): Type {
    switch (node.kind) {
      case "literal":
        return LITERAL_TYPES[node.literal.type];
      case "ident":
        return (
          this.resolveName(node, unrooted(node.name)) ?? this.undeclared(node, node.name, this.nameAdvice(node.name))
        );
      case "select": {
        const name = dottedName(node);
        return (name === undefined ? undefined : this.resolveName(node, name)) ?? this.select(node);
      }
      case "call":
        return this.call(node);
      case "list": {
        const item = node.items.reduce<Type | undefined>((all, each) => this.join(all, this.element(each)), undefined);
        return listOf(item ?? this.unifier.fresh());
      }
      case "map": {
        let [keys, values]: (Type | undefined)[] = [];
        for (const entry of node.entries) {
          keys = this.join(keys, this.check(entry.key));
          values = this.join(values, this.element(entry));
        }
        return mapOf(keys ?? this.unifier.fresh(), values ?? this.unifier.fresh());
      }
      case "message":
        return this.message(node);
      case "fold":
        return this.fold(node);
      case "bind":
        return this.bind(node);
    }
  }

  private message(node: NodeOf<"message">): Type {
    const message = MESSAGES.get(unrooted(node.name));
    if (!message) return this.undeclared(node, node.name, { fix: "write a map, as in {'name': value}" });
    node.name = unrooted(node.name);
    for (const field of node.fields) {
      const given = this.element(field);
      const place = { ...field.value, at: field.at };
      const wanted = message.fields.get(field.name)?.type;
      if (!wanted)
        this.report(place, `undefined field '${field.name}'`, { fix: didYouMean(field.name, message.fields.keys()) });
      else if (!this.unifier.fit([wanted], [given])) {
        const types = `is '${describeType(wanted)}' but provided type is '${describeType(given)}'`;
        this.report(place, `expected type of field '${field.name}' ${types}`);
      }
    }
    return message.type;
  }

  private bind(node: NodeOf<"bind">): Type {
    const type = this.check(node.init);
    if (this.minor < OPEN_OPTIONAL_TARGETS_SINCE && subnodes(node.init).some(hasOpenType)) {
      const what = "optMap() after another optMap(), a loop, [] or optional.none()";
      this.report(
        node,
        "incompatible type already exists for expression",
        needsVersion(what, OPEN_OPTIONAL_TARGETS_SINCE),
      );
    }
    return this.unifier.resolve(this.within([[node.name, type]], () => this.check(node.result)));
  }

  private within<T>(locals: [string, Type][], body: () => T): T {
    this.locals.push(...locals);
    const result = body();
    this.locals.length -= locals.length;
    return result;
  }

  /** Turns the node into a reference when the name, which may have dots, is a variable or a type. */
  private resolveName(node: Node, name: string): Type | undefined {
    if (name === NULL_VALUE) {
      Object.assign(node, { kind: "literal", literal: { type: "int", value: 0n }, named: true });
      return INT;
    }
    const variable = this.locals.findLast((local) => local[0] === name)?.[1] ?? this.variables.get(name);
    const denoted = TYPE_NAMES.get(name) ?? MESSAGES.get(name)?.type;
    if (!variable && !denoted) return undefined;
    if (this.variables.has(name)) this.uses.add(name);
    Object.assign(node, { kind: "ident", name });
    return variable ?? (denoted && typeOf(denoted));
  }

  private nameAdvice(name: string): Advice {
    if (this.variables.get("self")?.fields?.get(name)) return { fix: `did you mean "self.${name}"?` };
    const isPolicy = this.variables.has("request");
    const counterpart = (isPolicy ? IN_POLICIES : IN_RULES).get(name);
    if (counterpart && (isPolicy || this.variables.has("self"))) {
      return { fix: `in a ${isPolicy ? "policy" : "field's rule"}, write ${counterpart}` };
    }
    if (name === "params" && isPolicy) return { fix: "give the policy a paramKind" };
    return { fix: didYouMean(name, [...this.locals.map((local) => local[0]), ...this.variables.keys()]) };
  }

  private select(node: NodeOf<"select">): Type {
    const operand = this.unifier.resolve(this.check(node.operand));
    const owner = optionalValue(operand) ?? operand;
    let type = DYN;
    if (owner.kind === "map") type = owner.parameters[1]!;
    else if (owner.kind === "object") type = this.field(node, owner);
    else if (owner.kind === "parameter") this.unifier.fit([DYN], [owner]);
    else if (owner.kind !== "dyn" && owner.kind !== "error") {
      const fix = node.field === "length" || node.field === "size" ? "did you mean size()?" : undefined;
      this.report(node, `type '${describeType(owner)}' does not support field selection`, { fix }, node.fieldRange);
    }
    if (node.mode === "presence") return BOOL;
    return node.mode === "optional" || owner !== operand ? optionalOf(type) : type;
  }

  private field(node: NodeOf<"select">, owner: Type): Type {
    const { field, fieldRange } = node;
    if (!owner.fields) return this.report(node, `unexpected failed resolution of '${owner.name}'`, {}, fieldRange);
    const keyword = RESERVED_WORDS.has(field) ? owner.fields.get(`__${field}__`) : undefined;
    const type = owner.fields.get(field) ?? (this.minor >= KEYWORD_FIELDS_SINCE ? keyword : undefined);
    if (type) return type;
    const advice = keyword
      ? needsVersion(`a field named ${field}`, KEYWORD_FIELDS_SINCE, `; __${field}__ works in every version`)
      : unknownField(owner, field);
    return this.report(node, `undefined field '${field}'`, advice, fieldRange);
  }

  private overloadsOf(name: string | undefined): Overload[] {
    return FUNCTIONS.get(name ?? "")?.filter((overload) => overload.since <= this.minor) ?? [];
  }

  private call(node: NodeOf<"call">): Type {
    for (const argument of node.member ? node.args.slice(1) : node.args) this.check(argument);
    const namespace = node.member ? dottedName(node.args[0]!) : undefined;
    const qualified = namespace && `${namespace}.${node.name}`;
    if (this.overloadsOf(qualified).length > 0) {
      Object.assign(node, { name: qualified, member: false, args: node.args.slice(1) });
    }
    if (node.member) this.check(node.args[0]!);
    node.overloads = this.overloadsOf(unrooted(node.name));
    if (node.overloads.length === 0) {
      return this.undeclared(node, node.name, unknownFunction(node, qualified), node.nameRange);
    }
    node.name = unrooted(node.name);
    if (node.name !== "_&&_" && node.name !== "_||_") return this.resolveOverloads(node);
    const wrong = node.args.filter((argument) => !this.unifier.fit([argument.type], [BOOL]));
    for (const argument of wrong) this.mismatch(argument, BOOL, argument.type);
    return wrong.length > 0 ? ERROR : BOOL;
  }

  /** Keeps every overload that the arguments fit. Where their results differ, the call is dyn. */
  private resolveOverloads(node: NodeOf<"call">): Type {
    const { unifier } = this;
    const given = node.args.map((argument) => argument.type);
    let type: Type | undefined;
    const fitting = node.overloads.filter((overload) => {
      if (overload.member !== node.member || overload.parameters.length !== given.length) return false;
      const signature = overload.generic ? unifier.instantiate([...overload.parameters, overload.result]) : undefined;
      if (!unifier.fit(given, signature?.slice(0, -1) ?? overload.parameters)) return false;
      const result = unifier.resolve(signature?.at(-1) ?? overload.result);
      type = !type || sameType(type, result) ? result : DYN;
      return true;
    });
    if (type) {
      node.overloads = fitting;
      return type;
    }
    const settled = given.map((each) => unifier.resolve(each, true));
    const names = settled.map(describeType);
    const signature = `${node.member ? `${names.shift()}.` : ""}(${names.join(", ")})`;
    const message = `found no matching overload for '${node.name}' applied to '${signature}'`;
    return this.report(node, message, noOverload(node, settled));
  }

  private element({ value, optional }: { value: Node; optional: boolean }): Type {
    const type = this.check(value);
    if (!optional) return type;
    if (!optionalValue(type) && type.kind !== "dyn") this.mismatch(value, optionalOf(type), type);
    return optionalValue(type) ?? type;
  }

  private join(soFar: Type | undefined, next: Type): Type {
    if (!soFar) return next;
    return this.unifier.fit([soFar], [next]) ? moreGeneral(soFar, next) : DYN;
  }

  private loopVariableTypes({ range, variables }: NodeOf<"fold">): readonly Type[] {
    const type = this.unifier.resolve(range.type);
    if (type.kind === "list") return variables.length === 2 ? [INT, ...type.parameters] : type.parameters;
    if (type.kind === "map") return type.parameters;
    if (this.unifier.fit([DYN], [type]) && ["dyn", "error", "parameter"].includes(type.kind)) return [DYN, DYN];
    const problem = "cannot be range of a comprehension (must be list, map, or dynamic)";
    this.report(range, `expression of type '${describeType(type)}' ${problem}`);
    return [ERROR, ERROR];
  }

  private fold(node: NodeOf<"fold">): Type {
    this.check(node.range);
    const accumulator = this.check(node.init);
    const types = this.loopVariableTypes(node);
    const variables = node.variables.map((name, i): [string, Type] => [name, types[i]!]);
    return this.within([[ACCUMULATOR, accumulator]], () => {
      this.within(variables, () => {
        this.check(node.condition);
        const step = this.check(node.step);
        if (!this.unifier.fit([accumulator], [step])) this.mismatch(node.step, accumulator, step);
      });
      return this.unifier.resolve(this.check(node.result));
    });
  }
}

/** Gives every node its type and every call its overloads, in place. Returns the declared variables that are used. */
export function check(root: Node, variables: ReadonlyMap<string, Type>, minor: number, issues: Issue[]): Set<string> {
  const checker = new Checker(variables, minor, issues);
  checker.check(root);
  if (issues.length === 0) checker.settle(root);
  return checker.uses;
}
