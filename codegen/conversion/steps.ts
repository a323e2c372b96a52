/** One reversible difference between a version and the version it was derived from. */
export type Step =
  | { op: "move"; from: string[]; to: string[] }
  /** The field leaves the schema and waits in an annotation: as it is when `text`, else as JSON. */
  | { op: "stash" | "restore"; path: string[]; annotation: string; type: string; fallback?: unknown };

/** The steps from each version of a kind to each other one, under "from>to". */
export type Routes = Record<string, Step[]>;

type Node = Record<string, unknown>;

const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null && !Array.isArray(value);

function read(root: unknown, path: string[]): unknown {
  return path.reduce((node, key) => (isNode(node) && Object.hasOwn(node, key) ? node[key] : undefined), root);
}

/** A copy with the value at `path` set, or removed when it is undefined. */
function write(root: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (!isNode(root) && value === undefined) return root;
  const node = isNode(root) ? root : {};
  const child = write(read(node, [key]), rest, value);
  if (child !== undefined) return { ...node, [key]: child };
  const { [key]: _, ...others } = node;
  return others;
}

function decode(text: string, annotation: string, type: string): unknown {
  if (type === "string") return text;
  const mismatch = () =>
    new Error(`the annotation ${annotation} must hold a value of type ${type}, not ${JSON.stringify(text)}`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw mismatch();
  }
  const actual = Array.isArray(value) ? "array" : typeof value;
  if (type === "integer" ? !Number.isInteger(value) : type !== "any" && type !== actual) throw mismatch();
  return value;
}

function applyStep(object: unknown, step: Step): unknown {
  if (step.op === "move") {
    const value = read(object, step.from);
    return value === undefined ? object : write(write(object, step.from, undefined), step.to, value);
  }
  const place = ["metadata", "annotations", step.annotation];
  let result = object;
  if (step.op === "stash") {
    const value = read(object, step.path);
    const text =
      value === undefined || (step.type === "string" && typeof value === "string") ? value : JSON.stringify(value);
    result = write(write(object, step.path, undefined), place, text);
  } else {
    const text = read(object, place);
    const value = typeof text === "string" ? decode(text, step.annotation, step.type) : step.fallback;
    if (isNode(read(object, step.path.slice(0, -1)))) result = write(object, step.path, value);
    result = write(result, place, undefined);
  }
  const annotations = read(result, place.slice(0, -1));
  return isNode(annotations) && Object.keys(annotations).length === 0
    ? write(result, place.slice(0, -1), undefined)
    : result;
}

/** The object as another version of its kind. The input is left as it is, and shares its unchanged parts. */
export function convertWith(routes: Routes, object: { apiVersion?: unknown }, apiVersion: string): unknown {
  const from = String(object.apiVersion);
  if (from === apiVersion) return object;
  const steps = routes[`${from}>${apiVersion}`];
  if (!steps) throw new Error(`there is no conversion from ${from} to ${apiVersion}`);
  return steps.reduce(applyStep, { ...object, apiVersion });
}
