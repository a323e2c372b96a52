export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);

const ESCAPES = new Map([
  ["__", "__underscores__"],
  [".", "__dot__"],
  ["-", "__dash__"],
  ["/", "__slash__"],
]);
const UNESCAPES = new Map(Array.from(ESCAPES, ([plain, escaped]) => [escaped, plain]));

/** How a rule spells a property; undefined when it cannot. */
export function escapeName(property: string): string | undefined {
  if (RESERVED_WORDS.has(property)) return `__${property}__`;
  if (!/^[A-Za-z_./-][\w./-]*$/.test(property)) return undefined;
  return property.replace(/__|[./-]/g, (plain) => ESCAPES.get(plain) ?? plain);
}

/** The property that a field name in a rule stands for; undefined when it holds an unknown escape. */
export function unescapeName(field: string): string | undefined {
  if (!field.includes("__")) return field;
  const word = /^__([a-z]+)__$/.exec(field)?.[1];
  if (word !== undefined && RESERVED_WORDS.has(word)) return word;
  let known = true;
  const property = field.replace(/__[^_]+__/g, (escaped) => {
    known &&= UNESCAPES.has(escaped);
    return UNESCAPES.get(escaped) ?? "";
  });
  return known ? property : undefined;
}
