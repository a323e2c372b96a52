import type { Component } from "../../spec/runtime/component.ts";
import { type ConstantGroup, DEFINITION } from "../../spec/runtime/constants.ts";
import type { NameTemplate } from "../../spec/runtime/names.ts";
import type { StatusVocabulary } from "../../spec/runtime/status.ts";
import { docComment, literal, propertyKey } from "../typescript.ts";

type Member = readonly [key: string, code: string, description?: string];

function constObject(name: string, description: string, members: readonly Member[]): string {
  const lines = members.map(([key, code, about]) => `${docComment(about, "  ")}  ${propertyKey(key)}: ${code},\n`);
  return `${docComment(description)}export const ${name} = {\n${lines.join("")}} as const;\n`;
}

/** An object whose keys are its values, and the union of them. */
function enumeration(name: string, description: string, entries: Record<string, { meaning: string }>): string {
  const members = Object.entries(entries).map(([key, { meaning }]): Member => [key, literal(key), meaning]);
  return `${constObject(name, description, members)}export type ${name} = keyof typeof ${name};\n`;
}

export function constantsModule(groups: Readonly<Record<string, ConstantGroup>>): string {
  return Object.entries(groups)
    .map(([name, { [DEFINITION]: group }]) => {
      const members = Object.entries(group.entries).map(
        ([key, [value, about]]): Member => [key, literal(value), about],
      );
      return constObject(name, group.description, members);
    })
    .join("\n");
}

const HASH = `import { createHash } from "node:crypto";

function hash(text: string, digits: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, digits);
}
`;

// Lower-casing each character alone keeps "İ" one letter, as it is for programs written in Go.
const SLUG = `function slug(text: string, keep: number, digits: number, fallback: string): string {
  const plain = text.replace(/[^a-z0-9-]/gu, (character) => /^[a-z]/.exec(character.toLowerCase())?.[0] ?? "-");
  const kept = plain.replace(/^-+/, "").slice(0, keep).replace(/-+$/, "");
  return \`\${kept || fallback}-\${hash(text, digits)}\`;
}
`;

const LIMIT = `function limit(name: string, length: number, digits: number): string {
  if (name.length <= length) return name;
  return \`\${name.slice(0, length - digits - 1).replace(/\\.$/, "")}-\${hash(name, digits)}\`;
}
`;

function nameFunction({ literals, parameters, slugs = {}, limit }: NameTemplate): string {
  // A parameter may be a reserved word, such as {class}.
  const variable = (parameter: string) => `${parameter}_`;
  const pieces = literals.flatMap((text, index) => {
    const parameter = parameters[index];
    const before = text ? [literal(text)] : [];
    if (parameter === undefined) return before;
    const slug = Object.hasOwn(slugs, parameter) ? slugs[parameter] : undefined;
    const value = variable(parameter);
    return [...before, slug ? `slug(${value}, ${slug.keep}, ${slug.digits}, ${literal(slug.fallback)})` : value];
  });
  const name = pieces.join(" + ") || '""';
  const signature = [...new Set(parameters)].map((parameter) => `${variable(parameter)}: string`).join(", ");
  return `(${signature}): string => ${limit ? `limit(${name}, ${limit.length}, ${limit.digits})` : name}`;
}

export function namesModule(names: Readonly<Record<string, NameTemplate>>): string {
  const templates = Object.values(names);
  const helpers = [
    ...(templates.some(({ slugs }) => slugs) ? [SLUG] : []),
    ...(templates.some(({ limit }) => limit) ? [LIMIT] : []),
  ];
  const members = Object.entries(names).map(([key, name]): Member => [key, nameFunction(name), name.description]);
  const object = constObject("Names", "Names made from other names.", members);
  return [...(helpers.length > 0 ? [HASH] : []), ...helpers, object].join("\n");
}

export function conditionsModule({ conditions, reasons, objects }: StatusVocabulary): string {
  const healthy = Object.entries(conditions).map(([type, each]): Member => [type, literal(each.healthy)]);
  const remedies = Object.entries(reasons).flatMap(([reason, { remedy }]): Member[] =>
    remedy ? [[reason, literal(remedy)]] : [],
  );
  const reports = Object.entries(objects).map(([object, { conditions: types = {}, events }]) => {
    const members = Object.entries(types).map(([type, given]): Member => [type, literal(given)]);
    const { Normal = [], Warning = [] } = events ?? {};
    return [
      constObject(`${object}Conditions`, `The reasons that each condition of ${object} gives, by status.`, members),
      constObject(`${object}Events`, `The reasons of Events on ${object}, by type.`, [
        ["Normal", literal(Normal)],
        ["Warning", literal(Warning)],
      ]),
    ];
  });
  return [
    enumeration("ConditionType", "Condition types.", conditions),
    enumeration("Reason", "The reasons of conditions and Events.", reasons),
    constObject("HealthyStatus", "The status of each condition type that means all is well.", healthy),
    constObject("Remedies", "What to do about each reason that reports a problem.", remedies),
    ...reports.flat(),
  ].join("\n");
}

export function componentModule({ name, settings, metrics }: Component): string {
  const members = (entries: object) => Object.entries(entries).map(([key, each]): Member => [key, literal(each)]);
  return [
    constObject("settings", `The flags and environment variables of ${name}.`, members(settings)),
    constObject("metrics", `The metrics of ${name}.`, members(metrics)),
  ].join("\n");
}
