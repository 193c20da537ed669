import { countSteps } from "../deadline";
import { number, type CallExpr, type Expr } from "../parser/expr";
import { readOwnFormula } from "../parser/own-formula";

/**
 * Computes a value for `root` from the values of its arguments, once for each shared subtree. It keeps its own stack,
 * since a long sum is as deep as it is long.
 */
export function fold<T>(root: Expr, combine: (expr: Expr, args: T[]) => T, known = new Map<Expr, T>()): T {
  const pending = [root];
  while (pending.length > 0) {
    const expr = pending[pending.length - 1];
    const args = expr.kind === "call" && !known.has(expr) ? expr.args : [];
    const depth = pending.length;
    for (let i = args.length - 1; i >= 0; i--) if (!known.has(args[i])) pending.push(args[i]);
    if (pending.length > depth) continue;
    pending.pop();
    if (known.has(expr)) continue;
    countSteps();
    const values = args.map((arg) => known.get(arg) as T);
    known.set(expr, combine(expr, values));
  }
  return known.get(root) as T;
}

/** The same call on other arguments; the very same object if they are the same. */
export function withArguments(expr: CallExpr, args: readonly Expr[]): Expr {
  return args.every((arg, i) => arg === expr.args[i]) ? expr : { ...expr, args };
}

/** Replaces names by expressions. */
export function substitute(root: Expr, bindings: ReadonlyMap<string, Expr>): Expr {
  return fold<Expr>(root, (expr, args) => {
    if (expr.kind === "call") return withArguments(expr, args);
    return (expr.kind === "name" && bindings.get(expr.name)) || expr;
  });
}

/** The variables that an expression reads. */
export function namesIn(root: Expr): Set<string> {
  const names = new Set<string>();
  fold(root, (expr) => expr.kind === "name" && names.add(expr.name));
  return names;
}

const templates = new Map<string, Expr>();

/** One of tildefit's own formulas, with its names filled in. The text is kept parsed, so it must not be a user's. */
export function template(text: string, bindings: Readonly<Record<string, Expr | number>> = {}): Expr {
  let parsed = templates.get(text);
  if (!parsed) templates.set(text, (parsed = readOwnFormula(text)));
  const entries = Object.entries(bindings);
  if (entries.length === 0) return parsed;
  return substitute(parsed, new Map(entries.map(([key, to]) => [key, typeof to === "number" ? number(to) : to])));
}
