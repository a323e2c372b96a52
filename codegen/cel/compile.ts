import { check } from "./check/checker.ts";
import { expand } from "./check/expand.ts";
import { checkLiterals } from "./check/literals.ts";
import type { Node } from "./check/node.ts";
import { type Environment, minorVersion } from "./environment.ts";
import { formatIssues, type Issue } from "./issue.ts";
import { ConstantError } from "./run/frame.ts";
import { type Program, plan } from "./run/plan.ts";
import type { Expr } from "./syntax/ast.ts";
import { parse } from "./syntax/parser.ts";
import type { Type } from "./types.ts";

export interface Compiled {
  ok: true;
  source: string;
  ast: Expr;
  type: Type;
  usesOldSelf: boolean;
  /** The declared variables that it reads. */
  uses: ReadonlySet<string>;
  environment: Environment;
  checked: Node;
  run: Program;
}

export interface Refused {
  ok: false;
  /** "compilation" for syntax and types; "instantiation" for a constant that fails, such as `int("x")`. */
  stage: "compilation" | "instantiation";
  issues: Issue[];
  /** What follows "compilation failed: " or "program instantiation failed: ". */
  message: string;
}

function refuse(source: string, issues: Issue[]): Refused {
  // A macro or library that the server lacks drags its variables and namespace down with it; that is only noise.
  const tooNew = issues.filter((issue) => issue.needs);
  const shown = tooNew.length > 0 ? tooNew : issues;
  return { ok: false, stage: "compilation", issues: shown, message: formatIssues(source, issues) };
}

export function compile(source: string, environment: Environment): Compiled | Refused {
  const minor = minorVersion(environment);
  const { ast, issues } = parse(source);
  const checked = ast && expand(ast, minor, issues);
  if (!checked || issues.length > 0) return refuse(source, issues);
  const uses = check(checked, environment.variables, minor, issues);
  if (issues.length === 0) checkLiterals(checked, minor, issues);
  if (issues.length > 0) return refuse(source, issues);
  try {
    const run = plan(checked, environment.variables);
    return {
      ok: true,
      source,
      ast,
      type: checked.type,
      usesOldSelf: uses.has("oldSelf"),
      uses,
      environment,
      checked,
      run,
    };
  } catch (error) {
    if (!(error instanceof ConstantError)) throw error;
    return { ok: false, stage: "instantiation", issues: [error.issue], message: error.message };
  }
}
