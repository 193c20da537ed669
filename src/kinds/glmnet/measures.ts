import { TildefitError } from "../../errors";
import { pathLoss } from "../../estimate/path-problem";
import { substitute, template } from "../../expr/substitute";
import { isGlmFamily } from "../../families/family";
import { meanOf } from "../../families/loss";
import { checkMean } from "../../fitted/predict";
import type { Expr } from "../../parser/expr";
import type { ChosenFamily, CvSettings } from "./options";

/** A measure of how well rows are predicted. */
export interface Measure {
  readonly name: string;
  /** Each row's error times its weight. Without one it is the area under the ROC curve, of which more is better. */
  readonly error?: Expr;
}

const DEVIANCES: Record<string, string | undefined> = { binomial: "Binomial Deviance", poisson: "Poisson Deviance" };

/** glmnet's measures. For the text "binomial" it adds up the errors of both classes, and keeps probabilities off 0 and 1. */
export function measureOf(type: CvSettings["typeMeasure"], { family, isText }: ChosenFamily): Measure {
  const isTwoClasses = isText && family.name === "binomial";
  const rowError = (text: string): Expr =>
    template(`weight * (${text})`, { mu: meanOf(family), classes: isTwoClasses ? 2 : 1 });
  if (type === "class" || type === "auc") {
    if (family.support.name !== "proportion")
      throw new TildefitError(
        "bad-argument",
        `type.measure "${type}" is for binomial responses, not the ${family.name} family.`,
      );
    return type === "auc"
      ? { name: "AUC" }
      : { name: "Misclassification Error", error: rowError("ifelse(mu > 0.5, 1 - y, y)") };
  }
  if (type === "mse" || type === "mae" || (isText && family.name === "gaussian")) {
    checkMean(family);
    if (family.uncensored)
      throw new TildefitError("bad-argument", `type.measure "${type}" is not for a censored response.`);
    return type === "mae"
      ? { name: "Mean Absolute Error", error: rowError("classes * abs(y - mu)") }
      : { name: "Mean-Squared Error", error: rowError("classes * (y - mu)^2") };
  }
  const name = (isText && DEVIANCES[family.name]) || (isGlmFamily(family) ? "GLM Deviance" : "-2 log-likelihood");
  if (!isTwoClasses) return { name, error: template("2 * loss", { loss: pathLoss(family).value }) };
  const clipped = new Map([
    [family.parameters[0].name, template("pmin(pmax(mu, 1e-5), 1 - 1e-5)", { mu: meanOf(family) })],
  ]);
  return { name, error: template("weight * deviance", { deviance: substitute(family.deviance as Expr, clipped) }) };
}

/** The chance that a success has a higher score than a failure, with a tie counted as half. NaN without both. */
export function areaUnderCurve(scores: Float64Array, y: Float64Array, weights: Float64Array): number {
  const order = Int32Array.from(scores.keys()).sort((a, b) => scores[a] - scores[b]);
  let [area, successes, failures] = [0, 0, 0];
  for (let i = 0; i < order.length;) {
    let [tiedSuccesses, tiedFailures] = [0, 0];
    const score = scores[order[i]];
    do {
      tiedSuccesses += weights[order[i]] * y[order[i]];
      tiedFailures += weights[order[i]] * (1 - y[order[i]]);
    } while (++i < order.length && scores[order[i]] === score);
    area += tiedSuccesses * (failures + tiedFailures / 2);
    successes += tiedSuccesses;
    failures += tiedFailures;
  }
  return area / (successes * failures);
}
