import { contextOptionNames, createContext, type Context, type ContextOptions } from "../../context";
import { toFrame, type Data } from "../../data/convert";
import { sidesOf } from "../../design/formula";
import { evaluateNewRows } from "../../design/new-rows";
import { TildefitError } from "../../errors";
import { perFamily, type Family } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import {
  countDistributions,
  twoPartFamily,
  zeroDistributions,
  zeroLinks,
  type TwoPart,
  type TwoPartFamily,
} from "./family";
import { evaluateAt } from "../../fitted/at-estimate";
import { fitTwoPart, type TwoPartFit } from "./estimate";
import type { Prediction } from "../../fitted/predict";
import { toVector } from "../../optim/objective";
import { call, isCall, name, type Expr } from "../../parser/expr";
import { printTwoPart, summarizeTwoPart } from "./summary";
import { fiveNumbers } from "../../report/describe";
import type { LabelledMatrix } from "../../results";
import { checkChoice, checkOptions } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { controlOf, solverOptionNames, type SolverOptions } from "../glm";
import { Model } from "../../models/model";
import type { PredictOptions, WithUncertainty } from "../../models/predicting";
import {
  fitRequest,
  modelOptionNames,
  requestOf,
  specOf,
  type DataSource,
  type ModelOptions,
  type ModelRequest,
} from "../../models/request";

/** The options of `zeroinfl`. A `start` has the count's coefficients, then the zero part's, and then any theta. */
export interface ZeroinflOptions<Source = Data> extends ModelOptions<Source>, SolverOptions {
  /** The family of the counts. The default is `"poisson"`. */
  readonly dist?: TwoPart["dist"];
  /** The link of the zero part. The default is `"logit"`. */
  readonly link?: TwoPart["link"];
}

/** The options of `hurdle`. */
export interface HurdleOptions<Source = Data> extends ZeroinflOptions<Source> {
  /** The default is `"binomial"`. With a family of counts, the hurdle is cleared when a second count is positive. */
  readonly zeroDist?: TwoPart["zeroDist"];
}

/** The options of a two-part model's `predict`. */
export interface TwoPartPredictOptions extends Omit<PredictOptions, "type"> {
  /**
   * `"response"`, the default, is the mean. `"count"` is the mean of the counts' own family, and `"link"` its logarithm.
   * `"zero"` is the chance of an extra zero; for a hurdle it is the mean over `"count"`.
   */
  readonly type?: "response" | "count" | "zero" | "link";
}

/** Asks for the probability of each count in each row. */
export interface ProbabilityOptions extends ContextOptions {
  readonly type: "prob";
  /** The counts. The default is from 0 to the largest that was fitted. */
  readonly at?: ArrayLike<number>;
}

/** The same family with one of its parts as its mean, so that a part is predicted as any mean is. */
const viewsOf = perFamily((family: TwoPartFamily): Record<"count" | "zero", Family> => ({
  count: { ...family, mean: name("count") },
  zero: { ...family, mean: family.zero },
}));

const probabilityOf = perFamily((family: Family): Expr =>
  call("exp", new LinkScale(family.parameters).rewrite(family.logDensity as Expr)),
);

/** A zero-inflated or hurdle model. Its coefficients are named `count_…` and `zero_…`, and a theta is not among them. */
export class TwoPartModel extends Model<TwoPartFit> {
  /** The shape of negative binomial counts, whose variance is mu + mu² / theta. NaN for other counts. */
  get theta(): number {
    return this.fit.theta?.estimate ?? NaN;
  }

  /** The standard error of `theta`. */
  get seTheta(): number {
    return this.fit.theta?.stdError ?? NaN;
  }

  override summary(): string {
    const residuals = this.residualSummary();
    return summarizeTwoPart(
      this.fit,
      this.goodness,
      residuals && fiveNumbers(residuals.values.filter(Number.isFinite)),
    );
  }

  override toString(): string {
    return printTwoPart(this.fit);
  }

  override predict(data: Data | undefined, options: ProbabilityOptions): LabelledMatrix;
  override predict(data: Data | undefined, options: WithUncertainty): Prediction;
  override predict(
    data?: Data,
    options?: TwoPartPredictOptions & { readonly seFit?: false; readonly interval?: "none" },
  ): Float64Array;
  override predict(data?: Data, options?: TwoPartPredictOptions): Float64Array | Prediction;
  override predict(
    data?: Data,
    options: TwoPartPredictOptions | ProbabilityOptions = {},
  ): Float64Array | Prediction | LabelledMatrix {
    if (options?.type === "prob") return this.#probabilities(data, options);
    const type = checkChoice("type", options?.type ?? "response", [
      "response",
      "count",
      "zero",
      "prob",
      "link",
    ] as const);
    if (type !== "count" && type !== "zero") return super.predict(data, options as PredictOptions);
    return this.#view(type).predict(data, { ...options, type: "response" });
  }

