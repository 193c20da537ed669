import { substitute, template } from "../../expr/substitute";
import type { Family, Parameter } from "../../families/family";
import { linkNamed } from "../../families/links";
import { overdispersed } from "../../families/negative-binomial";
import { poisson } from "../../families/poisson";
import { name, number, type Expr } from "../../parser/expr";

export const countDistributions = ["poisson", "negbin", "geometric"] as const;
export const zeroDistributions = ["binomial", ...countDistributions] as const;
export const zeroLinks = ["logit", "probit", "cloglog", "cauchit", "log"] as const;

/** A model of counts whose zeros have a process of their own. */
export interface TwoPart {
  readonly dist: (typeof countDistributions)[number];
  /** A hurdle may also be cleared by a second count, when that is positive. */
  readonly zeroDist: (typeof zeroDistributions)[number];
  /** Of the binomial. */
  readonly link: (typeof zeroLinks)[number];
}

export interface Counts {
  readonly constants: readonly Parameter[];
  readonly logDensity: Expr;
  /** The log of the probability of a zero. */
  readonly logZero: Expr;
  readonly variance: Expr;
  readonly cdf: Expr;
}

/** A family of counts, with its mean as the parameter `role`. */
export function countsOf(dist: TwoPart["dist"], role: "count" | "zero"): Counts {
  const family = dist === "poisson" ? poisson() : overdispersed({ theta: dist === "geometric" ? 1 : undefined });
  const names = [role, role === "count" ? "theta" : "zero_theta"];
  const renaming = new Map<string, Expr>(family.parameters.map((parameter, k) => [parameter.name, name(names[k])]));
  const logDensity = substitute(family.logDensity as Expr, renaming);
  return {
    constants: family.parameters.slice(1).map((parameter): Parameter => ({ ...parameter, name: names[1] })),
    logDensity,
    logZero: substitute(logDensity, new Map([["y", number(0)]])),
    variance: substitute(family.variance as Expr, renaming),
    cdf: substitute(family.cdf as Expr, renaming),
  };
}

/** How the zeros of a two-part model arise. Each positive count has its own family's probability times one factor. */
export interface ZeroProcess {
  readonly name: string;
  readonly zero: Parameter;
  /** Any constants of its own. */
  readonly constants: readonly Parameter[];
  readonly logDensity: Expr;
  readonly factor: Expr;
  /** How much each row counts towards the start of the counts' coefficients. */
  readonly relevance: Expr;
}

/** The family of a two-part model. Its parameters are `count` and `zero`, which formulas drive, and then any thetas. */
export function twoPartFamily(counts: Counts, process: ZeroProcess): Family {
  const { name, zero, logDensity, factor, relevance } = process;
  const count = { name: "count", link: linkNamed("log"), start: template("y + 0.3"), relevance };
  return {
    name,
    parameters: [count, zero, ...counts.constants, ...process.constants],
    logDensity,
    cdf: template("1 - factor * (1 - cdf)", { factor, cdf: counts.cdf }),
    mean: template("factor * count", { factor }),
    variance: template("factor * (variance + (1 - factor) * count^2)", { factor, variance: counts.variance }),
    support: poisson().support,
    estimatesDispersion: false,
  };
}
