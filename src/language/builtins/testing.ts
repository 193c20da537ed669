import { denseColumns } from "../../design/design";
import { TildefitError } from "../../errors";
import { EXACT_FIT } from "../../estimate/exact";
import { logLikelihoodOf } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import { isCapable } from "../../fitted/conventions";
import { checkComparable } from "../../inference/comparison";
import { checkGlm, isGlmFit } from "../../inference/fitted-model";
import { unaliased } from "../../inference/wald";
import { cholesky, solveCholesky } from "../../linalg/cholesky";
import { inputOf } from "../../models/inputs";
import type { Model } from "../../models/model";
import { chiSquaredCdf } from "../../numeric/distributions";
import { centred, crossed, meanOf, present, varianceOf } from "../../numeric/samples";
import { normalCdf } from "../../numeric/special";
import { sumOf } from "../../numeric/sums";
import { deparse } from "../../parser/deparse";
import { printGrid } from "../../report/layout";
import { formatNumbers, formatPValues } from "../../report/numbers";
import { printSingleTest, type SingleTest } from "../../report/single-test";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtins } from "../builtin";
import { listValue, namedValue, numberValue, printed, textValue, type Value } from "../value";

/** A test as a script holds it, with R's fields and any `more`. */
export function testValue(test: SingleTest, more?: Record<string, Value>): Value {
  const { statistic, df, pValue, interval, estimate, method } = test;
  const fields = listValue({
    statistic: numberValue(statistic[1], [statistic[0]]),
    parameter: df === undefined ? undefined : numberValue(df, ["df"]),
    "p.value": numberValue(pValue),
    "conf.int": interval && numberValue(interval.ends),
    estimate: estimate && namedValue(estimate),
    method: textValue(method),
    ...more,
  });
  return printed(fields, () => printSingleTest(test));
}

function unweighted(args: Arguments, parameter: string, wanted: string, isWanted: (model: Model) => boolean): Model {
  const model = args.model(parameter);
  if (isWanted(model) && !inputOf(model, "weight")) return model;
  throw new TildefitError("unsupported", `${args.call.name}() needs ${wanted}, without weights.`);
}

/** Regresses the squared residuals on the model's own columns (Breusch and Pagan, 1979; Koenker, 1981). */
function breuschPagan(args: Arguments): Value {
  const hasSlopes = ({ fit }: Model): boolean =>
    fit.conventions.sumsOfSquares === true && fit.predictors[0].design.intercept && fit.rank > 1;
  const model = unweighted(args, "formula", "a fit of lm() with an intercept and a term", hasSlopes);
  const fit = checkGlm(model.fit, "bptest()");
  if (fit.dispersion === 0) throw new TildefitError("bad-data", EXACT_FIT);
  const squares = present(model.residuals()).map((residual) => residual ** 2);
  const all = denseColumns(fit.predictors[0].design, fit.frame, model.training("bptest()").chunk, args.context);
  const columns = unaliased(fit).slice(1).map((j) => centred(all[j])); // prettier-ignore
  const gram = Float64Array.from(columns.flatMap((a) => (args.context.tick(), columns.map((b) => crossed(a, b)))));
  const response = centred(squares);
  const products = Float64Array.from(columns, (column) => crossed(column, response));
  const explained = crossed(solveCholesky(cholesky(gram, columns.length), products), products);
  const isStudentized = args.optional("studentize", "flag") ?? true;
  const statistic = explained / (isStudentized ? crossed(response) / fit.nobs : 2 * meanOf(squares) ** 2);
  return testValue({
    method: `${isStudentized ? "studentized " : ""}Breusch-Pagan test`,
    dataName: deparse(args.required("formula")),
    statistic: ["BP", statistic],
    df: columns.length,
    pValue: chiSquaredCdf(statistic, columns.length, true),
  });
}

/** Tests whether the variance of counts is a multiple above 1 of their mean (Cameron and Trivedi, 1990). */
function overdispersion(args: Arguments): Value {
  const isPoisson = ({ fit }: Model): boolean => isGlmFit(fit) && fit.family.name === "poisson";
  const model = unweighted(args, "object", "a Poisson GLM", isPoisson);
  const counts = inputOf(model, "y")!;
  const excess = present(model.fitted()).map((mean, row) => ((counts[row] - mean) ** 2 - counts[row]) / mean);
  const z = meanOf(excess) / Math.sqrt(varianceOf(excess) / excess.length);
  return testValue({
    method: "Overdispersion test",
    dataName: deparse(args.required("object")),
    statistic: ["z", z],
    pValue: normalCdf(-z),
    alternative: "true dispersion is greater than 1",
    estimate: { names: ["dispersion"], values: [1 + meanOf(excess)] },
  });
}

/** Compares the log-likelihoods of two models row by row (Vuong, 1989). */
function vuong(args: Arguments): void {
  const hasDensity = ({ fit }: Model): boolean =>
    !fit.family.estimatesDispersion && isCapable(fit, "terms") && logLikelihoodOf(fit.family) !== undefined;
  const models = ["m1", "m2"].map((parameter) => unweighted(args, parameter, "models of counts", hasDensity));
  checkComparable(models);
  const [ownCounts, otherCounts] = models.map((model) => inputOf(model, "y")!);
  if (ownCounts.some((count, row) => count !== otherCounts[row]))
    args.refuse("m2", "fitted to the rows of m1, in their order");
  const [first, second] = models.map(
    (model) => evaluateAt(model.fit, [logLikelihoodOf(model.fit.family)!], model.training("vuong()").chunk)[0],
  );
  const gains = first.map((own, row) => own - second[row]);
  // As in the pscl package, the corrections do not count a theta.
  const extra = unaliased(models[0].fit).length - unaliased(models[1].fit).length;
  const statistics = [0, extra, (extra * Math.log(gains.length)) / 2].map(
    (penalty) => (sumOf(gains) - penalty) / Math.sqrt(gains.length * varianceOf(gains)),
  );
  const table = printGrid({
    rows: ["Raw", "AIC-corrected", "BIC-corrected"],
    columns: ["Vuong z-statistic", "H_A", "p-value"],
    cells: [
      formatNumbers(statistics),
      statistics.map((z) => (z > 0 ? "model1 > model2" : "model2 > model1")),
      formatPValues(statistics.map((z) => normalCdf(-Math.abs(z)))),
    ],
  });
  args.session.write(`Vuong's test of non-nested models\n\n${table}\n`);
}

/** Tests of a model's variance, and of models that are not nested. */
export const varianceTests: Builtins = {
  bptest: builtin("formula, studentize", breuschPagan),
  vuong: command("m1, m2", vuong),
  dispersiontest: builtin("object", overdispersion),
};
