import type { Context, ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import type { Fit } from "../../fitted/fit";
import { coefficientTable } from "../../inference/coefficient-tests";
import { checkLevel, confidenceIntervals, type IntervalRequest } from "../../inference/confidence";
import { profiles } from "../../inference/intervals";
import { longName, profiledVariancesOf } from "../../inference/mixed/components";
import { withRefits } from "../../inference/refit";
import { fixedEffectsIn, unaliased, variancesFrom } from "../../inference/wald";
import { printCoefficients } from "../../report/coefficients";
import { formatNumbers } from "../../report/numbers";
import { printing, type Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { didYouMean } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { checkedContext, printedMatrix } from "./support";

/** Coefficients by name, or by position from 0. */
export type Chosen = string | number | readonly (string | number)[];

function positionsOf(names: readonly string[], parm: Chosen | undefined): number[] {
  if (parm === undefined) return [...names.keys()];
  return [parm].flat().map((wanted) => {
    const position = typeof wanted === "number" ? wanted : names.indexOf(wanted);
    if (names[position] !== undefined) return position;
    const hint = didYouMean(String(wanted), names);
    throw new TildefitError(
      "bad-argument",
      typeof wanted === "number"
        ? `parm is outside the model's ${names.length} coefficients.`
        : `The model has no coefficient "${wanted}".${hint}`,
    );
  });
}

/** All the coefficients, but for the aliased ones if a given covariance leaves them out. */
function coveredBy(fit: Fit, vcov: LabelledMatrix | undefined): number[] {
  const { names } = fit.coefficients;
  return vcov && vcov.values?.length < names.length ? unaliased(fit) : [...names.keys()];
}

/** The options of `confint`. */
export interface ConfintOptions extends IntervalRequest, ContextOptions {
  /** The default is all the coefficients. */
  readonly parm?: Chosen;
  /** If false, a mixed model's variance parameters have names such as `sd_(Intercept)|g` in place of `.sig01`. */
  readonly signames?: boolean;
}

export function* confintTask(model: Model, options: ConfintOptions, context: Context): Task<Printed<LabelledMatrix>> {
  const { fit } = model;
  // As in lme4, a mixed model lists its variance parameters first, and "theta_" and "beta_" choose them or the rest.
  const variances = profiledVariancesOf(fit).map((own) => (options.signames === false ? longName(own) : own.name));
  const names = [...fit.coefficients.names, ...variances];
  const theta = variances.map((name) => names.lastIndexOf(name));
  const beta = fit.random ? fixedEffectsIn(fit) : coveredBy(fit, options.vcov);
  const listed = [...theta, ...fit.coefficients.names.keys()];
  const sets = new Map<Chosen | undefined, number[]>([
    [undefined, [...theta, ...beta]],
    ["theta_", theta],
    ["beta_", beta],
  ]);
  const chosen =
    sets.get(options.parm?.toString()) ??
    positionsOf(
      listed.map((j) => names[j]),
      options.parm,
    ).map((i) => listed[i]);
  const tail = (1 - checkLevel(options.level)) / 2;
  const percents = formatNumbers([100 * tail, 100 * (1 - tail)], 3, { scientific: false });
  return printedMatrix({
    rows: chosen.map((j) => names[j]),
    columns: percents.map((percent) => `${percent.trim()} %`),
    values: yield* confidenceIntervals(model, chosen, options, context),
  });
}

function* typedConfint(model: Model, options: ConfintOptions): Task<Printed<LabelledMatrix>> {
  return yield* confintTask(
    model,
    options,
    checkedContext("confint", [model], options, ["parm", "level", "method", "vcov", "df", "signames"]),
  );
}

/** Confidence intervals of coefficients. A profile costs a few passes over the rows for each end. */
export function confint(model: Model, options: ConfintOptions = {}): Printed<LabelledMatrix> {
  return runSync(typedConfint(model, options));
}

/** `confint`, for a profile of a stream or a database too. */
export function confintAsync(model: Model, options: ConfintOptions = {}): Promise<Printed<LabelledMatrix>> {
  return runAsync(typedConfint(model, options));
}

/** The likelihood along one coefficient, with all the others at their best. */
export interface Profile {
  readonly term: string;
  /** Values of the coefficient, in order. There are none if it has no finite estimate. */
  readonly values: readonly number[];
  /** At each value, the signed root of the rise in scaled deviance. It is a straight line where Wald's interval is right. */
  readonly z: readonly number[];
}

/** The options of `profile`. */
export interface ProfileOptions extends ContextOptions {
  readonly parm?: Chosen;
  /** The points span the interval of this level. The default is 0.99. */
  readonly level?: number;
}

export function* profileTask(model: Model, options: ProfileOptions, context: Context): Task<Profile[]> {
  const chosen = positionsOf(model.fit.coefficients.names, options.parm);
  const alpha = 1 - checkLevel(options.level ?? 0.99);
  const found = yield* withRefits(model, "profile", "A profile", context, (refits) => profiles(refits, chosen, alpha));
  return found.map((points, i) => ({
    term: model.fit.coefficients.names[chosen[i]],
    values: points.map(({ value }) => value),
    z: points.map(({ z }) => z),
  }));
}

/** About a dozen points of each coefficient's profile, for a plot. */
export function profile(model: Model, options: ProfileOptions = {}): Profile[] {
  return runSync(profileTask(model, options, checkedContext("profile", [model], options, ["parm", "level"])));
}

/** The options of `coeftest`. */
export interface CoeftestOptions {
  /** A covariance to use instead of the model's own, or a function that gives it, such as `vcovHC`. */
  readonly vcov?: LabelledMatrix | ((model: Model) => LabelledMatrix);
  /** The degrees of freedom of t tests, or Infinity for z tests. */
  readonly df?: number;
}

/** As in the lmtest package, every GLM has z tests, and a two-part model t tests. */
export function coeftestDf({ conventions, dfResidual, dfTests = dfResidual, random }: Fit): number {
  return conventions.coeftestIsT && !random ? dfTests : Infinity;
}

/** The table of coefficients and their tests, under any covariance. */
export function coeftest(model: Model, options: CoeftestOptions = {}): Printed<LabelledMatrix> {
  checkedContext("coeftest", [model], options as ContextOptions, ["vcov", "df"]);
  const { fit } = model;
  const { vcov, df = coeftestDf(fit) } = options;
  if (!(df >= 0)) throw new TildefitError("bad-argument", `df must be a number from 0, not ${df}.`);
  const given = typeof vcov === "function" ? vcov(model) : vcov;
  const { rows = [], columns, values } = coefficientTable(fit, variancesFrom(fit, given), df || Infinity);
  const shown = coveredBy(fit, given);
  const table = { rows: shown.map((j) => rows[j]), columns, values: shown.map((j) => values[j]) };
  return printing(table, () => `\n${columns[2][0]} test of coefficients:\n\n${printCoefficients(table)}\n`);
}
