import { quiet, type Context } from "../../context";
import type { Column } from "../../data/column";
import { findDistinct, rankNumbers } from "../../data/factor";
import { findName, type DataFrame } from "../../data/frame";
import { isColumnData, toColumn, type ColumnData } from "../../data/to-column";
import { parseFormula, type Formula } from "../../design/formula";
import type { FrameSpec } from "../../design/frame-spec";
import type { Chunk, ModelFrame } from "../../design/model-frame";
import { expandTerms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { withTraining, type Origin } from "../../estimate/training";
import { ONE } from "../../expr/algebra";
import { crossingsOf, type Clustering } from "../../inference/clustered";
import { checkUnchanged, originOf } from "../../inference/fitted-model";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows } from "../../likelihood/pass";
import { deparse } from "../../parser/deparse";
import { call, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { expressionValues } from "../expression-values";
import type { Model } from "../model";

/** A formula such as `"~ firm + year"`; or a value for each row of the data or of the fit; or a list of such columns. */
export type Cluster = string | Formula | ColumnData | readonly ColumnData[];

type Work<T> = (rows: Rows, clusterings: readonly Clustering[]) => Task<T>;

/** Each further way doubles the work. */
const MOST_WAYS = 4;

export function checkWays<Way>(ways: readonly Way[]): readonly Way[] {
  if (ways.length >= 1 && ways.length <= MOST_WAYS) return ways;
  throw new TildefitError("bad-argument", `cluster takes 1 to ${MOST_WAYS} variables, not ${ways.length}.`);
}

export const isClusterFormula = (cluster: Cluster): cluster is string | Formula =>
  typeof cluster === "string" || (cluster !== null && "right" in cluster);

export const columnsOfCluster = (cluster: Cluster): readonly unknown[] =>
  checkWays(Array.isArray(cluster) && isColumnData(cluster[0]) ? cluster : [cluster]);

const missingCluster = (): TildefitError =>
  new TildefitError("bad-data", "The cluster is missing in some rows that were fitted.");

/** Opens a model's rows with a factor slot for each way of clustering them, and for each crossing of ways. */
export function* withClusters<T>(model: Model, cluster: Cluster, context: Context, work: Work<T>): Task<T> {
  const origin = originOf(model, "vcovCL()");
  if (!isClusterFormula(cluster)) {
    const ways: Int32Array[] = [];
    for (const values of columnsOfCluster(cluster))
      ways.push(yield* fittedCodes(model, toColumn(values, "cluster"), false));
    return yield* inMemory(model, ways, context, work);
  }
  const { right } = typeof cluster === "string" ? parseFormula(cluster, context.limits) : cluster;
  const exprs = checkWays([...expandTerms(right, {}, context).variables.values()]);
  const { dataset, spec } = origin;
  if (dataset.kind !== "frame") return yield* atSource(model, origin, exprs, context, work);
  const ways: Int32Array[] = [];
  for (const expr of exprs)
    ways.push(yield* fittedCodes(model, yield* clusterColumn(expr, dataset, spec, context), true));
  return yield* inMemory(model, ways, context, work);
}

const codesOf = (expr: Expr): Expr => call("as.numeric", call("factor", expr));

/** A column of the data tells clusters apart without being made a factor, whose levels would have to be sorted. */
function* clusterColumn(expr: Expr, data: DataFrame, spec: FrameSpec, context: Context): Task<Column> {
  const isRaw =
    expr.kind === "name" &&
    data.names.includes(expr.name) &&
    !spec.declarations?.some(({ name }) => name === expr.name);
  if (isRaw) return yield* data.convert(findName(data.names, expr.name));
  return { kind: "number", values: yield* expressionValues(codesOf(expr), data, quiet(context), spec) };
}

/** A code for each row that was fitted, from a column with a value for each of those, or for each row of the data. */
function* fittedCodes(model: Model, column: Column, isOfData: boolean): Task<Int32Array> {
  if (column.kind === "matrix")
    throw new TildefitError("bad-argument", "cluster takes a column for each way, not a matrix.");
  const { chunk, kept, omitted } = model.training("A cluster given as values");
  const dataset = model.origin?.dataset;
  const rowCount =
    dataset?.kind === "frame" && dataset.names.length > 0 ? dataset.rowCount : chunk.length + (omitted?.length ?? 0);
  const all = column.kind === "factor" ? column.codes : (yield* findDistinct<unknown>(column.values)).codes;
  const isOfFit = all.length === chunk.length && !(isOfData && kept);
  const codes = isOfFit ? all : all.length === rowCount && kept?.map((row) => all[row]);
  if (!codes) {
    const message = `cluster has ${all.length} values, but the model was fitted to ${chunk.length} rows.`;
    throw new TildefitError("bad-argument", message);
  }
  if (codes.includes(-1)) throw missingCluster();
  return codes;
}

function countOf(codes: Int32Array): number {
  let most = 0;
  for (let row = 0; row < codes.length; row++) if (codes[row] > most) most = codes[row];
  return most + 1;
}

/** Codes from 0 for the combinations that occur. */
function* crossed(ways: readonly Int32Array[]): Task<Int32Array> {
  let codes: Int32Array = new Int32Array(ways[0].length);
  for (const way of ways) {
    const [count, cells] = [countOf(way), new Float64Array(way.length)];
    for (let row = 0; row < cells.length; row++) cells[row] = codes[row] * count + way[row];
    ({ codes } = yield* rankNumbers(cells));
  }
  return codes;
}

function* inMemory<T>(model: Model, ways: readonly Int32Array[], context: Context, work: Work<T>): Task<T> {
  const { frame, chunk } = model.training("vcovCL()");
  const clustered = yield* withCrossings(frame, chunk, ways);
  return yield* work(rowsOfChunk(clustered.frame, clustered.chunk, context), clustered.clusterings);
}

/** Rows in memory with a factor slot for each way of clustering them, and for each crossing. Every level has rows. */
export function* withCrossings(
  frame: ModelFrame,
  chunk: Chunk,
  ways: readonly Int32Array[],
): Task<{ frame: ModelFrame; chunk: Chunk; clusterings: Clustering[] }> {
  const crossings = crossingsOf(ways);
  const codes: Int32Array[] = [];
  for (const crossing of crossings) codes.push(yield* crossed(crossing));
  // Totals by level read only the number of levels.
  const factors = codes.map((own) => ({ label: "cluster", expr: ONE, levels: new Array<string>(countOf(own)) }));
  return {
    frame: { ...frame, factors: [...frame.factors, ...factors] },
    chunk: { ...chunk, codes: [...chunk.codes, ...codes] },
    clusterings: crossings.map(({ length }, i) => ({ slot: frame.factors.length + i, ways: length })),
  };
}

/** A stream or a table is opened again, with the clusters as further factors. */
function atSource<T>(model: Model, origin: Origin, exprs: readonly Expr[], context: Context, work: Work<T>): Task<T> {
  const crossings = crossingsOf(exprs);
  const groups = crossings.map((ways) =>
    call("factor", ways.length === 1 ? ways[0] : call("paste", ...ways.map(codesOf))),
  );
  const spec = { ...origin.spec, groups: [...(origin.spec.groups ?? []), ...groups] };
  return withTraining({ dataset: origin.dataset, spec }, quiet(context), function* ({ rows }) {
    if (rows.count < (model.fit.rowCount ?? model.nobs)) throw missingCluster();
    yield* checkUnchanged(model, rows);
    const slots = groups.map((group) => rows.frame.factors.findIndex(({ label }) => label === deparse(group)));
    return yield* work(
      rows,
      crossings.map(({ length }, i) => ({ slot: slots[i], ways: length })),
    );
  });
}
