import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { template } from "../../expr/substitute";
import { linkNamed } from "../../families/links";
import type { ModelKind } from "../../models/kind";
import { choiceOption, nAGQ, solverOptions } from "../../models/options";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { name } from "../../parser/expr";
import { runSync } from "../../task";
import { countDistributions, zeroLinks } from "../two-part/family";
import { twoPartKind, type TwoPartSettings } from "../two-part/kind";
import type { TwoPartModel } from "../two-part/model";
import { thetaText } from "../two-part/summary";

/** The options of `zeroinfl`. */
export interface ZeroinflOptions<Source = Data> extends ModelOptions<Source>, TwoPartSettings {}

/** Counts to whose own zeros more are added, with the chance `zero` (Lambert, 1992). */
export const zeroinflKind: ModelKind<"zeroinfl", TwoPartSettings, TwoPartModel> = twoPartKind({
  name: "zeroinfl",
  noun: "a zero-inflated model",
  options: { dist: choiceOption(countDistributions), link: choiceOption(zeroLinks), ...solverOptions, nAGQ },
  process: ({ dist, link }, { logDensity }) => ({
    name: `zeroinfl ${dist}`,
    zero: { name: "zero", link: linkNamed(link), start: template("ifelse(y == 0, 0.7, 0.15)") },
    constants: [],
    logDensity: template("logaddexp(ifelse(y == 0, log(zero), -Inf), log(1 - zero) + logDensity)", { logDensity }),
    factor: template("1 - zero"),
    relevance: template("ifelse(y > 0, 1, 0.1)"),
    prediction: name("zero"),
  }),
  headings: ({ dist, link }) => [
    `Count model coefficients (${dist} with log link):`,
    `Zero-inflation model coefficients (binomial with ${link} link):`,
  ],
  gap: [""],
  thetaLines: ({ theta }) => (theta ? [`Theta = ${thetaText(theta)} `] : []),
});

/** Fits counts with extra zeros. After the `|` come the predictors of those: `zeroinfl("y ~ x | z", { data })`. */
export function zeroinfl(formula: FormulaLike, options: ZeroinflOptions): TwoPartModel {
  return runSync(fitTyped(zeroinflKind, formula, options));
}

/** `zeroinfl`, for streams and databases too. */
export function zeroinflAsync(formula: FormulaLike, options: ZeroinflOptions<DataSource>): Promise<TwoPartModel> {
  return runOnSource(fitTyped(zeroinflKind, formula, options));
}
