import { quiet, type Context, type ContextOptions } from "../../context";
import type { Column } from "../../data/column";
import { distinct } from "../../data/factor";
import { findColumn } from "../../data/frame";
import { isColumnData, toColumn, type ColumnData } from "../../data/to-column";
import { parseFormula, type Formula } from "../../design/formula";
import type { NamedExpr } from "../../design/frame-spec";
import { expandTerms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { withTraining, type Origin } from "../../estimate/training";
import { clusteredCovariance, type ClusterCorrections, type ClusterScan } from "../../inference/clustered";
import { robustCovariance, robustTypes, type RobustType } from "../../inference/robust";
import { isGlmFit, originOf, withRows } from "../../inference/fitted-model";
import { labelledCovariance } from "../../inference/wald";
import { call, type Expr } from "../../parser/expr";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { checkedContext, printedMatrix } from "./support";

type Covariance = Printed<LabelledMatrix>;

/** The options of `vcovHC`. */
export interface RobustOptions extends ContextOptions {
  /** The default is `"HC3"` for linear models and GLMs, and `"HC0"` for models that have no leverages. */
  readonly type?: RobustType;
}

export function* vcovHCTask(model: Model, options: RobustOptions, context: Context): Task<Covariance> {
  const { fit } = model;
  const type = checkChoice("type", options.type ?? (isGlmFit(fit) ? "HC3" : "HC0"), robustTypes);
  const working = yield* withRows(model, "vcovHC()", context, ({ rows }) => robustCovariance(fit, rows, type, context));
  return printedMatrix(labelledCovariance(fit, working));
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
  /** A formula such as `"~ firm + year"`; or a value for each row of the data or of the fit; or a list of such columns. */
  readonly cluster: string | Formula | ColumnData | readonly ColumnData[];
}

/** Each further way doubles the work. */
const MOST_WAYS = 4;

const missingCluster = (): TildefitError =>
  new TildefitError("bad-data", "The cluster is missing in some rows that were fitted.");

/** A number for each distinct value. */
function codesOf(column: Column): Int32Array {
  if (column.kind === "matrix")
    throw new TildefitError("bad-argument", "cluster takes a column for each way, not a matrix.");
  return column.kind === "factor" ? column.codes : distinct<unknown>(column.values).codes;
}

/** The scan of a model in memory. Each column has a code for every row that was fitted, or for every row of the data. */
function scanOfColumns(model: Model, columns: readonly Int32Array[], areOfData = false): ClusterScan {
  const { chunk, kept, omitted } = model.training("A cluster given as values");
  const dataset = model.origin?.dataset;
  const rowCount =
    dataset?.kind === "frame" && dataset.names.length > 0 ? dataset.rowCount : chunk.length + (omitted?.length ?? 0);
  const clusters = columns.map((codes) => {
    if (codes.length === chunk.length && !(areOfData && kept)) return codes;
    if (kept && codes.length === rowCount) return kept.map((row) => codes[row]);
    throw new TildefitError(
      "bad-argument",
      `cluster has ${codes.length} values, but the model was fitted to ${chunk.length} rows.`,
    );
  });
  if (clusters.some((codes) => codes.includes(-1))) throw missingCluster();
  return function* (visit) {
    visit(chunk, clusters);
  };
}

/** The scan of a model whose clusters are expressions in its data. They are read as further inputs, after its own. */
function scanOfExprs(
  model: Model,
  { dataset, spec, prepared }: Origin,
  inputs: readonly NamedExpr[],
  context: Context,
): ClusterScan {
  // Rows in memory are the model's own copy, so only the clusters are read.
  const wanted = prepared
    ? { sides: [], inputs, declarations: spec.declarations, scope: spec.scope }
    : { ...spec, inputs: [...(spec.inputs ?? []), ...inputs] };
  return (visit) =>
    withTraining({ dataset, spec: wanted }, quiet(context), function* ({ rows, prepared: read }) {
      const slots = rows.frame.inputs.slice(-inputs.length).map(({ slot }) => slot);
      if (!rows.scan) throw new TildefitError("unsupported", "vcovCL() needs rows in memory or in a stream.");
      if (!prepared) {
        if (rows.count !== (model.fit.rowCount ?? model.nobs)) throw missingCluster();
        return yield* rows.scan((chunk) =>
          visit(
            chunk,
            slots.map((slot) => chunk.numbers[slot]),
          ),
        );
      }
      const columns = slots.map(() => new Int32Array(read.count + read.missing).fill(-1));
      yield* rows.scan((chunk, sourceRow) =>
        slots.forEach((slot, way) => chunk.numbers[slot].forEach((code, row) => (columns[way][sourceRow(row)] = code))),
      );
      yield* scanOfColumns(model, columns, true)(visit);
    });
}

/** The column in memory that `expr` names. Its values tell clusters apart without being made a factor's levels. */
function rawColumn({ dataset, spec }: Origin, expr: Expr, context: Context): Column | undefined {
  if (dataset.kind !== "frame" || expr.kind !== "name" || !dataset.names.includes(expr.name)) return undefined;
  return spec.declarations?.some(({ name }) => name === expr.name)
    ? undefined
    : findColumn(dataset, expr.name, context);
}

function waysOf(
  model: Model,
  cluster: ClusterOptions["cluster"],
  context: Context,
): { count: number; scan: ClusterScan } {
  const origin = originOf(model, "vcovCL()");
  if (typeof cluster !== "object" && typeof cluster !== "string") {
    throw new TildefitError("bad-argument", 'vcovCL() needs a cluster, such as "~ firm".');
  }
  if (typeof cluster === "string" || (cluster && "right" in cluster)) {
    const { right } = typeof cluster === "string" ? parseFormula(cluster, context.limits) : cluster;
    const exprs = [...expandTerms(right, {}, context).variables.values()];
    const columns = exprs.map((expr) => rawColumn(origin, expr, context));
    if (columns.every((column) => column !== undefined)) {
      return { count: columns.length, scan: scanOfColumns(model, columns.map(codesOf), true) };
    }
    const inputs = exprs.map((expr, way) => ({
      name: `.cluster${way}`,
      expr: call("as.numeric", call("factor", expr)),
    }));
    return { count: inputs.length, scan: scanOfExprs(model, origin, inputs, context) };
  }
  const given: readonly unknown[] = Array.isArray(cluster) && isColumnData(cluster[0]) ? cluster : [cluster];
  return {
    count: given.length,
    scan: scanOfColumns(
      model,
      given.map((values) => codesOf(toColumn(values, "cluster"))),
    ),
  };
}

export function* vcovCLTask(model: Model, options: ClusterOptions, context: Context): Task<Covariance> {
  const { fit } = model;
  const type = checkChoice("type", options.type ?? (fit.conventions.sumsOfSquares ? "HC1" : "HC0"), [
    "HC0",
    "HC1",
  ] as const);
  const { count, scan } = waysOf(model, options.cluster, context);
  if (count < 1 || count > MOST_WAYS)
    throw new TildefitError("bad-argument", `cluster takes 1 to ${MOST_WAYS} variables, not ${count}.`);
  const working = yield* clusteredCovariance(fit, count, scan, { type, cadjust: options.cadjust ?? true }, context);
  const covariance = labelledCovariance(fit, working);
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

/** `vcovCL`, for a model of a stream too. */
export function vcovCLAsync(model: Model, options: ClusterOptions): Promise<Covariance> {
  return runAsync(typedClustered(model, options));
}
