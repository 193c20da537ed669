import { perFamily, predictorOf, type Family } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import { meanOf } from "../../families/loss";
import { name, type Expr } from "../../parser/expr";

/** The linear predictor, the mean if the family has one, and each parameter under its name. */
export const familyPredictions = perFamily((family: Family): Record<string, Expr> => {
  const scale = new LinkScale(family.parameters);
  const predictions: Record<string, Expr> = { link: predictorOf(0) };
  if (!family.lacksMean?.()) predictions.response = meanOf(family);
  for (const parameter of family.parameters)
    if (parameter.name !== "response") predictions[parameter.name] = scale.rewrite(name(parameter.name));
  return predictions;
});
