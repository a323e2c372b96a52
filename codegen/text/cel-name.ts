const RESERVED = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);

const SPELLINGS: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };

/** How a CEL rule spells a schema's property; undefined when it cannot. */
export function escapeName(property: string): string | undefined {
  if (!/^[A-Za-z_./-][\w./-]*$/.test(property)) return undefined;
  return RESERVED.has(property)
    ? `__${property}__`
    : property.replace(/__|[./-]/g, (found) => SPELLINGS[found] ?? found);
}
