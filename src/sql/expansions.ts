import { LOG_ROOT_TWO_PI } from "../numeric/special";

const range = (count: number): number[] => Array.from({ length: count }, (_, k) => k);

/** c₀ + c₁ x + c₂ x² + …, by Horner's rule. */
const polynomial = (x: string, coefficients: readonly (string | number)[]): string =>
  coefficients.map(String).reduceRight((rest, coefficient) => `(${coefficient} + ${x} * ${rest})`);

/** The recurrence of Γ takes a smaller argument past this, where the asymptotic series are good to 1e-15. */
const FAR = 10;
const steps = (term: (shifted: string) => string, operator: string): string =>
  range(FAR)
    .map((k) => term(k ? `(x + ${k})` : "x"))
    .join(operator);
const raised = `ifbelow(x, ${FAR}, x + ${FAR}, x)`;
const reflected = "ifbelow(x, 0, 1 - x, x)";
const angle = `(${Math.PI} * (x - floor(x + 0.5)))`;

/**
 * erfc(x) exp(x²) / 2 by the midpoint rule, with a step of 1/2, on x/π ∫ exp(-t²) / (x² + t²) dt. Its error is exp(-4π²)
 * once the poles at ±ix are accounted for, which matter below x = 2π.
 */
const midpoints = range(13).map((k) => (k / 2 + 0.25) ** 2);
const midpointSum = midpoints.map((square) => `${Math.exp(-square) / (2 * Math.PI)} / (x * x + ${square})`).join(" + ");
const scaled = `(abs(x) * ${Math.SQRT1_2})`;

/**
 * Functions that an engine may lack, in terms of others. The arguments are `x` and `y`. `ifbelow(x, limit, a, b)` is `a`
 * where x is less than a constant limit, and otherwise, as for NaN, `b`. Names with a dot are only steps of the others.
 */
