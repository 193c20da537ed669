import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { template } from "../../expr/substitute";
import { linkNamed } from "../../families/links";
import type { ModelKind } from "../../models/kind";
import { choiceOption, nAGQ, solverOptions } from "../../models/options";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { runSync } from "../../task";
import { countDistributions, countsOf, zeroDistributions, zeroLinks, type TwoPart } from "../two-part/family";
import { twoPartKind, type TwoPartSettings } from "../two-part/kind";
import type { TwoPartModel } from "../two-part/model";
import { thetasOf, thetaText } from "../two-part/summary";

interface Settings extends TwoPartSettings {
  /** The default is `"binomial"`. With a family of counts, the hurdle is cleared when a second count is positive. */
  readonly zeroDist?: TwoPart["zeroDist"];
}

/** The options of `hurdle`. */
export interface HurdleOptions<Source = Data> extends ModelOptions<Source>, Settings {}

/** Zeros from one process, and positive counts from a family that is truncated at zero (Mullahy, 1986). */
export const hurdleKind: ModelKind<"hurdle", Settings, TwoPartModel> = twoPartKind({
  name: "hurdle",
  noun: "a hurdle model",
  options: {
    dist: choiceOption(countDistributions),
    zeroDist: choiceOption(zeroDistributions),
    link: choiceOption(zeroLinks),
    ...solverOptions,
    nAGQ,
  },
  process({ dist, zeroDist, link }, { logDensity, logZero }) {
    const second = zeroDist === "binomial" ? undefined : countsOf(zeroDist, "zero");
    const logStop = second?.logZero ?? template("log(1 - zero)");
    const logPass = second ? template("log1mexp(logStop)", { logStop }) : template("log(zero)");
    // The chance of a positive count, over that in the count's own family.
    const logFactor = template("logPass - log1mexp(logZero)", { logPass, logZero });
    const factor = template("exp(logFactor)", { logFactor });
    return {
      name: `hurdle ${dist}`,
      zero: { name: "zero", link: linkNamed(second ? "log" : link), start: template("ifelse(y > 0, 0.7, 0.15)") },
      constants: second?.constants ?? [],
      logDensity: template("ifelse(y == 0, logStop, logFactor + logDensity)", { logStop, logFactor, logDensity }),
      factor,
      relevance: template("y > 0"),
      prediction: factor,
    };
  },
  headings({ dist, zeroDist, link }) {
    const zero = zeroDist === "binomial" ? `binomial with ${link} link` : `censored ${zeroDist} with log link`;
    return [`Count model coefficients (truncated ${dist} with log link):`, `Zero hurdle model coefficients (${zero}):`];
  },
  gap: [],
  thetaLines(fit) {
    const thetas = thetasOf(fit).map(([part, theta]) => `${part} = ${thetaText(theta)}`);
    return thetas.length > 0 ? [`Theta: ${thetas.join(", ")}`] : [];
  },
});

/** Fits positive counts, and after the `|`, whether a count is positive at all: `hurdle("y ~ x | z", { data })`. */
export function hurdle(formula: FormulaLike, options: HurdleOptions): TwoPartModel {
  return runSync(fitTyped(hurdleKind, formula, options));
}

/** `hurdle`, for streams and databases too. */
export function hurdleAsync(formula: FormulaLike, options: HurdleOptions<DataSource>): Promise<TwoPartModel> {
  return runOnSource(fitTyped(hurdleKind, formula, options));
}
