import type { Context } from "../../context";
import { likelihoodRatios } from "../../inference/comparison";
import { tableOf } from "../../inference/table";
import { formulaOf, responseOf, type TestTable } from "../../models/inference/support";
import { deparse } from "../../parser/deparse";
import { printGrid } from "../../report/layout";
import { columnsOf } from "../../report/matrices";
import { formatNumbers } from "../../report/numbers";
import { printing } from "../../report/printing";
import { escaped } from "../../report/text";
import type { NegativeBinomialModel } from ".";

/** The likelihood-ratio tests of `glm.nb` fits, from the smallest, laid out as the MASS package does. */
export function negativeBinomialTable(given: readonly NegativeBinomialModel[], context: Context): TestTable {
  const models = given.toSorted((a, b) => b.fit.dfResidual - a.fit.dfResidual);
  const [, logLiks, dfs, statistics, tails] = columnsOf(likelihoodRatios(models, context));
  const heading = ["Likelihood ratio tests of Negative Binomial Models\n", `Response: ${responseOf(models[0])}`];
  const table = tableOf(undefined, [
    ["theta", models.map(({ theta }) => theta)],
    ["Resid. df", models.map(({ fit }) => fit.dfResidual)],
    ["   2 x log-lik.", logLiks.map((logLik) => 2 * logLik)],
    ["   df", dfs],
    ["LR stat.", statistics],
    ["Pr(Chi)", tails],
  ]);
  return printing({ heading, ...table }, () => {
    const numbers = columnsOf(table).map((values) => formatNumbers(values).map((cell) => cell.replace(/ *NA/, "")));
    const grid = printGrid({
      rows: models.map((_, i) => String(i + 1)),
      columns: ["Model", ...table.columns.toSpliced(3, 0, "Test")],
      cells: [
        models.map((model) => escaped(deparse(formulaOf(model).right))),
        ...numbers.toSpliced(
          3,
          0,
          models.map((_, i) => (i > 0 ? `${i} vs ${i + 1}` : "")),
        ),
      ],
    });
    return [heading[0], escaped(heading[1]), grid].join("\n");
  });
}
