const PREFERRED = /^io\.k8s\.(api\.core|apimachinery)\./;

/**
 * Maps each definition's last name to its full name, given the full names in sorted order. A core or meta type wins
 * a clash, as does the newest version within a group. Any other clash leaves only the full names usable.
 */
export function shortNames(fullNames: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  const ambiguous = new Set<string>();
  const group = (name: string) => name.split(".").slice(0, -2).join(".");
  for (const name of fullNames) {
    const short = name.slice(name.lastIndexOf(".") + 1);
    const rival = names.get(short);
    if (rival && PREFERRED.test(rival)) continue;
    if (PREFERRED.test(name)) ambiguous.delete(short);
    else if (rival && group(rival) !== group(name)) ambiguous.add(short);
    names.set(short, name);
  }
  for (const short of ambiguous) names.delete(short);
  return names;
}
