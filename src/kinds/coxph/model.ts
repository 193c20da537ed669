import { contextOptionNames, createContext, type ContextOptions } from "../../context";
import { toFrame, type Data } from "../../data/convert";
import { numberText } from "../../data/number-text";
import { TildefitError } from "../../errors";
import { template } from "../../expr/substitute";
import { newRowsOf } from "../../fitted/new-rows";
import type { Prediction } from "../../fitted/predict";
import { localRows } from "../../likelihood/local-rows";
import { rowsAt } from "../../likelihood/sample";
import { Model, type Glance } from "../../models/model";
import { readOptions } from "../../models/options";
import { predictionRequest, readWeights, type PredictOptions, type WithInterval } from "../../models/predicting";
import { chiSquaredCdf } from "../../numeric/distributions";
import type { LabelledMatrix } from "../../results";
import { checkChoice, checkOptions } from "../../suggest";
import { runSync } from "../../task";
import { intervalOptions, type CurveIntervals } from "../survfit/curve";
import { SurvivalCurves } from "../survfit/curves";
import { riskSetsOf } from "../survfit/risk-sets";
import { concordanceOf, type Concordance } from "./concordance";
import { quadraticForm, relativeTo, stateOf, type CoxFit } from "./cox-fit";
import { expectedEvents, predictedCurves, subjectsIn } from "./curves";
import { MARTINGALE, rowValuesAt, schoenfeldResiduals, scoreResiduals, timesMatrix, type CoxState } from "./residuals";

/** The options of a Cox model's `predict`. Its types are `"lp"`, the default, `"risk"`, `"expected"` and `"survival"`. */
export interface CoxPredictOptions extends PredictOptions {
  /** What `"lp"` and `"risk"` are relative to: by default the mean of the row's stratum, or else that of all rows, or zero. */
  readonly reference?: "strata" | "sample" | "zero";
}

/** The options of a Cox model's `residualMatrix`. */
export interface CoxResidualOptions {
  readonly type: "score" | "dfbeta" | "dfbetas" | "schoenfeld" | "scaledsch";
  /** Whether they are multiplied by the rows' weights. By default only `"dfbeta"` and `"dfbetas"` are. */
  readonly weighted?: boolean;
}

/** A test that all the coefficients are zero. */
export interface GlobalTest {
  readonly statistic: number;
  readonly df: number;
  readonly pValue: number;
}

/** The row that describes a Cox model. Its `nobs` counts the events, and `n` the rows. */
export interface CoxGlance extends Glance {
  readonly n: number;
  readonly concordance: number;
}

export const residualMatrixTypes = ["score", "dfbeta", "dfbetas", "schoenfeld", "scaledsch"] as const;

const DEVIANCE = template("sign(m) * sqrt(-2 * pmin(m + xlogy(.status, .status - m), 0))", { m: MARTINGALE });
const EXPECTED = template(".status - m", { m: MARTINGALE });

/** A proportional hazards model. */
export class CoxModel extends Model<CoxFit> {
  get concordance(): Concordance {
    return { ...this.fit.cox.statistics().concordance };
  }

  /** The concordance of the model's risks with the outcomes of other rows, such as those held out. They have no weights. */
  concordanceIn(data: Data, options: ContextOptions = {}): Concordance & { readonly n: number } {
    checkOptions("concordanceIn", options, contextOptionNames);
    const [{ frame, cox }, context] = [this.fit, createContext(options)];
    const all = newRowsOf(this.fit, toFrame(data), context, ["y", ".entry", ".status"]);
    const { etas } = subjectsIn(this.fit, all);
    const outcomes = frame.inputs.filter(({ name }) => name !== "weight").map(({ slot }) => all.numbers[slot]);
    const isComplete = (row: number): boolean =>
      [etas, ...outcomes].every((values) => !Number.isNaN(values[row])) && all.codes[cox.strata ?? -1]?.[row] !== -1;
    const rows = [...etas.keys()].filter(isComplete);
    const sets = { ...runSync(riskSetsOf(frame, rowsAt(all, rows), cox.strata)), weights: undefined };
    return {
      ...runSync(
        concordanceOf(
          sets,
          Float64Array.from(rows, (row) => etas[row]),
        ),
      ),
      n: rows.length,
    };
  }

  /** The log partial likelihood with every coefficient at zero. */
  get nullLogLik(): number {
    return this.fit.cox.statistics().nullLogLik;
  }

  /** With robust errors there is also a robust score test. It and Wald's are then those that allow for clusters. */
  get tests(): Record<"likelihoodRatio" | "wald" | "score", GlobalTest> & { robustScore?: GlobalTest } {
    const { workingCoefficients, covariance, rank: df, cox, predictors } = this.fit;
    const test = (statistic: number): GlobalTest => ({
      statistic,
      df,
      pValue: df > 0 && statistic >= 0 ? chiSquaredCdf(statistic, df, true) : NaN,
    });
    return {
      likelihoodRatio: test(Math.max(0, 2 * (this.logLik - this.nullLogLik))),
      wald: test(predictors[0].separation ? NaN : quadraticForm(workingCoefficients, covariance)),
      score: test(cox.statistics().scoreTest),
      ...(cox.naiveCovariance && { robustScore: test(cox.statistics().robustScoreTest ?? NaN) }),
    };
  }

  override glance(): CoxGlance {
    return { ...super.glance(), n: this.fit.rowCount!, concordance: this.concordance.concordance };
  }

