import type { Context } from "../context";
import { TildefitError } from "../errors";
import { template } from "../expr/substitute";
import { perFamily, type Family } from "../families/family";
import type { Rule } from "../families/supports";
import type { ResponseSummary } from "../fitted/fit";
import { evaluateRows } from "../likelihood/fused";
import { sums, type Rows } from "../likelihood/pass";
import { call, number, type Expr } from "../parser/expr";
import type { Task } from "../task";

export type { ResponseSummary };

const rulesOf = perFamily(({ support, logDensity }: Family) => {
  const broken = (rule: Rule | undefined): Expr => (rule ? call("!", rule.holds) : number(0));
  const expected = logDensity && support.expected;
  return [
    broken(support.required),
    broken(expected),
    ...["weight", "weight * y", "weight * y * y"].map((text) => template(text)),
  ];
});

/** Checks the response against the family's support, in one pass, which may also draw the fit's sample. */
export function* checkResponse(
  rows: Rows,
  family: Family,
  context: Context,
  sampleSize?: number,
): Task<ResponseSummary> {
  const exprs = rulesOf(family);
  // A written likelihood need not have a response.
  const scalars = rows.frame.inputs.some(({ name }) => name === "y") ? undefined : new Map([["y", NaN]]);
  const [refused, unusual, weight, total, squares] = yield* sums(rows, exprs, { scalars, sampleSize });
  const { required, expected } = family.support;
  if (required && refused !== 0) {
    throw new TildefitError("bad-response", yield* complain(rows, family, required, exprs[0], refused));
  }
  if (expected && unusual !== 0) context.warn("response", yield* complain(rows, family, expected, exprs[1], unusual));
  return { mean: total / weight, weight, sumOfSquares: Math.max(0, squares - total * (total / weight)) };
}

function* complain(rows: Rows, family: Family, rule: Rule, broken: Expr, count: number): Task<string> {
  const { frame } = rows;
  const slot = frame.inputs.find((input) => input.name === "y")?.slot as number;
  let example: string | undefined;
  if (rows.scan) {
    yield* rows.scan((chunk, sourceRow) => {
      const row = example ? -1 : evaluateRows([broken], {}, frame, chunk)[0].findIndex((flag) => flag !== 0);
      if (row >= 0) example = `row ${sourceRow(row) + 1} has ${Number(chunk.numbers[slot][row].toPrecision(7))}`;
    });
  }
  const others = count > 1 ? `, one of ${count} such rows` : "";
  const found = example ? example + others : `that fails in ${count} of the rows`;
  return `For the ${family.name} family the response ${frame.numbers[slot].label} ${rule.complaint}, but ${found}.`;
}
