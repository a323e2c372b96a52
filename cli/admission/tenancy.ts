export function coversHost(entry: string, host: string): boolean {
  const suffix = entry
    .trim()
    .toLowerCase()
    .replace(/^\*?\./, "")
    .replace(/:\d+$/, "");
  return suffix === "*" || host === suffix || host.endsWith(`.${suffix}`);
}

export const scaleSetKey = (url: string, label: string) => `${url.replace(/\/+$/, "")} ${label}`.toLowerCase();
