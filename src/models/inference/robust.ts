import type { Context, ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import { checkCapable } from "../../fitted/conventions";
import { clusteredMeat, type ClusterCorrections } from "../../inference/clustered";
import { isGlmFit, withRows } from "../../inference/fitted-model";
import { robustCovariance, robustMatrix, robustTypes, type RobustType } from "../../inference/robust";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { withClusters, type Cluster } from "./clusters";
import { checkedContext, printedMatrix } from "./support";

export type Covariance = Printed<LabelledMatrix>;

/** The options of `vcovHC`. */
export interface RobustOptions extends ContextOptions {
  /** The default is `"HC3"` for linear models and GLMs, and `"HC0"` for models that have no leverages. */
  readonly type?: RobustType;
}

export function* vcovHCTask(model: Model, options: RobustOptions, context: Context): Task<Covariance> {
  const { fit } = model;
  const { robust } = model.modelKind;
  const type = checkChoice("type", options.type ?? (isGlmFit(fit) || robust ? "HC3" : "HC0"), robustTypes);
  if (robust) return printedMatrix(yield* robust(model, { type }, context));
  return printedMatrix(
    yield* withRows(model, "vcovHC()", context, ({ rows }) => robustCovariance(fit, rows, type, context)),
  );
}

function* typedRobust(model: Model, options: RobustOptions): Task<Covariance> {
  return yield* vcovHCTask(model, options, checkedContext("vcovHC", [model], options, ["type"]));
}

/** The covariance of the coefficients that holds whatever the variance of each row is. It takes one pass. */
export function vcovHC(model: Model, options: RobustOptions = {}): Covariance {
  return runSync(typedRobust(model, options));
}

/** `vcovHC`, for a model of a stream or a database too. */
export function vcovHCAsync(model: Model, options: RobustOptions = {}): Promise<Covariance> {
  return runAsync(typedRobust(model, options));
}

/** The options of `vcovCL`. As in R, `type` is by default `"HC1"` for `lm` and otherwise `"HC0"`, and `cadjust` is on. */
export interface ClusterOptions extends Partial<ClusterCorrections>, ContextOptions {
  readonly cluster: Cluster;
}

export function* vcovCLTask(model: Model, options: ClusterOptions, context: Context): Task<Covariance> {
  const { fit } = model;
  const type = checkChoice("type", options.type ?? (fit.conventions.sumsOfSquares ? "HC1" : "HC0"), [
    "HC0",
    "HC1",
  ] as const);
  const [{ cluster, cadjust = true }, { robust }] = [options, model.modelKind];
  if (typeof cluster !== "object" && typeof cluster !== "string")
    throw new TildefitError("bad-argument", 'vcovCL() needs a cluster, such as "~ firm".');
  if (robust) return printedMatrix(yield* robust(model, { type, cluster, cadjust }, context));
  checkCapable(fit, "sandwich", "A robust covariance");
  const { meat, unchecked } = yield* withClusters(model, cluster, context, (rows, clusterings) =>
    clusteredMeat(fit, rows, clusterings, { type, cadjust }, context),
  );
  const covariance = robustMatrix(fit, meat, unchecked, context);
  const negative = covariance.columns.find((_, j) => covariance.values[j][j] < 0);
  if (negative)
    context.warn("inference", `With so few clusters in several ways, the variance of ${negative} comes out negative.`);
  return printedMatrix(covariance);
}

function* typedClustered(model: Model, options: ClusterOptions): Task<Covariance> {
  return yield* vcovCLTask(model, options, checkedContext("vcovCL", [model], options, ["cluster", "type", "cadjust"]));
}

/** The covariance of the coefficients that allows any dependence within clusters. It keeps a row of totals a cluster. */
export function vcovCL(model: Model, options: ClusterOptions): Covariance {
  return runSync(typedClustered(model, options));
}

/** `vcovCL`, for a model of a stream or a database too. */
export function vcovCLAsync(model: Model, options: ClusterOptions): Promise<Covariance> {
  return runAsync(typedClustered(model, options));
}
