import type { Context } from "../../context";
import type { MatrixColumn } from "../../data/column";
import { TildefitError } from "../../errors";
import { plus, times } from "../../expr/algebra";
import { expandDensities } from "../../expr/densities";
import { differentiate } from "../../expr/differentiate";
import { computeColumns } from "../../expr/machine";
import { listOf } from "../../fitted/coefficients";
import { deparse } from "../../parser/deparse";
import { call, name, number, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { NamedNumbers } from "../../results";
import { checkChoice, didYouMean } from "../../suggest";
import type { Estimates } from "./averages";

/** Estimates that have names, with the covariance of the coefficients that their Jacobian is in. */
export interface NamedEstimates extends Estimates {
  readonly names: readonly string[];
  /** What tells each from the others in a label, where that is more than its name. */
  readonly labels?: readonly string[];
  readonly covariance?: Float64Array;
}

/** A function of estimates, element by element, with its Jacobian by the chain rule. */
export function functionOf(formula: Expr, operands: ReadonlyMap<string, Estimates>): Estimates {
  if (formula.kind === "name") return operands.get(formula.name)!;
  const all = [...operands.values()];
  const count = all[0].values.length;
  const size = all[0].jacobian.length / count;
  const [values, ...partials] = computeColumns(
    [formula, ...[...operands.keys()].map((operand) => differentiate(formula, operand))],
    new Map([...operands].map(([operand, estimates]) => [operand, estimates.values])),
    count,
  );
  const jacobian = new Float64Array(all[0].jacobian.length);
  all.forEach(({ jacobian: own }, k) => {
    for (let row = 0, at = 0; row < count; row++)
      for (let j = 0; j < size; j++, at++) if (own[at] !== 0) jacobian[at] += partials[k][row] * own[at];
  });
  return { values, jacobian };
}

/** One of some estimates. */
export function estimateAt({ values, jacobian }: Estimates, index: number): Estimates {
  const size = jacobian.length / values.length;
  return { values: values.subarray(index, index + 1), jacobian: jacobian.subarray(index * size, (index + 1) * size) };
}

/** Single estimates, one after another. */
export function stacked(each: readonly Estimates[]): Estimates {
  const size = each[0]?.jacobian.length ?? 0;
  const jacobian = new Float64Array(each.length * size);
  each.forEach((one, row) => jacobian.set(one.jacobian, row * size));
  return { values: Float64Array.from(each, ({ values }) => values[0]), jacobian };
}

/** Named numbers as estimates of themselves. */
export function ownEstimates({ names, values }: NamedNumbers, covariance?: Float64Array): NamedEstimates {
  const jacobian = new Float64Array(names.length ** 2).map((_, at) => +(at % (names.length + 1) === 0));
  return { names, values: Float64Array.from(values), jacobian, covariance };
}

/** Further names for an expression to use. */
export interface Aliases {
  /** A name for each estimate, such as `b1`. The estimates' own names come first. */
  readonly positions?: readonly string[];
  readonly constants?: ReadonlyMap<string, number>;
}

/** An expression in named estimates. A name that reads as code, such as `log(x)` or `a:b`, needs no backticks. */
export function expressionIn(expr: Expr, estimates: NamedEstimates, { positions, constants }: Aliases): Estimates {
  const { names } = estimates;
  const operands = new Map<string, Estimates>();
  const calls = new Set(names.flatMap((label) => (/[(:]/.test(label) ? label.replace(/\s/g, "") : [])));
  const operand = (index: number, label: string): Expr => {
    if (names[index] === label && names.lastIndexOf(label) !== index)
      throw new TildefitError("bad-argument", `Several estimates are named ${label}. Use b1, b2 and so on.`);
    operands.set(`b${index}`, estimateAt(estimates, index));
    return name(`b${index}`);
  };
  const read = (node: Expr): Expr => {
    if (node.kind === "number") return node;
    const text = node.kind === "name" ? node.name : deparse(node).replace(/\s/g, "");
    if (node.kind === "call" && !calls.has(text)) return { ...node, args: node.args.map(read), at: undefined };
    const index = [
      names.findIndex((label) => label === text || label.replace(/[\s`]/g, "") === text.replace(/[\s`]/g, "")),
      positions?.indexOf(text) ?? -1,
      text === "Intercept" ? names.indexOf("(Intercept)") : -1,
    ].find((found) => found >= 0);
    if (index !== undefined) return operand(index, text);
    if (constants?.has(text) || text === "pi") return number(constants?.get(text) ?? Math.PI);
    const hint = didYouMean(text, names) || ` The estimates are ${listOf(positions ?? names)}.`;
    throw new TildefitError("unknown-name", `There is no estimate named ${text}.${hint}`);
  };
  const formula = expandDensities(read(expr));
  if (operands.size > 0) return functionOf(formula, operands);
  throw new TildefitError("bad-argument", `${deparse(expr)} names none of the estimates.`);
}

/** `"a = b"` as `a - b`. */
function differenceOf(equation: string, context: Context): Expr {
  const sides = equation.split(/(?<![<>!=])==?(?!=)(?=(?:[^`]*`[^`]*`)*[^`]*$)(?![^(]*\))/);
  if (sides.length > 2) throw new TildefitError("bad-argument", `The hypothesis "${equation}" has more than one "=".`);
  const [left, right] = sides.map((side) => parseExpression(side, context.limits));
  if (left.kind === "call" && /^[<>]/.test(left.name))
    throw new TildefitError("unsupported", `The hypothesis "${equation}" must be an equation. Tests are two-sided.`);
  return right ? call("-", left, right) : left;
}

/** The positions of each pair's later and earlier member, among `count` things. */
export const pairings = {
  reference: (count: number) => Array.from({ length: count - 1 }, (_, i) => [i + 1, 0]),
  sequential: (count: number) => Array.from({ length: count - 1 }, (_, i) => [i + 1, i]),
  pairwise: (count: number) =>
    Array.from({ length: count }, (_, high) => Array.from({ length: high }, (_, low) => [high, low])).flat(),
};

export const pairingNames = Object.keys(pairings).flatMap((pairing) => [pairing, `rev${pairing}`]);

export function pairsOf(pairing: string, count: number, context: Context): number[][] {
  context.allocate(pairing.endsWith("pairwise") ? 16 * count * count : count);
  const pairs = pairings[pairing.replace(/^rev/, "") as keyof typeof pairings](count);
  return pairing.startsWith("rev") ? pairs.map(([high, low]) => [low, high]) : pairs;
}

/** The value of each estimate under the null; equations in the estimates; a formula of pairs; or columns of weights. */
export type Hypothesis = number | readonly string[] | MatrixColumn;

/** What a hypothesis makes of some estimates. `column` is the heading of their names. */
export interface Tested extends NamedEstimates {
  readonly column: string;
  readonly nullValue: number;
}

function pairedBy(text: string, estimates: NamedEstimates, context: Context): Tested {
  const [left, right] = text.split("~").map((side) => side.trim());
  const isRatio = checkChoice("The left of a hypothesis", left || "difference", ["difference", "ratio"]) === "ratio";
  const { labels = estimates.names, covariance } = estimates;
  const pairs = pairsOf(checkChoice("The right of a hypothesis", right, pairingNames), labels.length, context);
  if (pairs.length === 0)
    throw new TildefitError("bad-argument", `The hypothesis ${text} needs two estimates or more.`);
  context.allocate((pairs.length * estimates.jacobian.length) / labels.length);
  const [high, low] = [0, 1].map((side) => stacked(pairs.map((pair) => estimateAt(estimates, pair[side]))));
  const operator = isRatio ? "/" : "-";
  const values = functionOf(call(operator, name("high"), name("low")), new Map(Object.entries({ high, low })));
  const names = pairs.map((pair) => pair.map((i) => `(${labels[i]})`).join(` ${operator} `));
  return { ...values, names, covariance, column: "hypothesis", nullValue: +isRatio };
}

function weighted({ columns, columnNames, rowCount }: MatrixColumn, estimates: NamedEstimates): Tested {
  const { values, covariance } = estimates;
  if (rowCount !== values.length) {
    const message = `hypothesis has ${rowCount} weights, but there are ${values.length} estimates.`;
    throw new TildefitError("bad-argument", message);
  }
  const sums = columns.map((weights) => {
    const operands = new Map([...weights.keys()].map((i) => [`b${i}`, estimateAt(estimates, i)]));
    return functionOf([...weights].map((weight, i) => times(number(weight), name(`b${i}`))).reduce(plus), operands);
  });
  const names = columnNames ?? columns.map(() => "custom");
  return { ...stacked(sums), names, covariance, column: "term", nullValue: 0 };
}

export function testedBy(hypothesis: Exclude<Hypothesis, number>, estimates: NamedEstimates, context: Context): Tested {
  if ("kind" in hypothesis) return weighted(hypothesis, estimates);
  if (hypothesis.length === 1 && hypothesis[0].includes("~")) return pairedBy(hypothesis[0], estimates, context);
  const positions = estimates.names.map((_, i) => `b${i + 1}`);
  const each = hypothesis.map((text) => expressionIn(differenceOf(text, context), estimates, { positions }));
  const names = hypothesis.map((text) => text.replace(/\s/g, ""));
  return { ...stacked(each), names, covariance: estimates.covariance, column: "hypothesis", nullValue: 0 };
}
