import { times } from "../expr/algebra";
import { namesIn, substitute, template } from "../expr/substitute";
import { name, type Expr } from "../parser/expr";
import { perFamily, type Family, type Scale } from "./family";
import { linkNamed } from "./links";

/** The parameter that stands for a family's dispersion, if its density reads one. */
export const scaleOf = perFamily((family: Family): Scale | undefined =>
  family.logDensity && namesIn(family.logDensity).has("dispersion")
    ? (family.scale ?? { name: "dispersion", power: 1 })
    : undefined,
);

/** The family with its dispersion as one more parameter, the last, to be estimated by maximum likelihood. */
export const withScale = perFamily((family: Family): Family => {
  const scale = scaleOf(family);
  if (!scale) return family;
  const dispersion = template("scale^power", { scale: name(scale.name), power: scale.power });
  const scaled = (expr?: Expr): Expr | undefined => expr && substitute(expr, new Map([["dispersion", dispersion]]));
  return {
    ...family,
    parameters: [...family.parameters, { name: scale.name, link: linkNamed("log") }],
    logDensity: scaled(family.logDensity),
    cdf: scaled(family.cdf),
    quantile: scaled(family.quantile),
    variance: family.variance && times(dispersion, family.variance),
    deviance: undefined,
    scale: undefined,
    estimatesDispersion: false,
  };
});
