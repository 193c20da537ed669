import type { Censoring } from "../data/column";
import { minus, ONE, times, ZERO } from "../expr/algebra";
import { builtIn } from "../expr/primitives";
import { fold, namesIn, substitute, template } from "../expr/substitute";
import { name, type Expr } from "../parser/expr";
import { logTailsOf, noDistribution } from "./distribution";
import { perFamily, type Family, type LogTails } from "./family";
import { readsWeight } from "./loss";
import { withScale } from "./scale";
import type { Support } from "./supports";

const at = (expr: Expr, y: Expr): Expr => substitute(expr, new Map([["y", y]]));

/** A tail that holds everything, as beyond a time of 0, has no slope, though its formula may be 0 × Inf there. */
const flatAtOne = (tail: Expr): Expr => template("ifelse(tail == 0, 0, tail)", { tail });

/** log(exp(whole) - exp(part)). */
const DIFFERENCE = "ifelse(part == -Inf, whole, whole + log1mexp(part - whole))";

/** log P(from < Y ≤ to), from the tail that the interval lies in, where the difference keeps its digits. */
function logBetween([lower, upper]: LogTails, from: Expr, to: Expr): Expr {
  const [before, beyond] = [at(lower, from), at(upper, from)];
  return template("ifelse(before < beyond, below, above)", {
    before,
    beyond,
    below: template(DIFFERENCE, { whole: flatAtOne(at(lower, to)), part: before }),
    above: template(DIFFERENCE, { whole: beyond, part: at(upper, to) }),
  });
}

const isCostly = (root: Expr): boolean =>
  fold<boolean>(root, (expr, args) => {
    const primitive = expr.kind === "call" && builtIn(expr);
    return args.includes(true) || Boolean(primitive && primitive.costly && primitive.arity > 1);
  });

/** The log of the probability of what is known of a censored row. */
function logProbability(tails: LogTails, censoring: Censoring): Expr {
  // Every branch is computed in every row, and a slow function returns at once from NaN.
  const limit = (time: string, status: number): Expr =>
    template(isCostly(tails[0]) ? `ifelse(.status == ${status}, ${time}, NaN)` : time);
  const [left, right] = [at(tails[0], limit("y", 2)), at(tails[1], limit("y", 0))].map(flatAtOne);
  if (censoring !== "interval") return censoring === "left" ? left : right;
  const within = logBetween(tails, limit("y", 3), limit(".upper", 3));
  return template("ifelse(.status == 0, right, ifelse(.status == 2, left, within))", { left, right, within });
}

/** A censored row needs only some of its range in the support: a positive time may be known to lie above 0. */
function censoredSupport({ required, expected, ...rest }: Support, censoring: Censoring): Support {
  const allowed = (holds: Expr): Expr => {
    const above = at(holds, template("y + abs(y) * 1e-15 + 1e-300"));
    const top = censoring === "interval" ? at(holds, name(".upper")) : holds;
    return template("holds | top | (.status == 0 | .status == 3) & above", { holds, top, above });
  };
  return {
    ...rest,
    required: required && { ...required, holds: allowed(required.holds) },
    expected: expected && { ...expected, holds: template(".status != 1 | holds", { holds: expected.holds }) },
  };
}

/** What multiplies a tail where the density has the weight inside it: nothing if the weight is a precision. */
function weightOfTail(family: Family): Expr {
  if (!readsWeight(family) || namesIn(family.cdf as Expr).has("weight")) return ONE;
  return template(family.support.name === "proportion" ? "weight / trials" : "weight");
}

/** A response to start from: the middle of an interval, and the mean in place of a limit that is outside the support. */
function typicalOf({ support: { required } }: Family, censoring: Censoring): Expr {
  const y = template(censoring === "interval" ? "(y + .upper) / 2" : "y");
  return required ? template("ifelse(holds, y, .mean)", { holds: at(required.holds, y), y }) : y;
}

function build(uncensored: Family, censoring: Censoring): Family {
  const family = withScale(uncensored);
  const tails = logTailsOf(family);
  if (!tails || !family.logDensity) throw noDistribution(family, "A censored response needs");
  const weighted = (tail: Expr): Expr => times(weightOfTail(family), tail);
  const seen = template("ifelse(.status == 1, exact, censored)", {
    exact: family.logDensity,
    censored: weighted(logProbability(tails, censoring)),
  });
  const entered = censoring === "counting" ? weighted(flatAtOne(at(tails[1], name(".entry")))) : ZERO;
  return {
    ...family,
    parameters: family.parameters.map((one) => ({
      ...one,
      start: one.start && at(one.start, typicalOf(family, censoring)),
    })),
    logDensity: minus(seen, entered),
    deviance: undefined,
    support: censoredSupport(family.support, censoring),
    estimatesDispersion: false,
    uncensored,
  };
}

const built = perFamily<Family, Map<Censoring, Family>>(() => new Map());

/**
 * The family of a response that is censored in this way, or not at all. A censored row has the probability of its range
 * in place of a density, and a row that entered late is conditional on having lasted until then. A dispersion becomes a
 * parameter. The mean and the distribution function stay those of the response itself.
 */
export function underCensoring(given: Family, censoring: Censoring | undefined): Family {
  const family = given.uncensored ?? given;
  if (!censoring) return family;
  const known = built(family);
  if (!known.has(censoring)) known.set(censoring, build(family, censoring));
  return known.get(censoring) as Family;
}