export const expansions: ReadonlyMap<string, string> = new Map(
  Object.entries({
    // The error of rounding 1 + x or exp(x) cancels in the quotient (Kahan).
    log1p: "ifbelow(abs(x), 1e-15, x - x * x / 2, ifbelow(x, 1, log(1 + x) * (x / (1 + x - 1)), log(1 + x)))",
    expm1: "ifbelow(abs(x), 1e-15, x + x * x / 2, ifbelow(abs(x), 1, (exp(x) - 1) * (x / log(exp(x))), exp(x) - 1))",
    sinh: "(expm1(x) - expm1(-x)) / 2",
    asinh: `sign(x) * ifbelow(abs(x), 1e8, log1p(abs(x) + x * x / (1 + sqrt(1 + x * x))), log(abs(x)) + ${Math.LN2})`,
    atanh: "(log1p(x) - log1p(-x)) / 2",
    isbelow: "ifbelow(x - y, 0, 1, 0)",
    "%/%": "ifelse(y == 0, x / y, floor((x - x %% y) / y + 0.5))",

    lgamma: `ifbelow(x, 0, ifbelow(x, -1e16, Inf, log(${Math.PI} / abs(sin(${angle}))) - lgamma.positive(${reflected})), lgamma.positive(${reflected}))`,
    "lgamma.positive": `lgamma.far(${raised}) - ifbelow(x, ${FAR}, log(${steps((x) => x, " * ")}), 0)`,
    "lgamma.far": `(x - 0.5) * (log(x) - 1) + ${LOG_ROOT_TWO_PI - 0.5} +
      ${polynomial("(1 / (x * x))", ["1/12", "-1/360", "1/1260", "-1/1680", "1/1188", "-691/360360"])} / x`,
    digamma: `digamma.positive(${reflected}) - ifbelow(0, x, 0, ifbelow(0, abs(${angle}), ${Math.PI} / tan(${angle}), NaN))`,
    "digamma.positive": `digamma.far(${raised}) - ifbelow(x, ${FAR}, ${steps((x) => `1 / ${x}`, " + ")}, 0)`,
    "digamma.far": `log(x) - 0.5 / x -
      ${polynomial("(1 / (x * x))", ["1/12", "-1/120", "1/252", "-1/240", "1/132", "-691/32760", "1/12"])} / (x * x)`,
    trigamma: `ifbelow(x, 0, (${Math.PI} / sin(${angle}))^2 - trigamma.positive(${reflected}), trigamma.positive(${reflected}))`,
    "trigamma.positive": `trigamma.far(${raised}) + ifbelow(x, ${FAR}, ${steps((x) => `1 / ${x}^2`, " + ")}, 0)`,
    "trigamma.far": `(0.5 / x +
      ${polynomial("(1 / (x * x))", [1, "1/6", "-1/30", "1/42", "-1/30", "5/66", "-691/2730", "7/6"])}) / x`,
    tetragamma: `ifbelow(0, x, tetragamma.far(${raised}) - ifbelow(x, ${FAR}, ${steps((x) => `2 / ${x}^3`, " + ")}, 0), NaN)`,
    "tetragamma.far": `-(1 / x +
      ${polynomial("(1 / (x * x))", [1, "1/2", "-1/6", "1/6", "-3/10", "5/6", "-691/210", "35/2"])}) / (x * x)`,
    lbeta: "lbeta.sorted(pmin(x, y), pmax(x, y))",
    "lbeta.sorted": "ifbelow(x, 0, NaN, lgamma(x) - logrising(x, y) - x * log(y))",
    gamma: "ifelse(x <= 0 & x == floor(x), NaN, exp(lgamma(x)) * ifelse(x < 0 & floor(x) %% 2 == 1, -1, 1))",
    factorial: "gamma(x + 1)",

    pnorm: "ifbelow(x, 0, normal.tail(x), 1 - normal.tail(x))",
    logpnorm: `ifbelow(x, -9, log(normal.ratio(x)) - x * x / 2, ifbelow(x, 0, log(normal.tail(x)), log1p(-normal.tail(x))))`,
    "normal.tail": `exp(-x * x / 2) * normal.ratio(x) + ifbelow(${scaled}, ${2 * Math.PI}, 1 / (1 + exp(${4 * Math.PI} * ${scaled})), 0)`,
    "normal.ratio": `normal.midpoints(ifbelow(${scaled}, 1e150, ${scaled}, 1e150))`,
    "normal.midpoints": `x * (${midpointSum})`,
    // Abramowitz and Stegun's 26.2.23 is good to 5e-4, and each of Newton's steps on the log of the tail squares that.
    qnorm: "sign(0.5 - x) * qnorm.lower(log(pmin(x, 1 - x)))",
    "qnorm.lower": "ifelse(x == -Inf, x, qnorm.step(qnorm.step(qnorm.guess(sqrt(-2 * x)), x), x))",
    "qnorm.guess": `${polynomial("x", [2.515517, 0.802853, 0.010328])} / ${polynomial("x", [1, 1.432788, 0.189269, 0.001308])} - x`,
    "qnorm.step": `x - (logpnorm(x) - y) * exp(logpnorm(x) + x * x / 2 + ${LOG_ROOT_TWO_PI})`,

    // R rounds to the nearer multiple of 1 / y, and in a tie to the even one.
    "round.scaled": `ifelse(abs(x) * y > 1e15, x, sign(x) * round.between(abs(x), y))`,
    "round.between": `ifelse(x - floor(x * y) / y < ceiling(x * y) / y - x |
      x - floor(x * y) / y == ceiling(x * y) / y - x & floor(x * y) %% 2 == 0, floor(x * y), ceiling(x * y)) / y`,
    signif:
      "ifelse(x == 0 | abs(x) == Inf, x, signif.places(x, pmax(round.scaled(y, 1), 1) - 1 - floor(log10(abs(x)))))",
    "signif.places": "ifelse(y < 0, round.scaled(x / 10^-y, 1) * 10^-y, round.scaled(x * 10^y, 1) / 10^y)",
  }),
);