  /** The linear predictors, relative to the means of all the rows. */
  override fitted(): Float64Array {
    return this.predict(undefined, { reference: "sample" });
  }

  /** The default is `"martingale"`: a row's events less those expected. */
  override residuals(options: string | { readonly type?: string; readonly weighted?: boolean } = {}): Float64Array {
    if (typeof options !== "string") checkOptions("residuals", options, ["type", "weighted"]);
    const type = checkChoice("type", (typeof options === "string" ? options : options.type) ?? "martingale", [
      "martingale",
      "deviance",
    ]);
    const residual = type === "deviance" ? DEVIANCE : MARTINGALE;
    const expr = typeof options !== "string" && options.weighted ? template("weight * r", { r: residual }) : residual;
    return this.perRow("residuals", () => runSync(rowValuesAt(this.#state("residuals"), expr)));
  }

  /** The residuals that have a column for each coefficient. Schoenfeld's have a row for each event, named by its time. */
  residualMatrix(options: CoxResidualOptions): LabelledMatrix {
    checkOptions("residualMatrix", options, ["type", "weighted"]);
    const type = checkChoice("type", options.type, residualMatrixTypes);
    const { weighted = type.startsWith("dfbeta") } = options;
    const [state, { cox, covariance, rank, nobs, workingCoefficients, predictors: [{ names, basis }] }] = [this.#state("residuals"), this.fit]; // prettier-ignore
    const [{ weights, times, exit }, naive] = [state.likelihood.risk.sets, cox.naiveCovariance ?? covariance];
    const { columns: plain, events } =
      type === "schoenfeld" || type === "scaledsch"
        ? runSync(schoenfeldResiduals(state))
        : { columns: runSync(scoreResiduals(state)), events: undefined };
    let columns =
      weighted && weights ? plain.map((column) => column.map((x, i) => x * weights[events?.[i] ?? i])) : plain;
    if (type !== "score" && type !== "schoenfeld") columns = timesMatrix(columns, naive);
    if (type === "dfbetas") columns = columns.map((column, j) => column.map((x) => x / Math.sqrt(naive[j * rank + j])));
    if (type === "scaledsch")
      columns = columns.map((column, j) => column.map((x) => nobs * x + workingCoefficients[j]));
    const placed = events ? columns : columns.map((column) => this.perRow("residuals", () => column));
    return {
      rows: events && Array.from(events, (row) => numberText(times[exit[row]])),
      columns: basis.kept.map((j) => names[j]),
      values: Array.from(placed[0] ?? [], (_, row) => placed.map((column) => column[row])),
    };
  }

  override predict(data: Data | undefined, options: CoxPredictOptions & WithInterval): Required<Prediction>;
  override predict(data: Data | undefined, options: CoxPredictOptions & { readonly seFit: true }): Prediction;
  override predict(
    data?: Data,
    options?: CoxPredictOptions & { readonly seFit?: false; readonly interval?: "none" },
  ): Float64Array;
  override predict(data?: Data, options?: CoxPredictOptions): Float64Array | Prediction;
  override predict(
    data?: Data,
    { reference = "strata", ...options }: CoxPredictOptions = {},
  ): Float64Array | Prediction {
    if (options.type === "expected" || options.type === "survival") return this.#predictHazard(data, options);
    const from = checkChoice("reference", reference, ["strata", "sample", "zero"]);
    if (from === "strata") return super.predict(data, options);
    return new Model({ kind: this.modelKind, origin: this.origin, fit: relativeTo(this.fit, from) }).predict(
      data,
      options,
    );
  }

  /** The survival curves of new rows, or without them of a row at the means. */
  survfit(data?: Data, options: CurveIntervals & ContextOptions = {}): SurvivalCurves {
    checkOptions("survfit", options, [...Object.keys(intervalOptions), ...contextOptionNames]);
    const context = createContext(options);
    const intervals = readOptions(intervalOptions, (option) => Reflect.get(options, option.name), context);
    const curves = predictedCurves(this.fit, data === undefined ? undefined : toFrame(data), intervals, context);
    return new SurvivalCurves(curves, `survfit(${this.fit.call})`, intervals);
  }

  #predictHazard(data: Data | undefined, options: PredictOptions): Float64Array | Prediction {
    const {
      seFit: wantsErrors,
      interval,
      newLevels,
    } = predictionRequest(this.fit, { ...options, type: undefined }, readWeights);
    if (interval)
      throw new TildefitError("unsupported", `type "${options.type}" has no interval. A curve of survfit() has.`);
    const context = { ...createContext(options), newLevels };
    const chunk =
      data === undefined
        ? this.training("predict").chunk
        : newRowsOf(this.fit, toFrame(data), context, ["y", ".entry"]);
    let { fit, seFit } = expectedEvents(this.fit, chunk);
    // A fitted row is spared part of the hazard of the events that tie with its own.
    if (data === undefined)
      [fit, seFit] = [runSync(rowValuesAt(this.#state("predict"), EXPECTED)), seFit].map((values) =>
        this.perRow("predict", () => values),
      );
    if (options.type === "survival")
      [fit, seFit] = [fit.map((x) => Math.exp(-x)), fit.map((x, row) => Math.exp(-x) * seFit[row])];
    return wantsErrors ? { fit, seFit } : fit;
  }

  #state(purpose: string): CoxState {
    const [prepared, context] = [this.training(purpose), createContext()];
    return runSync(stateOf(this.fit, { prepared, rows: localRows(prepared, context) }, context));
  }
}
