import { substitute, template } from "../../expr/substitute";
import { name, number, type Expr } from "../../parser/expr";
import type { Family, Parameter } from "../../families/family";
import { linkNamed, type Link } from "../../families/links";
import { overdispersed } from "../../families/negative-binomial";
import { poisson } from "../../families/poisson";

export const countDistributions = ["poisson", "negbin", "geometric"] as const;
export const zeroDistributions = ["binomial", ...countDistributions] as const;
export const zeroLinks = ["logit", "probit", "cloglog", "cauchit", "log"] as const;

/** A model of counts whose zeros have a process of their own. */
export interface TwoPart {
  /** `zeroinfl` adds zeros to the counts' own (Lambert 1992). In `hurdle` the counts have none (Mullahy 1986). */
  readonly kind: "zeroinfl" | "hurdle";
  readonly dist: (typeof countDistributions)[number];
  /** A hurdle may also be cleared by a second count, when that is positive. */
  readonly zeroDist: (typeof zeroDistributions)[number];
  /** Of the binomial. */
  readonly link: (typeof zeroLinks)[number];
}

/** Its parameters are `count` and `zero`, which formulas drive, and then any thetas. */
export interface TwoPartFamily extends Family {
  /** The chance of an extra zero; or for a hurdle, the chance of a positive count over that in the count's own family. */
  readonly zero: Expr;
}

interface Counts {
  readonly constants: readonly Parameter[];
  readonly logDensity: Expr;
  /** The log of the probability of a zero. */
  readonly logZero: Expr;
  readonly variance: Expr;
}

/** A family of counts, with its mean as the parameter `role`. */
function countsOf(dist: TwoPart["dist"], role: "count" | "zero"): Counts {
  const family = dist === "poisson" ? poisson() : overdispersed({ theta: dist === "geometric" ? 1 : undefined });
  const names = [role, role === "count" ? "theta" : "zero_theta"];
  const renaming = new Map<string, Expr>(family.parameters.map((parameter, k) => [parameter.name, name(names[k])]));
  const logDensity = substitute(family.logDensity as Expr, renaming);
  return {
    constants: family.parameters.slice(1).map((parameter): Parameter => ({ ...parameter, name: names[1] })),
    logDensity,
    logZero: substitute(logDensity, new Map([["y", number(0)]])),
    variance: substitute(family.variance as Expr, renaming),
  };
}

const parameter = (role: string, link: Link, start: string): Parameter => ({
  name: role,
  link,
  start: template(start),
});

function build({ kind, dist, zeroDist, link }: TwoPart): TwoPartFamily {
  const { constants, ...counts } = countsOf(dist, "count");
  const second = zeroDist === "binomial" ? undefined : countsOf(zeroDist, "zero");
  const isInflated = kind === "zeroinfl";
  const logStop = second?.logZero ?? template("log(1 - zero)");
  const logPass = second ? template("log1mexp(logStop)", { logStop }) : template("log(zero)");

  // In both kinds, each positive count has its own family's probability times one factor.
  const logFactor = template(isInflated ? "log(1 - zero)" : "logPass - log1mexp(logZero)", { ...counts, logPass });
  const factor = template(isInflated ? "1 - zero" : "exp(logFactor)", { logFactor });
  const logDensity = isInflated
    ? "logaddexp(ifelse(y == 0, log(zero), -Inf), logFactor + logDensity)"
    : "ifelse(y == 0, logStop, logFactor + logDensity)";
  const parts = { ...counts, logStop, logFactor, factor };
  return {
    name: `${kind} ${dist}`,
    parameters: [
      {
        ...parameter("count", linkNamed("log"), "y + 0.3"),
        relevance: template(isInflated ? "ifelse(y > 0, 1, 0.1)" : "y > 0"),
      },
      parameter("zero", linkNamed(second ? "log" : link), `ifelse(y ${isInflated ? "==" : ">"} 0, 0.7, 0.15)`),
      ...constants,
      ...(second?.constants ?? []),
    ],
    logDensity: template(logDensity, parts),
    mean: template("factor * count", parts),
    variance: template("factor * (variance + (1 - factor) * count^2)", parts),
    zero: isInflated ? name("zero") : factor,
    support: poisson().support,
    estimatesDispersion: false,
  };
}

const built = new Map<string, TwoPartFamily>();

/** The family of a two-part model, made of the families of its parts. */
export function twoPartFamily(parts: TwoPart): TwoPartFamily {
  const key = [parts.kind, parts.dist, parts.zeroDist, parts.link].join();
  if (!built.has(key)) built.set(key, build(parts));
  return built.get(key) as TwoPartFamily;
}
