import { logicalPrimitives } from "../expr/functions/arithmetic";
import { applyPrimitive } from "../expr/machine";
import { builtIn } from "../expr/primitives";
import { fold, template } from "../expr/substitute";
import { number } from "../parser/expr";
import type { Dialect } from "./dialects";
import { expansions } from "./expansions";
import { anyOf, choice, NAN, ONE, product, sql, ZERO, type Sql } from "./fragment";
import {
  isMissing,
  logicalConstant,
  logicalValue,
  nullable,
  numberConstant,
  numberOf,
  numberValue,
  refusal,
  testOf,
  type Value,
} from "./values";

type Rule = (dialect: Dialect, args: readonly Value[]) => Value;

const numeric =
  (write: (...args: Sql[]) => Sql): Rule =>
  (dialect, args) =>
    numberValue(write(...args.map((arg) => numberOf(dialect, arg))));

const comparison =
  (operator: string): Rule =>
  (dialect, [x, y]) =>
    logicalValue(sql`(${nullable(dialect, x)} ${operator} ${nullable(dialect, y)})`);

const connective =
  (operator: string): Rule =>
  (dialect, [x, y]) =>
    logicalValue(sql`(${testOf(dialect, x)} ${operator} ${testOf(dialect, y)})`);

const extreme =
  (name: string): Rule =>
  (dialect, args) => {
    const missing = anyOf(args.map((arg) => isMissing(dialect, arg)).filter((test) => test !== "FALSE"));
    return numeric((x, y) => sql`CASE WHEN ${missing} THEN ${NAN} ELSE ${name}(${x}, ${y}) END`)(dialect, args);
  };

/** `x` times something, where an `x` of 0 wins over anything. */
function weighed(x: Sql, y: Sql): Sql {
  return x === ZERO
    ? ZERO
    : typeof x === "string"
      ? product([x, y])
      : sql`CASE WHEN ${x} = 0e0 THEN 0e0 ELSE ${x} * ${y} END`;
}

const rules: ReadonlyMap<string, Rule> = new Map(
  Object.entries({
    "+": numeric((x, y = ZERO) => (y === ZERO ? x : sql`(${x} + ${y})`)),
    "-": numeric((x, y) => (y === undefined ? sql`(-${x})` : y === ZERO ? x : sql`(${x} - ${y})`)),
    "*": numeric((x, y) => product([x, y])),
    "/": numeric((x, y) => (y === ONE ? x : sql`(${x} / ${y})`)),
    "^": numeric((x, y) =>
      y === "2e0" ? product([x, x]) : sql`CASE WHEN ${x} = 1e0 THEN 1e0 ELSE power(${x}, ${y}) END`,
    ),
    "%%": numeric((x, y) => {
      const rest = sql`(${x} % ${y})`;
      return sql`CASE WHEN ${rest} <> 0e0 AND (${rest} < 0e0) <> (${y} < 0e0) THEN ${rest} + ${y} ELSE ${rest} END`;
    }),
    "<": comparison("<"),
    "<=": comparison("<="),
    "==": comparison("="),
    "&": connective("AND"),
    "|": connective("OR"),
    "!": (dialect, [x]) => logicalValue(sql`(NOT ${testOf(dialect, x)})`),
    pmin: extreme("least"),
    pmax: extreme("greatest"),
    weigh: numeric(weighed),
    xlogy: numeric((x, y) => weighed(x, sql`ln(${y})`)),
    ifbelow: numeric((x, limit, below, other) => sql`CASE WHEN ${x} < ${limit} THEN ${below} ELSE ${other} END`),
    ifelse(dialect, [test, yes, no]) {
      if (yes.type === "logical" && no.type === "logical")
        return logicalValue(choice(testOf(dialect, test), yes.sql, no.sql));
      if (typeof test.constant === "number" && !Number.isNaN(test.constant))
        return apply(dialect, "+", [test.constant ? yes : no]);
      return numeric((a, b) => choice(testOf(dialect, test), a, b, NAN))(dialect, [yes, no]);
    },
  } satisfies Record<string, Rule>),
);

/** The names in R of what the primitives with no SQL were rewritten from. */
const writtenNames = new Map([
  ["logpt", "pt()"],
  ["logpgamma", "pgamma(), pchisq() or ppois()"],
  ["logpbeta", "pbeta(), pf(), pbinom() or pnbinom()"],
  ["tquantile", "qt()"],
  ["chisqquantile", "qchisq() or qgamma()"],
  ["fquantile", "qf()"],
]);

/** A function of numbers by R's rules. One of constants, such as `lgamma` of a parameter, is computed here. */
export function apply(dialect: Dialect, name: string, args: readonly Value[]): Value {
  const primitive = builtIn({ name, args: args.map(() => number(0)) });
  if (primitive && args.every(({ constant }) => typeof constant === "number")) {
    const [result] = applyPrimitive(
      name,
      args.map(({ constant }) => Float64Array.of(constant as number)),
    );
    const isLogical =
      name === "ifelse" ? args[1].type === "logical" && args[2].type === "logical" : logicalPrimitives.has(name);
    return isLogical ? logicalConstant(result) : numberConstant(result);
  }
  const rule = rules.get(name);
  if (rule) return rule(dialect, args);
  const own = dialect.functions.get(name);
  if (own) return numberValue(sql`${own}(${numberOf(dialect, args[0])})`);
  const text = expansions.get(name) ?? primitive?.definition;
  if (text) return formula(dialect, text, args);
  // A censored likelihood takes such a function of its parameters, which no column can hold.
  const wayOut =
    "Fit a stream of the rows instead. Or, if it reads only data, make it a column of the table or of a view.";
  throw refusal(dialect, writtenNames.get(name.replace(/(upper)?(\.[yz]+)?$/, "")) ?? `${name}()`, wayOut);
}

/** One of tildefit's own formulas in `x`, `y` and `z`. */
export function formula(dialect: Dialect, text: string, args: readonly Value[]): Value {
  return fold<Value>(template(text), (expr, operands) => {
    if (expr.kind === "call") return apply(dialect, expr.name, operands);
    return expr.kind === "name"
      ? args["xyz".indexOf(expr.name)]
      : numberConstant(expr.kind === "number" ? expr.value : NaN);
  });
}
