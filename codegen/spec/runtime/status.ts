import { choices } from "../options.ts";
import { SpecError } from "../origin.ts";

export interface ReasonDefinition {
  meaning: string;
  /** What an operator does about it. Only a reason that reports a problem has one. */
  remedy?: string;
}

export interface ConditionDefinition {
  meaning: string;
  /** The status that means all is well. */
  healthy: "True" | "False";
}

/** What the controllers report on one kind of object. */
export interface Reports<Type extends string = string, Reason extends string = string> {
  /** Each condition type, with the reasons it may give for either status. */
  conditions?: { readonly [Key in Type]?: { readonly True: readonly Reason[]; readonly False: readonly Reason[] } };
  events?: { readonly Normal?: readonly Reason[]; readonly Warning?: readonly Reason[] };
}

export interface StatusVocabulary<Type extends string = string, Reason extends string = string> {
  conditions: Readonly<Record<Type, ConditionDefinition>>;
  /** The reasons of conditions and of Events. */
  reasons: Readonly<Record<Reason, ReasonDefinition>>;
  objects: Readonly<Record<string, Reports<NoInfer<Type>, NoInfer<Reason>>>>;
}

/** The conditions, reasons and Events that all of a project's controllers share. */
export function statusVocabulary<Type extends string, Reason extends string>(
  vocabulary: StatusVocabulary<Type, Reason>,
): StatusVocabulary {
  for (const [object, { conditions = {}, events = {} }] of Object.entries<Reports>(vocabulary.objects)) {
    const type = Object.keys(conditions).find((each) => !Object.hasOwn(vocabulary.conditions, each));
    if (type)
      throw new SpecError(
        `${object} reports ${type}, which is not in "conditions"`,
        choices(type, Object.keys(vocabulary.conditions)),
      );
    const used = [...Object.values(conditions), events].flatMap((lists) => Object.values(lists ?? {}).flat());
    const reason = used.find((each) => !Object.hasOwn(vocabulary.reasons, each));
    if (reason)
      throw new SpecError(
        `${object} gives ${reason}, which is not in "reasons"`,
        choices(reason, Object.keys(vocabulary.reasons)),
      );
  }
  return vocabulary;
}
