/** A fixed part that appears twice is stored once from this many bytes on. */
const SHARED_BYTES = 2000;

type Container = Record<string, unknown>;

export function isPlain(value: unknown): value is Container {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype;
}

export interface Parts {
  /** Names for the large fixed parts that are reached by more than one way. */
  names: Map<object, string>;
  /** Whether the value is plain JSON with no named part inside, and so can be written as it is. */
  isWhole: (value: Container) => boolean;
}

/** NaN for anything that is not JSON. */
function scalarSize(value: unknown): number {
  if (typeof value === "string") return value.length;
  return value === null || typeof value === "boolean" || Number.isFinite(value) ? 4 : Number.NaN;
}

export function surveyParts(roots: unknown[]): Parts {
  const sizes = new Map<object, number>();
  const names = new Map<object, string>();
  const taken = new Map<string, number>();

  function measure(value: Container, hint: string): number {
    let size = sizes.get(value);
    if (size === undefined) {
      size = 0;
      for (const key of Object.keys(value)) {
        const child = value[key];
        const isStep = key === "properties" || key === "items" || Array.isArray(value);
        size += key.length + (isPlain(child) ? measure(child, isStep ? hint : key) : scalarSize(child));
      }
      sizes.set(value, size);
    } else if (size >= SHARED_BYTES && !names.has(value)) {
      const name = hint.replace(/\W/g, "_") || "part";
      const count = (taken.get(name) ?? 0) + 1;
      taken.set(name, count);
      names.set(value, count > 1 ? `${name}-${count}` : name);
    }
    return size;
  }

  function isWhole(value: Container): boolean {
    const size = sizes.get(value) ?? Number.NaN;
    if (size < SHARED_BYTES) return true;
    return (
      size >= SHARED_BYTES &&
      Object.values(value).every((child) => !isPlain(child) || (!names.has(child) && isWhole(child)))
    );
  }

  for (const root of roots) if (isPlain(root)) measure(root, "part");
  return { names, isWhole };
}
