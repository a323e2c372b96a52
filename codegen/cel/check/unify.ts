import { DYN, makeType, parameter, sameType, type Type } from "../types.ts";

const isOpen = ({ kind }: Type): boolean => kind === "dyn" || kind === "parameter";
const isNullable = ({ kind, nullable = false }: Type): boolean =>
  nullable || ["null", "object", "opaque", "duration", "timestamp"].includes(kind);

function isAsGeneral(a: Type, b: Type): boolean {
  if (isOpen(a)) return true;
  if (a.kind !== b.kind || a.name !== b.name) return false;
  return a.kind === "type" || a.parameters.every((each, i) => isAsGeneral(each, b.parameters[i] ?? DYN));
}

export const moreGeneral = (a: Type, b: Type): Type => (isAsGeneral(a, b) ? a : b);

function mapParameters(type: Type, change: (parameter: Type) => Type): Type {
  if (type.parameters.length === 0) return type;
  const parameters = type.parameters.map(change);
  return parameters.every((each, i) => each === type.parameters[i]) ? type : makeType(type.kind, type.name, parameters);
}

/** What has been learnt about type variables while checking one expression. */
export class Unifier {
  private readonly bound = new Map<Type, Type>();
  private readonly undo: [Type, Type | undefined][] = [];
  private count = 0;

  fresh(): Type {
    return parameter(`_var${this.count++}`);
  }

  /** A signature with new variables in place of its parameters. */
  instantiate(types: readonly Type[]): Type[] {
    const variables = new Map<Type, Type>();
    const replace = (type: Type): Type => {
      if (type.kind !== "parameter") return mapParameters(type, replace);
      if (!variables.has(type)) variables.set(type, this.fresh());
      return variables.get(type) ?? type;
    };
    return types.map(replace);
  }

  /** The type as far as it is known. With `final`, what is still unknown becomes dyn. */
  resolve(type: Type, final = false): Type {
    if (type.kind !== "parameter") return mapParameters(type, (each) => this.resolve(each, final));
    const known = this.bound.get(type);
    return known ? this.resolve(known, final) : final ? DYN : type;
  }

  /** Whether each type fits its counterpart. Learns from it only when all do. */
  fit(types: readonly Type[], counterparts: readonly Type[]): boolean {
    const fits = this.unifyAll(types, counterparts);
    for (let last = this.undo.pop(); last; last = this.undo.pop()) {
      if (fits) continue;
      if (last[1]) this.bound.set(last[0], last[1]);
      else this.bound.delete(last[0]);
    }
    return fits;
  }

  private unifyAll(types: readonly Type[], counterparts: readonly Type[]): boolean {
    return types.length === counterparts.length && types.every((type, i) => this.unify(type, counterparts[i]!));
  }

  private unify(a: Type, b: Type): boolean {
    if (b.kind === "parameter") {
      const wasBound = this.bound.has(b);
      if (this.assign(b, a)) return true;
      if (wasBound) return false;
    }
    if (a.kind === "parameter") return this.assign(a, b);
    if (a.kind === "dyn" || a.kind === "error" || b.kind === "dyn" || b.kind === "error") return true;
    if (a.kind === "null" || b.kind === "null") return isNullable(a) && isNullable(b);
    if (a.kind !== b.kind || a.name !== b.name) return false;
    return a.kind === "type" || this.unifyAll(a.parameters, b.parameters);
  }

  /** Binds a variable, or widens what it is bound to. */
  private assign(variable: Type, type: Type): boolean {
    const known = this.bound.get(variable);
    if (variable === type || (known && sameType(type, known))) return true;
    if (known && !this.unify(type, known)) return false;
    const value = known ? moreGeneral(type, known) : type;
    if (this.occurs(variable, value)) return known !== undefined;
    this.undo.push([variable, this.bound.get(variable)]);
    this.bound.set(variable, value);
    return true;
  }

  private occurs(variable: Type, within: Type): boolean {
    if (variable === within) return true;
    const known = this.bound.get(within);
    return known ? this.occurs(variable, known) : within.parameters.some((each) => this.occurs(variable, each));
  }
}
