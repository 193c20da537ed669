import { isNumber, minus, negative, ONE, over, plus, times, weigh, ZERO } from "../../expr/algebra";
import { substitute, template } from "../../expr/substitute";
import { isGlmFamily, perFamily, predictorOf } from "../../families/family";
import { logLikelihoodOf, lossOf, meanOf, type Loss } from "../../families/loss";
import { scaleOf } from "../../families/scale";
import { glmTerms } from "../../families/scoring";
import { call, name, type Expr, type NameExpr } from "../../parser/expr";
import { asComponent, caseWeightOf, domainOf, forOneCase } from "./component-family";
import { givenEntry, type Component, type MixtureFamily } from "./family";

/** One component in one row, in terms of the mixture's linear predictors. */
export interface ComponentTerms {
  readonly logDensity: Expr;
  readonly mean: Expr;
  /** 1 in the rows where it has a density. */
  readonly domain: Expr;
  /** Derivatives of its log-density plus its log-odds, in the mixture's parameters. */
  gradient(u: number): Expr;
  hessian(u: number, v: number): Expr;
  /** A positive stand-in for minus the Hessian within one of its own parameters, for the M step. */
  information(u: number, v: number): Expr;
}

/** The per-row quantities of a mixture. */
export interface MixtureTerms {
  readonly components: readonly ComponentTerms[];
  readonly priors: readonly Expr[];
  readonly logPriors: readonly Expr[];
  readonly posteriors: readonly Expr[];
  /** Of a row that counts once. */
  readonly logDensity: Expr;
  readonly caseWeight: Expr;
  /** How many times a row's mixing weight counts: once for each case, or once for its whole group. */
  readonly priorWeight: Expr;
}

/** What a row of a grouped mixture is told of its group: 1 over its cases, its log-likelihood a case, and its posteriors. */
export const PER_CASE = name(".perCase");
export const GROUP_LOG_DENSITY = name(".groupLogDensity");
export const groupPosterior = (component: number): NameExpr => name(`.posterior${component}`);

const sum = (terms: readonly Expr[]): Expr => terms.reduce(plus, ZERO);

/** log Σ exp(term), and each term's share of the sum, with one exponential a term. */
function logSumExp(terms: readonly Expr[]): { value: Expr; shares: Expr[] } {
  if (terms.length === 1) return { value: terms[0], shares: [ONE] };
  const top = terms.reduce((most, term) => call("pmax", most, term));
  const powers = terms.map((term) => call("exp", minus(term, top)));
  const total = sum(powers);
  const inverse = over(ONE, total);
  return { value: plus(top, call("log", total)), shares: powers.map((power) => times(power, inverse)) };
}

/** The log-density of one case of a family with its derivatives, in the family's own linear predictors. */
const derivativesOf = perFamily((family: Component["family"]) => {
  const own = asComponent(family);
  const derivatives = lossOf(forOneCase(family, logLikelihoodOf(own) as Expr), own.parameters.length);
  const scale = scaleOf(family);
  const information = derivatives.hessian.map((row, i): Expr => {
    if (!isGlmFamily(family)) return call("abs", row[i]);
    if (i > 0) return negative(row[i]);
    const expected = forOneCase(family, glmTerms(family).information);
    return scale
      ? times(expected, template("exp(-power * eta)", { power: scale.power, eta: predictorOf(1) }))
      : expected;
  });
  return { ...derivatives, information, mean: meanOf(own) };
});

function componentTerms({ family, indices, odds }: Component, mixture: MixtureFamily): ComponentTerms {
  const { value, gradient, hessian, information, mean } = derivativesOf(family);
  const { common, isGrouped } = mixture;
  const renamed = new Map<string, Expr>(indices.map((place, i) => [predictorOf(i).name, predictorOf(place)]));
  if (common !== undefined) renamed.set(predictorOf(0).name, plus(predictorOf(indices[0]), predictorOf(common)));
  const ownIndex = (u: number): number => (u === common ? 0 : indices.indexOf(u));
  const placed = (expr: Expr | undefined): Expr => (expr ? substitute(expr, renamed) : ZERO);
  const domain = domainOf(family, mixture.support);
  const ownGradient = gradient.map(placed);
  return {
    logDensity: domain ? template("ifelse(domain, value, -Inf)", { domain, value: placed(value) }) : placed(value),
    mean: placed(mean),
    domain: domain ?? ONE,
    gradient: (u) => (u !== odds ? (ownGradient[ownIndex(u)] ?? ZERO) : isGrouped ? PER_CASE : ONE),
    hessian(u, v) {
      const [i, j] = [ownIndex(u), ownIndex(v)];
      return placed(hessian[Math.max(i, j)]?.[Math.min(i, j)]);
    },
    information: (u, v) => (ownIndex(u) === ownIndex(v) ? placed(information[ownIndex(u)]) : ZERO),
  };
}

