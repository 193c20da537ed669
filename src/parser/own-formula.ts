import { call, name, number, type CallExpr, type Expr } from "./expr";
import { binaryPrecedence, groupsRight, prefixPrecedence } from "./operators";

const TOKEN = /\d[\d.]*(?:e[+-]?\d+)?|[a-z.][\w.]*|%[^%]*%|[<>=!]=|\S/gi;

const CONSTANTS = new Map<string, Expr>([
  ["Inf", number(Infinity)],
  ["NaN", number(NaN)],
  ["NA", { kind: "logical", value: null }],
  ["TRUE", { kind: "logical", value: true }],
  ["FALSE", { kind: "logical", value: false }],
]);

/**
 * Reads one of tildefit's own formulas: numbers, names, operators and calls, with brackets left out of the tree. Links and
 * derivatives are written so, and a bundle that only scores has no room for the grammar that users' text needs.
 */
export function readOwnFormula(text: string): Expr {
  const tokens: string[] = text.match(TOKEN) ?? [];
  const accept = (token: string): boolean => tokens[0] === token && Boolean(tokens.shift());
  const fault = (): Error => new Error(`The formula ${text} is more than arithmetic.`);

  function operand(): Expr {
    const token = tokens.shift() ?? "";
    if (prefixPrecedence(token)) return call(token, expression(prefixPrecedence(token) + 1));
    if (/^\d/.test(token)) return number(Number(token));
    if (token === "(") return bracketed("(").args[0];
    if (!/^[a-z.]/i.test(token)) throw fault();
    return accept("(") ? bracketed(token) : (CONSTANTS.get(token) ?? name(token));
  }
  function bracketed(callee: string): CallExpr {
    const args: Expr[] = [];
    const argNames: (string | undefined)[] = [];
    do {
      argNames.push(tokens[1] === "=" ? tokens.splice(0, 2)[0] : undefined);
      args.push(expression(1));
    } while (accept(","));
    if (!accept(")")) throw fault();
    return { kind: "call", name: callee, args, ...(argNames.some(Boolean) && { argNames }) };
  }
  function expression(least: number): Expr {
    let left = operand();
    while (tokens.length > 0 && binaryPrecedence(tokens[0]) >= least) {
      const operator = tokens.shift()!;
      left = call(operator, left, expression(binaryPrecedence(operator) + (groupsRight(operator) ? 0 : 1)));
    }
    return left;
  }

  const whole = expression(1);
  if (tokens.length > 0) throw fault();
  return whole;
}
