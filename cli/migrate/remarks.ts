import { formatPath } from "../../codegen/json/access.ts";
import { printable } from "../../codegen/text/style.ts";
import { describeObject } from "../admission/describe.ts";
import { identityOf } from "../admission/identity.ts";
import type { Origin, Remark } from "./types.ts";

function remarkAt({ found, path }: Origin, message: string): Remark {
  const object = describeObject(identityOf(found.value));
  return { object, field: formatPath(path), message, file: found.manifest?.file };
}

export class Remarks {
  readonly warnings: Remark[] = [];
  /** Any of these stops the whole migration. */
  readonly errors: Remark[] = [];

  warn(origin: Origin, message: string): void {
    this.warnings.push(remarkAt(origin, message));
  }

  /** Only errors get a line, because finding one takes a second, slow parse of the document. */
  refuse(origin: Origin, message: string): void {
    this.errors.push({ ...remarkAt(origin, message), line: origin.found.manifest?.locate(origin.path).line });
  }
}

export function describeRemark({ file, line, object, field, message }: Remark): string {
  const place = file && line ? `${file}:${line}` : file;
  return printable([place, object, field, message].filter(Boolean).join(": "));
}
