import { contextOptionNames, createContext, type ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import { Absorber } from "../../estimate/absorbed/absorber";
import { estimateAbsorbedGlm } from "../../estimate/absorbed/glm";
import type { FirstStage, InstrumentTest } from "../../inference/absorbed/instrument-tests";
import { inputIn } from "../../estimate/absorbed/within";
import type { Goodness } from "../../estimate/goodness";
import type { GlmFamily } from "../../families/family";
import { meanOf } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import type { ResidualType } from "../../fitted/residuals";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { Model, type Glance } from "../../models/model";
import { readOptions } from "../../models/options";
import { sumOf } from "../../numeric/sums";
import { dot } from "../../optim/solver";
import { copyOfData, type NamedNumbers } from "../../results";
import { checkChoice, checkOptions } from "../../suggest";
import { runSync } from "../../task";
import type { AbsorbedFit } from "./fit";
import { levelName } from "./formula";
import { covarianceOptions, type CovarianceOptions } from "./options";
import { withCovariance } from "./other-covariance";
import { codesAt } from "./rows";

export const rSquaredTypes = ["cor2", "r2", "ar2", "pr2", "apr2", "wr2", "war2", "wpr2", "wapr2"] as const;

/** fixest's names: `a` is adjusted, `p` pseudo and `w` within. `"cor2"` is the squared correlation of fit and response. */
export type RSquaredType = (typeof rSquaredTypes)[number];

/** A model with absorbed factors, instruments or both. Its tests and intervals use the covariance that it was given. */
export class AbsorbedModel extends Model<AbsorbedFit> {
  /** The rows left out as the only ones of their levels, and as fitted perfectly. */
  get dropped(): { readonly singletons: number; readonly perfect: number } {
    return { ...this.fit.details.dropped };
  }

  /** The tests of a model with instruments. */
  get diagnostics(): InstrumentTest[] {
    return this.fit.details.tests.map((test) => ({ ...test }));
  }

  /** The regression of each endogenous column on the instruments. */
  get firstStages(): FirstStage[] {
    return copyOfData([...this.fit.details.firstStages]);
  }

  /** @internal As in fixest, AIC counts the coefficients and the effects, and not a dispersion. */
  override get goodness(): Goodness {
    return this.fit.kind === "ivreg" ? super.goodness : { ...super.goodness, df: this.fit.rank };
  }

  /** The same model under another covariance, as in `model.withCovariance({ cluster: "~ firm" })`. It is fitted again. */
  withCovariance(options: CovarianceOptions & ContextOptions): AbsorbedModel {
    checkOptions("withCovariance", options, [...Object.keys(covarianceOptions), ...contextOptionNames]);
    const context = createContext(options);
    const read = readOptions(covarianceOptions, ({ name }) => Reflect.get(options, name), context);
    return runSync(withCovariance(this, read, context));
  }

  /** The effects of each absorbed factor. In each after the first, the level in the first row of every connected set has 0. */
  fixef(): Record<string, NamedNumbers> {
    const { predictors, frame, details } = this.fit;
    if (!predictors[0].blocks) throw new TildefitError("unsupported", "fixef() needs a model with absorbed factors.");
    const entries = predictors[0].blocks.map(({ factor, effects }, k) => {
      const hasRows = (_: unknown, level: number): boolean => !Number.isNaN(effects[level]);
      const names = frame.factors[factor].levels.filter(hasRows).map(levelName);
      return [details.absorbed[k].label, { names, values: [...effects.filter(hasRows)] }];
    });
    return Object.fromEntries(entries);
  }

  /** A share of the variation that the model explains, or NaN if it has none of that type. */
  r2(type: RSquaredType = "r2"): number {
    const { fit, nobs } = this;
    const { withinSquares, lastStageSquares, absorbed } = fit.details;
    const [columns, chosen] = [fit.workingCoefficients.length, checkChoice("type", type, rSquaredTypes)];
    if (chosen === "cor2") return this.#squaredCorrelation();
    const [isWithin, isAdjusted] = [chosen.startsWith("w"), chosen.includes("a")];
    if (isWithin && absorbed.length === 0) return NaN;
    const { nullDeviance, dfNull } = this.goodness;
    const dfSmaller = isWithin ? fit.dfResidual + columns : dfNull;
    // fixest judges a model with instruments by its second stage, and ivreg by its residuals.
    const squares = fit.kind === "ivreg" ? this.deviance : lastStageSquares;
    if (!chosen.includes("p"))
      return 1 - (squares / (isWithin ? withinSquares : nullDeviance)) * (isAdjusted ? dfSmaller / fit.dfResidual : 1);

    // McFadden's, from the log-likelihood of the smaller model.
    const isLinear = !Number.isNaN(withinSquares);
    if (fit.family.estimatesDispersion && !isLinear) return NaN;
    const smaller = !isWithin
      ? (fit.details.constantDeviance ?? nullDeviance)
      : isLinear
        ? withinSquares
        : this.#devianceOfEffects();
    const gain = isLinear ? (nobs / 2) * Math.log(smaller / this.deviance) : (smaller - this.deviance) / 2;
    return 1 - (this.logLik - (isAdjusted ? dfSmaller - fit.dfResidual : 0)) / (this.logLik - gain);
  }

  /** As in fixest, the default is `"response"` for every family. */
  override residuals(options: ResidualType | { readonly type?: ResidualType } = {}): Float64Array {
    return super.residuals(typeof options === "string" ? options : { ...options, type: options?.type ?? "response" });
  }

  override glance(): Glance & { readonly withinRSquared?: number; readonly pseudoRSquared?: number } {
    const shares = Number.isNaN(this.fit.details.withinSquares)
      ? { pseudoRSquared: this.r2("pr2") }
      : {
          rSquared: this.r2(),
          adjRSquared: this.r2("ar2"),
          withinRSquared: this.r2("wr2"),
          sigma: Math.sqrt(this.fit.dispersion),
        };
    return { ...shares, ...super.glance() };
  }

  #squaredCorrelation(): number {
    const [{ fit }, { chunk }] = [this, this.training('r2("cor2")')];
    const [y, [fitted]] = [
      inputIn(fit.frame, chunk, "y") as Float64Array,
      evaluateAt(fit, [meanOf(fit.family)], chunk),
    ];
    const [a, b] = [y, fitted].map((values) => {
      const mean = sumOf(values) / values.length;
      return values.map((value) => value - mean);
    });
    return dot(a, b) ** 2 / (dot(a, a) * dot(b, b));
  }

  /** The deviance of the same rows without the regressors. */
  #devianceOfEffects(): number {
    const [{ frame, family, predictors }, { chunk }, context] = [
      this.fit,
      this.training("A within pseudo-R²"),
      createContext(),
    ];
    const slots = (predictors[0].blocks ?? []).map(({ factor }) => factor);
    const absorber = new Absorber(
      slots.map((slot) => codesAt(frame, chunk, slot)),
      [],
      context,
    );
    const panel = { rows: rowsOfChunk(frame, chunk, context), absorbed: { chunk, absorber } };
    const found = runSync(
      estimateAbsorbedGlm(panel, { ...predictors[0].design, columns: [] }, family as GlmFamily, {}, context),
    );
    return "separated" in found ? NaN : found.deviance;
  }
}
