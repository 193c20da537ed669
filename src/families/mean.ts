import { ONE } from "../expr/algebra";
import { matchArguments } from "../expr/arguments";
import { densityMean, densityParameters, isDensity } from "../expr/densities";
import { computeColumns } from "../expr/machine";
import { namesIn } from "../expr/substitute";
import { sumOf } from "../numeric/sums";
import { isCall, type Expr } from "../parser/expr";
import { predictorOf, type Family } from "./family";
import { LinkScale } from "./link-scale";
import { observedLoss } from "./loss";

/** Values of the response, each with the share of the line that it stands for. Any endless tail comes last. */
interface Grid {
  readonly y: Float64Array;
  readonly width: Float64Array;
}

/** The linear predictors of the first parameter and of the others, at which a family is tried. */
const TRIED = [
  [0.4, 1.5],
  [1.1, 2],
  [0.7, 0.4],
];
const TRIALS = 7;

/** The variables of a row at one of `TRIED`, but for `y`. */
function variablesAt({ parameters, columns = [], support }: Family, [first, other]: number[]): [string, number][] {
  const trials = support.name === "proportion" ? TRIALS : 1;
  return [
    ...parameters.map((_, k): [string, number] => [predictorOf(k).name, k === 0 ? first : other + (k - 1) / 7]),
    ...columns.map((column, j): [string, number] => [column, 2 + j]),
    ["weight", trials],
    ["trials", trials],
  ];
}

const valueAt = (family: Family, expr: Expr, point: number[]): number =>
  computeColumns([new LinkScale(family.parameters).rewrite(expr)], new Map(variablesAt(family, point)), 1)[0][0];

function gridOf(count: number, point: (i: number) => [y: number, width: number]): Grid {
  const points = Array.from({ length: count }, (_, i) => point(i));
  return { y: Float64Array.from(points, ([y]) => y), width: Float64Array.from(points, ([, width]) => width) };
}

/** Sums for counts and shares, and the trapezoid rule on a logarithmic scale for the ranges of a continuous response. */
function gridsOf({ support }: Family): ((centre: number) => Grid)[] {
  const exponential = (i: number): number => Math.exp(i / 20 - 30);
  const counts = (): Grid => gridOf(1000, (i) => [i, 1]);
  const shares = (): Grid => gridOf(TRIALS + 1, (i) => [1 - i / TRIALS, 1]);
  const positive = (): Grid => gridOf(800, (i) => [exponential(i), exponential(i)]);
  const unit = (): Grid => gridOf(1200, (i) => [1 / (1 + exponential(i)), exponential(i) / (1 + exponential(i)) ** 2]);
  const line = (centre: number): Grid =>
    gridOf(1600, (i) => [centre + (i % 2 ? 1 : -1) * exponential(i >> 1), exponential(i >> 1)]);
  if (support.name === "count") return [counts];
  return support.name === "proportion" ? [shares, unit] : [counts, line, positive, unit];
}

/** Whether `mu` is the mean over a grid, or nothing if the family has no density there or a tail that is too long for it. */
function isMeanOver(family: Family, point: number[], mu: number, grid: Grid): boolean | undefined {
  const at = (exprs: Expr[], y: Float64Array): Float64Array[] =>
    computeColumns(exprs, new Map<string, number | Float64Array>([...variablesAt(family, point), ["y", y]]), y.length);
  const [allowed] = at([family.support.required?.holds ?? ONE], grid.y);
  const [y, width] = [grid.y, grid.width].map((values) => values.filter((_, i) => allowed[i] === 1));
  const { value, gradient } = observedLoss(family);
  const [losses] = at([value], y);
  const masses = width.map((share, i) => share * Math.exp(-losses[i]) || 0);
  const total = sumOf(masses);
  const mean = y.reduce((sum, x, i) => sum + x * masses[i], 0) / total;
  if (Math.abs(mean - mu) <= 1e-3 * Math.abs(mu)) return true;

  // A density may lack its factors in y alone. A score has mean zero, so one that is a multiple of y - mu also tells.
  const near = y.filter((x, i) => masses[i] > 0 && Math.abs(x - mu) > 0.1 && Math.abs(x - mu) < 10);
  const ratios = at([gradient[0]], near)[0].map((score, i) => score / (near[i] - mu));
  if (ratios.length > 2 && ratios.every((ratio) => Math.abs(ratio / ratios[0] - 1) < 1e-5)) return true;
  const isCutOff = masses[y.length - 1] * Math.abs(y[y.length - 1]) > 1e-6 * total * Math.abs(mean);
  return Number.isNaN(mean) || isCutOff ? undefined : false;
}

function isFirstTheMean(family: Family): boolean {
  return gridsOf(family).some((gridAbout) => {
    const verdicts = TRIED.map((point) => {
      const mu = valueAt(family, family.mean, point);
      return isMeanOver(family, point, mu, gridAbout(mu));
    });
    return verdicts.includes(true) && !verdicts.includes(false);
  });
}

/** The mean of `dfoo(y, …, log = TRUE)` or `log(dfoo(y, …))`. */
function meanOfDensity(written: Expr): Expr | undefined {
  const density = isCall(written, "log") && written.args.length === 1 ? written.args[0] : written;
  if (density.kind !== "call" || !isDensity(density)) return undefined;
  const x = matchArguments(density, densityParameters(density.name)).named.get("x");
  const mean = x?.kind === "name" && x.name === "y" ? densityMean(density) : undefined;
  return mean && !namesIn(mean).has("y") ? mean : undefined;
}

/**
 * Finds the mean of a family that was given none, and so comes with its first parameter in that place. R's densities
 * have known means. Any other is integrated when its mean is first wanted, to see whether that is the first parameter.
 */
export function withMean(family: Family, written?: Expr): Family {
  const mean = written && meanOfDensity(written);
  if (!mean) {
    let isMean: boolean | undefined;
    return { ...family, lacksMean: () => !(isMean ??= isFirstTheMean(family)) };
  }
  // mu * phi / (mu * phi + (1 - mu) * phi) is better known as mu, which it stays where phi is infinite.
  const errors = TRIED.map((point) => valueAt(family, mean, point) / valueAt(family, family.mean, point) - 1);
  return errors.every((error) => Math.abs(error) < 1e-12) ? family : { ...family, mean };
}
