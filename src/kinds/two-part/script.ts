import type { Theta } from "../../families/negative-binomial";

import type { Model } from "../../models/model";
import { NegativeBinomialModel } from "../negative-binomial";
import { TwoPartModel } from "./model";
import { twoPartTables } from "./summary";
import { integerValue, listValue, matrixValue, namedValue, numberValue, type Value } from "../../language/value";

type Fields = Record<string, Value | (() => Value) | undefined>;

/** A figure of each theta. Those of a hurdle are named by their part. */
function thetaValue({ fit }: TwoPartModel, figure: (theta: Theta) => number): Value {
  const thetas = Object.entries({ count: fit.theta, zero: fit.zeroTheta }).filter(([, theta]) => theta);
  const names = fit.kind === "hurdle" ? thetas.map(([part]) => part) : undefined;
  return thetas.length > 0
    ? numberValue(
        thetas.map(([, theta]) => figure(theta as Theta)),
        names,
      )
    : null;
}

/** One part's coefficients, without the part's name before theirs. */
export function partCoefficients({ fit }: TwoPartModel, part: "count" | "zero"): Value {
  const { rows = [], values } = twoPartTables({ ...fit, theta: undefined, zeroTheta: undefined })[
    Number(part === "zero")
  ];
  return namedValue({ names: [...rows], values: values.map(([estimate]) => estimate) });
}

/** What `$` reads from a model of counts beside the usual, under the names that MASS and pscl use. */
export function countFields(model: Model): Fields {
  if (model instanceof NegativeBinomialModel) {
    return {
      theta: numberValue(model.theta),
      "SE.theta": numberValue(model.seTheta),
      twologlik: () => numberValue(2 * model.logLik),
    };
  }
  if (!(model instanceof TwoPartModel)) return {};
  return {
    coefficients: () => listValue({ count: partCoefficients(model, "count"), zero: partCoefficients(model, "zero") }),
    theta: thetaValue(model, ({ estimate }) => estimate),
    "SE.logtheta": thetaValue(model, ({ estimate, stdError }) => stdError / estimate),
    vcov: () => matrixValue(model.vcov()),
    n: integerValue(model.nobs),
    loglik: () => numberValue(model.logLik),
  };
}

/** The same for its summary, where the coefficients of each part are a table. */
export function countSummaryFields(model: Model): Fields {
  if (!(model instanceof TwoPartModel)) return countFields(model);
  const [count, zero] = twoPartTables(model.fit).map(matrixValue);
  return { ...countFields(model), coefficients: listValue({ count, zero }) };
}