export const mixtureTerms = perFamily((family: MixtureFamily): MixtureTerms => {
  const components = family.components.map((component) => componentTerms(component, family));
  const logOdds = family.components.map(({ odds }) => (odds === undefined ? ZERO : predictorOf(odds)));
  const prior = logSumExp(logOdds);
  const logPriors = logOdds.map((own) => minus(own, prior.value));
  const joint = family.isGrouped
    ? { value: GROUP_LOG_DENSITY, shares: components.map((_, j) => groupPosterior(j)) }
    : logSumExp(components.map(({ logDensity }, j) => plus(logDensity, logPriors[j])));
  const caseWeight = caseWeightOf(family);
  const priorWeight = family.isGrouped ? times(caseWeight, PER_CASE) : caseWeight;
  return {
    components,
    priors: prior.shares,
    logPriors,
    posteriors: joint.shares,
    logDensity: joint.value,
    caseWeight,
    priorWeight,
  };
});

/** Σ shareⱼ termⱼ over the components that have parameter `u`. A share of 0 cancels even an infinite term. */
function averaged(
  family: MixtureFamily,
  shares: readonly Expr[],
  u: number,
  term: (own: ComponentTerms) => Expr,
): Expr {
  const { components } = mixtureTerms(family);
  return sum(family.parameters[u].owners.map((j) => weigh(shares[j], term(components[j]))));
}

function lowerTriangle({ parameters }: MixtureFamily, entry: (u: number, v: number) => Expr): Expr[][] {
  return parameters.map((_, u) => Array.from({ length: u + 1 }, (_, v) => entry(u, v)));
}

/** The Hessian of the multinomial logit, which joins the log-odds to each other. */
function oddsHessian(family: MixtureFamily, u: number, v: number): Expr {
  const { priors, priorWeight } = mixtureTerms(family);
  const [first, second] = [family.parameters[u], family.parameters[v]];
  if (first.kind !== "odds" || second.kind !== "odds") return ZERO;
  const own = times(priorWeight, priors[first.owners[0]]);
  return times(own, minus(u === v ? ONE : ZERO, priors[second.owners[0]]));
}

/** Allows for any late entry in the value and the gradient. */
function entered({ hasLateEntry }: MixtureFamily, loss: Loss): Loss {
  return hasLateEntry ? { ...loss, value: givenEntry(loss.value), gradient: loss.gradient.map(givenEntry) } : loss;
}

/** Minus the log-likelihood with its gradient, and the Hessian that it would have if the components were known. */
export const completeLoss = perFamily((family: MixtureFamily): Loss => {
  const { priors, posteriors, logDensity, caseWeight, priorWeight } = mixtureTerms(family);
  const shares = posteriors.map((posterior) => times(caseWeight, posterior));
  return entered(family, {
    value: times(negative(caseWeight), logDensity),
    gradient: family.parameters.map(({ kind, owners }, u) => {
      const expected = kind === "odds" ? times(priorWeight, priors[owners[0]]) : ZERO;
      return plus(
        expected,
        averaged(family, shares, u, (own) => negative(own.gradient(u))),
      );
    }),
    hessian: lowerTriangle(family, (u, v) => {
      return plus(
        oddsHessian(family, u, v),
        averaged(family, shares, u, (own) => own.information(u, v)),
      );
    }),
  });
});

/**
 * Minus the log-likelihood with its exact derivatives: the complete information less the variance of the complete
 * score (Louis 1982). Between two components that is one product, where differentiating the log-sum would give many.
 * Within groups the variance is no sum over rows, and is left to `mixtureProblem`.
 */
export const mixtureLoss = perFamily((family: MixtureFamily): Loss => {
  const { posteriors, caseWeight } = mixtureTerms(family);
  const shares = posteriors.map((posterior) => times(caseWeight, posterior));
  const [weighted, scores] = [shares, posteriors].map((by) =>
    family.parameters.map((_, u) => averaged(family, by, u, (own) => own.gradient(u))),
  );
  const hessian = lowerTriangle(family, (u, v) => {
    if (family.isGrouped)
      return minus(
        oddsHessian(family, u, v),
        averaged(family, shares, u, (own) => own.hessian(u, v)),
      );
    const within = averaged(family, shares, u, (own) => {
      const product = isNumber(own.gradient(v), 0) ? ZERO : times(own.gradient(u), own.gradient(v));
      return plus(product, own.hessian(u, v));
    });
    return plus(minus(times(weighted[u], scores[v]), within), oddsHessian(family, u, v));
  });
  return {
    ...completeLoss(family),
    hessian: family.hasLateEntry ? hessian.map((row) => row.map(givenEntry)) : hessian,
  };
});

/** The variable that holds each row's given share in a component. */
export const membershipName = (component: number): string => `.member${component}`;

/** The loss of weighted fits of the components to given shares of the rows. It leaves the log-odds alone. */
export const membershipLoss = perFamily((family: MixtureFamily): Loss => {
  const { components, caseWeight } = mixtureTerms(family);
  const shares = components.map(({ domain }, j) => times(times(caseWeight, domain), name(membershipName(j))));
  return entered(family, {
    value: negative(sum(components.map(({ logDensity }, j) => weigh(shares[j], logDensity)))),
    gradient: family.parameters.map(({ kind }, u) => {
      return kind === "odds" ? ZERO : averaged(family, shares, u, (own) => negative(own.gradient(u)));
    }),
    hessian: lowerTriangle(family, (u, v) => averaged(family, shares, u, (own) => own.information(u, v))),
  });
});
