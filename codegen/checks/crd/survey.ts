import { isObject } from "../../json/value.ts";
import type { FieldPath } from "../../schema/field-error.ts";
import { formatCheck } from "../../schema/formats.ts";
import { goQuote } from "../../schema/go-format.ts";
import type { Schema } from "../../schema/types.ts";
import { Report } from "../problem.ts";
import { checkKeywords, whyNotStructural } from "./keywords.ts";
import { checkListAndMapTypes } from "./lists.ts";
import { checkRuleFields } from "./rule-fields.ts";
import { EMBEDDED, forEachBranch, itemsOf, RULES, type Site } from "./site.ts";
import { checkStructure } from "./structural.ts";

/** The flags say that no keyword, or no structure, is wrong at or below the site. */
export interface Surveyed extends Site {
  soundKeywords: boolean;
  soundStructure: boolean;
}

/** What one walk over a schema finds. The server reports these groups in stages, so they are kept apart. */
export interface Survey {
  keywords: Report;
  structure: Report;
  warnings: Report;
  /** Why the server cannot read the schema as a structural one at all. */
  unreadable?: string;
  /** The nodes with a default, and those with rules, children first. */
  defaults: Surveyed[];
  rules: Surveyed[];
}

// Subtrees with nothing to report or to check later, wherever they stand outside a junctor.
const plain = new WeakSet<Schema>();

export function surveySchema(root: Schema, rootPath: FieldPath): Survey {
  const survey: Survey = {
    keywords: new Report(),
    structure: new Report(),
    warnings: new Report(),
    defaults: [],
    rules: [],
  };
  const { keywords, structure, warnings } = survey;
  let unreadableNodes = 0;

  function visitChildren(parent: Site): boolean {
    const { schema, at } = parent;
    let allPlain = true;
    const enter = (child: Schema, at: FieldPath, via: string, name?: string, nested = parent.nested) => {
      if (!visit({ schema: child, at, parent, via, name, nested })) allPlain = false;
    };
    const { additionalProperties, properties, definitions, dependencies } = schema;
    if (typeof additionalProperties === "object") {
      enter(additionalProperties, at.child("additionalProperties"), "additionalProperties");
    }
    if (properties) {
      const base = at.child("properties");
      for (const name in properties) enter(properties[name]!, base.key(name), "properties", name);
    }
    forEachBranch(schema, at, (branch, path, keyword) => enter(branch, path, keyword, undefined, true));
    const items = itemsOf(schema);
    if (items) enter(items, at.child("items"), "items");
    else (schema.items as Schema[] | undefined)?.forEach((each, i) => enter(each, at.child("items").index(i), "items"));
    for (const name in definitions) enter(definitions[name]!, at.child("definitions").key(name), "definitions");
    for (const name in dependencies) {
      const each = dependencies[name];
      if (isObject(each)) enter(each, at.child("dependencies").key(name), "dependencies");
    }
    return allPlain;
  }

  /** Returns whether the subtree is plain. */
  function visit(site: Site): boolean {
    const { schema, at, nested, parent } = site;
    const ordinary = !nested && parent !== undefined;
    if (ordinary && plain.has(schema)) return true;
    const keywordsBefore = keywords.problems.length;
    const structureBefore = structure.problems.length;
    const unreadableBefore = unreadableNodes;

    const unreadable = whyNotStructural(schema);
    if (unreadable) unreadableNodes++;
    survey.unreadable ??= unreadable;
    const unknownFormat = schema.type === "string" && schema.format && !formatCheck(schema.format) && schema.format;
    if (unknownFormat) {
      const fix = "The server ignores this format. Use one it knows, or a pattern or rule.";
      warnings.warn("unknown-format", at.child("format"), `unrecognized format ${goQuote(unknownFormat)}`, fix);
    }
    checkKeywords(keywords, site);
    checkStructure(structure, site);
    const childrenPlain = visitChildren(site);
    checkListAndMapTypes(keywords, site);
    const readable = unreadableNodes === unreadableBefore;
    if (schema[RULES]) checkRuleFields(keywords, site, readable);

    const soundKeywords = keywords.problems.length === keywordsBefore;
    const soundStructure = readable && structure.problems.length === structureBefore;
    if (schema[RULES] && !nested) survey.rules.push({ ...site, soundKeywords, soundStructure });
    if (schema.default !== undefined && !nested) survey.defaults.push({ ...site, soundKeywords, soundStructure });
    const dependsOnPlace = schema[RULES] || schema[EMBEDDED] || schema.default !== undefined;
    const isPlain = childrenPlain && soundKeywords && soundStructure && !unknownFormat && !dependsOnPlace;
    if (isPlain && ordinary) plain.add(schema);
    return isPlain;
  }

  visit({ schema: root, at: rootPath, nested: false });
  return survey;
}