  override predictEach(
    ...[source, visit, options = {}]: [...Head<Model["predictEach"]>, TwoPartPredictOptions?]
  ): Promise<void> {
    const { type } = options;
    if (type === "count" || type === "zero")
      return this.#view(type).predictEach(source, visit, { ...options, type: "response" });
    return super.predictEach(source, visit, options as PredictOptions);
  }

  #view(type: "count" | "zero"): Model {
    const family = viewsOf(twoPartFamily(this.fit.twoPart))[type];
    return new Model({ fit: { ...this.fit, family }, origin: this.origin });
  }

  #probabilities(data: Data | undefined, options: ProbabilityOptions): LabelledMatrix {
    checkOptions("predict", options, ["type", "at", ...contextOptionNames]);
    const { fit } = this;
    const context = createContext(options);
    const designs = fit.predictors.map((part) => part.design);
    const chunk =
      data === undefined ? this.training("predict").chunk : evaluateNewRows(fit.frame, designs, toFrame(data), context);
    const width = options.at?.length ?? (fit.largestCount as number) + 1;
    if (Number.isNaN(width))
      throw new TildefitError("bad-argument", 'Give the counts as "at": the rows that were fitted were not in memory.');
    context.allocate(width * Math.max(1, chunk.length));
    const counts = options.at ? [...toVector(options.at, "at")] : Array.from({ length: width }, (_, count) => count);
    if (!counts.every((count) => Number.isInteger(count) && count >= 0))
      throw new TildefitError("bad-argument", "at must be whole numbers from 0.");
    const columns = counts.map((count) => {
      context.tick();
      const [column] = evaluateAt(fit, [probabilityOf(fit.family)], chunk, { scalars: new Map([["y", count]]) });
      return data === undefined ? this.perRow("predict", () => column) : column;
    });
    return {
      columns: counts.map(String),
      values: Array.from(columns[0] ?? [], (_, row) => columns.map((column) => column[row])),
    };
  }
}

type Head<F extends (...args: never[]) => unknown> = [Parameters<F>[0], Parameters<F>[1]];

/** What `zeroinfl`, `hurdle` and their forms in the language come to. A formula with no `|` serves both parts. */
export function* fitCounts(
  kind: TwoPart["kind"],
  request: ModelRequest,
  settings: Omit<HurdleOptions, keyof ModelOptions>,
  context: Context,
): Task<TwoPartModel> {
  const twoPart: TwoPart = {
    kind,
    dist: checkChoice("dist", settings.dist ?? "poisson", countDistributions),
    zeroDist: checkChoice("zeroDist", settings.zeroDist ?? "binomial", zeroDistributions),
    link: checkChoice("link", settings.link ?? "logit", zeroLinks),
  };
  const [count, zero = count] = sidesOf(request.formula.right);
  if (isCall(count, "|")) {
    throw new TildefitError("bad-formula", `The formula of ${kind}() has at most two parts, as in y ~ x | z.`, {
      at: count.at,
    });
  }
  const control = controlOf(settings, context);
  const spec = specOf(request, "count", { sides: [count, zero] });
  return new TwoPartModel(
    yield* fitRequest(request, spec, context, (training, labels, told) =>
      fitTwoPart(training, twoPart, control, labels, told),
    ),
  );
}

function* typed(kind: TwoPart["kind"], formula: string, options: HurdleOptions<DataSource>): Task<TwoPartModel> {
  const own = kind === "hurdle" ? (["dist", "zeroDist", "link"] as const) : (["dist", "link"] as const);
  checkOptions(kind, options, [...modelOptionNames, ...solverOptionNames, ...own]);
  const context = createContext(options);
  const shown = own.flatMap((key) => (options[key] ? `${key.replace("D", ".d")} = "${options[key]}"` : []));
  return yield* fitCounts(kind, requestOf(kind, formula, options, context, shown), options, context);
}

/** Fits counts with extra zeros. After the `|` come the predictors of those: `zeroinfl("y ~ x | z", { data })`. */
export function zeroinfl(formula: string, options: ZeroinflOptions): TwoPartModel {
  return runSync(typed("zeroinfl", formula, options));
}

/** `zeroinfl`, for streams and databases too. */
export function zeroinflAsync(formula: string, options: ZeroinflOptions<DataSource>): Promise<TwoPartModel> {
  return runAsync(typed("zeroinfl", formula, options));
}

/** Fits positive counts, and after the `|`, whether a count is positive at all: `hurdle("y ~ x | z", { data })`. */
export function hurdle(formula: string, options: HurdleOptions): TwoPartModel {
  return runSync(typed("hurdle", formula, options));
}

/** `hurdle`, for streams and databases too. */
export function hurdleAsync(formula: string, options: HurdleOptions<DataSource>): Promise<TwoPartModel> {
  return runAsync(typed("hurdle", formula, options));
}
