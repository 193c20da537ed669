import type { Context } from "../../context";
import { likelihoodRatios } from "../../inference/comparison";
import { tableOf, type TestColumn } from "../../inference/table";
import { deparse } from "../../parser/deparse";
import { printGrid } from "../../report/layout";
import { columnsOf } from "../../report/matrices";
import { formatNumbers } from "../../report/numbers";
import { printing } from "../../report/printing";
import { escaped } from "../../report/text";
import type { Model } from "../model";
import { formulaOf, responseOf, type TestTable } from "./support";

/** What MASS and nnet show of most models, before the test. */
export const devianceColumns = (models: readonly Model[]): TestColumn[] => [
  ["Resid. df", models.map(({ fit }) => fit.dfResidual)],
  ["Resid. Dev", models.map(({ deviance }) => deviance)],
];

/** Likelihood-ratio tests from the smallest model, laid out as the MASS package does, after the columns that `describe` them. */
export function ratioTable<M extends Model>(
  given: readonly M[],
  title: string,
  describe: (models: readonly M[]) => TestColumn[],
  context: Context,
  dfHeading = "   Df",
): TestTable {
  const models = given.toSorted((a, b) => b.fit.dfResidual - a.fit.dfResidual);
  const [, , dfs, statistics, tails] = columnsOf(likelihoodRatios(models, context));
  const heading = [`Likelihood ratio tests of ${title}\n`, `Response: ${responseOf(models[0])}`];
  const table = tableOf(undefined, [
    ...describe(models),
    [dfHeading, dfs],
    ["LR stat.", statistics],
    ["Pr(Chi)", tails],
  ]);
  return printing({ heading, ...table }, () => {
    const numbers = columnsOf(table).map((values) => formatNumbers(values).map((cell) => cell.replace(/ *NA/, "")));
    const grid = printGrid({
      rows: models.map((_, i) => String(i + 1)),
      columns: ["Model", ...table.columns.toSpliced(-3, 0, "Test")],
      cells: [
        models.map((model) => escaped(deparse(formulaOf(model).right))),
        ...numbers.toSpliced(
          -3,
          0,
          models.map((_, i) => (i > 0 ? `${i} vs ${i + 1}` : "")),
        ),
      ],
    });
    return [heading[0], escaped(heading[1]), grid].join("\n");
  });
}
