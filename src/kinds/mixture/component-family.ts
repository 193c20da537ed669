import { TildefitError } from "../../errors";
import { ONE, simplify } from "../../expr/algebra";
import { substitute, template } from "../../expr/substitute";
import { isGlmFamily, perFamily, type Family } from "../../families/family";
import { WEIGHT } from "../../families/loss";
import { withScale } from "../../families/scale";
import { glmTerms } from "../../families/scoring";
import type { Support } from "../../families/supports";
import { call, name, type Expr } from "../../parser/expr";

const TRIALS = name("trials");
const PER_TRIAL = call("/", WEIGHT, TRIALS);

const countsTrials = ({ support }: Pick<Family, "support">): boolean => support.name === "proportion";

/** Whether the density is a probability, and so cannot grow without limit. */
export const isDiscrete = (family: Pick<Family, "support">): boolean =>
  countsTrials(family) || family.support.name === "count";

/** Whether one step of weighted least squares fits the family's mean exactly. */
export const isLeastSquares = (family: Family): boolean => isGlmFamily(family) && glmTerms(family).isLinear;

/** How many times a row counts. All of a row's trials come from one component, so they stay inside its density. */
export const caseWeightOf = (family: Pick<Family, "support">): Expr => (countsTrials(family) ? PER_TRIAL : WEIGHT);

/** How many cases a row is evidence of. A weight below 1 lessens a row's say, but the row was still seen. */
export const caseCountOf = perFamily((family: Family): Expr => call("pmax", caseWeightOf(family), ONE));

/** One of a family's expressions, for a row that counts once. */
export function forOneCase(family: Family, expr: Expr): Expr {
  const trials = countsTrials(family) ? TRIALS : ONE;
  return simplify(substitute(expr, new Map(["weight", "trials"].map((variable) => [variable, trials]))));
}

/** A family as a component has it: a dispersion becomes one more parameter, the last. */
export const asComponent = perFamily((family: Family): Family & { readonly logDensity: Expr } => {
  const { logDensity, cdf, mean, support, parameters } = withScale(family);
  if (!logDensity) {
    throw new TildefitError("bad-family", `The ${family.name} family has no density, so it cannot be in a mixture.`);
  }
  return { name: family.name, parameters, logDensity, cdf, mean, support, estimatesDispersion: false };
});

/** The responses that any of the families can have. */
export function supportOfAll(families: readonly Family[]): Support {
  const [first] = families;
  const isNamed = (family: Family): boolean => family.support.name !== "custom";
  const other = families.find(
    (family) =>
      countsTrials(family) !== countsTrials(first) ||
      families.some((known) => isNamed(family) && isNamed(known) && isDiscrete(family) !== isDiscrete(known)),
  );
  if (other) {
    const names = [...new Set(families.map((family) => family.name))].join(" and ");
    throw new TildefitError("bad-family", `${names} cannot be mixed: they describe different kinds of response.`);
  }
  if (families.every((family) => family === first || (isNamed(family) && family.support.name === first.support.name))) {
    return first.support;
  }
  const rules = families.flatMap((family) => family.support.required ?? []);
  if (rules.length < families.length) return { name: "real", mean: "real" };
  const holds = rules.map((rule) => rule.holds).reduce((a, b) => template("a | b", { a, b }));
  const complaint = [...new Set(rules.map((rule) => rule.complaint))].join(" or ");
  return { name: "custom", mean: "real", required: { holds, complaint } };
}

/** The rows in which a component has a density, where the mixture allows others too. */
export function domainOf({ support }: Family, whole: Support): Expr | undefined {
  return support === whole || (support.name === whole.name && whole.name !== "custom")
    ? undefined
    : support.required?.holds;
}
