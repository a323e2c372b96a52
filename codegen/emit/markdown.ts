/** Prose on one line. Code spans stay; anything else that would be markup or end a table's cell is escaped. */
export function prose(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/(`[^`]+`)|[\\`*<>[\]|]|^[#+-]/g, (char, span?: string) => span?.replaceAll("|", "\\|") ?? `\\${char}`);
}

/** A code span that is safe in a table's cell. */
export function code(text: string): string {
  const line = text.replace(/\s*\n\s*/g, " ").replaceAll("|", "\\|");
  const fence = "`".repeat(Math.max(0, ...Array.from(line.matchAll(/`+/g), ([run]) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line || '""'}\``;
}

/** Cells are Markdown already. Without rows there is no table. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return "";
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export const blocks = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

/** A link to a heading on the same page. */
export const link = (text: string, heading: string): string =>
  `[${text}](#${heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-")})`;

export const codes = (texts: readonly string[]): string => texts.map(code).join(", ");
