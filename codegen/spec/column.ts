import type { PrinterColumn } from "../kubernetes/definitions.ts";
import { checkOptions } from "./options.ts";
import { here, withOrigin } from "./origin.ts";

export interface ColumnOptions extends Partial<Omit<PrinterColumn, "name" | "jsonPath">> {
  /** Shown only by `kubectl get -o wide`. */
  wide?: boolean;
}

/** A printer column whose type, when left out, comes from the schema. */
export type Column = Omit<PrinterColumn, "type"> & Partial<Pick<PrinterColumn, "type">>;

function define(name: string, jsonPath: string, options: ColumnOptions = {}): Column {
  checkOptions("a column", options, [], ["type", "description", "format", "priority", "wide"]);
  const { wide, ...rest } = options;
  return withOrigin({ name, jsonPath, ...(wide && { priority: 1 }), ...rest }, { site: here() });
}

/** A column of `kubectl get`, such as `column("Replicas", ".spec.replicas")`. */
export const column = Object.assign(define, {
  age: (): Column => define("Age", ".metadata.creationTimestamp", { type: "date" }),
  /** The status of one condition, or another of its fields. */
  condition(
    name: string,
    type = name,
    field: "status" | "reason" | "message" = "status",
    options?: ColumnOptions,
  ): Column {
    return define(name, `.status.conditions[?(@.type==${JSON.stringify(type)})].${field}`, {
      type: "string",
      ...options,
    });
  },
});
