import type { Context } from "../context";
import { refuseNumerals } from "../data/cells";
import type { Factor, MatrixColumn } from "../data/column";
import { TildefitError } from "../errors";
import { asNumbers, isCategorical, logicals } from "../expr/functions/coerce";
import { checkContrasts, defaultCoding } from "../expr/functions/contrasts";
import { together, type Learning } from "../expr/learning";
import { template } from "../expr/substitute";
import { deparse, deparseName } from "../parser/deparse";
import { call, type Expr } from "../parser/expr";
import { didYouMean } from "../suggest";
import { isPauseDue, pause, type Task } from "../task";
import { checkOrdered, countInputs } from "./categories";
import type { FrameSpec } from "./frame-spec";
import { freeze } from "./freeze";
import { learnLevels, refuseDoubt } from "./freeze-factors";
import { Freezer } from "./freezer";
import type { Frozen, PerRow, PerRowMatrix, SurvivalTimes } from "./frozen";
import type { FactorSlot, ModelFrame, NumberSlot, Variable } from "./model-frame";
import type { ResolvedTerms } from "./resolve-terms";
import { LOGICAL_LEVELS, withoutLevels } from "./row-values";
import type { RowReader, Source } from "./source";
import type { Terms } from "./terms";

/** A frame whose factors still have all their levels, used or not. */
export interface Schema {
  readonly frame: ModelFrame;
  /** For each side, the slot of its offsets. */
  readonly offsets: readonly (number | undefined)[];
  /** The response is a factor, in the last factor slot. Its value as a number depends on the rows kept. */
  readonly factorResponse: boolean;
}

/** A variable with its levels, if it is categorical. */
interface FrozenVariable {
  readonly frozen: Frozen;
  readonly factor?: Factor;
}

const LOGICAL_FACTOR: Factor = { kind: "factor", codes: new Int32Array(), levels: LOGICAL_LEVELS, ordered: false };

const takesFactor = ({ responseKind = "numeric" }: FrameSpec): boolean =>
  responseKind !== "numeric" && responseKind !== "ignored";

/** Puts the frozen parts of a model into slots. */
export class SchemaBuilder {
  readonly numbers: NumberSlot[] = [];
  readonly factors: FactorSlot[] = [];
  readonly inputs: { name: string; slot: number }[] = [];
  readonly nonNegative: NumberSlot[] = [];
  readonly required: Expr[] = [];
  rowOrder?: Int32Array;
  survival?: SurvivalTimes;
  categories?: readonly string[];

  constructor(private readonly freezer: Freezer) {}

  number(label: string, expr: Expr): number {
    return this.numbers.push({ label, expr }) - 1;
  }

  input(name: string, label: string, expr: Expr): void {
    this.inputs.push({ name, slot: this.number(label, expr) });
  }

  /** A response or a predictor, which a single value cannot be. */
  varying(label: string, frozen: Frozen, written: Expr): PerRow | PerRowMatrix {
    const rows = this.freezer.toRows(frozen);
    if (this.freezer.isPerRow(frozen) || this.freezer.lookup.reader.sample.length === 1) return rows;
    throw new TildefitError("bad-formula", `${label} is a single value, not one for each row.`, { at: written.at });
  }

  /** The expression of something that must be one column of numbers. */
  numeric(role: string, frozen: Frozen, written: Expr): Expr {
    const rows = this.freezer.toRows(frozen);
    if (rows.kind === "rows" && !isCategorical(rows.like)) return rows.expr;
    if (rows.kind === "rows") refuseDoubt(rows);
    const actual =
      rows.kind === "matrix" ? "has several columns" : rows.like.kind === "text" ? "is text" : "is a factor";
    const code = role === "The response" ? "bad-response" : "bad-data";
    throw new TildefitError(code, `${role} must be one column of numbers, but ${deparse(written)} ${actual}.`, {
      at: written.at,
    });
  }

  /** No term has this, but a row in which it is missing is dropped all the same. */
  require(frozen: Frozen): void {
    const rows = this.freezer.toRows(frozen);
    this.required.push(...(rows.kind === "matrix" ? rows.columns : [rows.expr]));
  }

  /** Those of the `named` variables that some term has. */
  variables(
    named: ReadonlyMap<string, Expr>,
    used: ReadonlySet<string>,
    learnt: ReadonlyMap<Expr, FrozenVariable>,
    contrasts?: ReadonlyMap<string, string | MatrixColumn>,
  ): Variable[] {
    const variables: Variable[] = [];
    for (const [label, expr] of named) {
      if (used.has(label)) variables.push(this.variable(label, expr, learnt.get(expr)!, contrasts?.get(label)));
      else this.require(learnt.get(expr)!.frozen);
    }
    return variables;
  }

  variable(label: string, written: Expr, { frozen, factor }: FrozenVariable, chosen?: string | MatrixColumn): Variable {
    const rows = this.varying(label, frozen, written);
    if (rows.kind === "matrix") {
      const slots = rows.columns.map((expr, index) => this.number(label + (rows.names?.[index] ?? index + 1), expr));
      return { kind: "number", label, slots };
    }
    if (!factor && rows.like.kind !== "logical")
      return { kind: "number", label, slots: [this.number(label, rows.expr)] };
    const { levels, ordered, contrasts } = factor ?? LOGICAL_FACTOR;
    const coding = chosen
      ? checkContrasts({ levels }, chosen, typeof chosen === "string" ? undefined : chosen.columns.length)
      : contrasts;
    const slot = this.factors.push({ label, expr: withoutLevels(rows.expr), levels }) - 1;
    return {
      kind: "factor",
      label,
      slot,
      coding: coding ?? defaultCoding(ordered, this.freezer.lookup.scope?.codings),
    };
  }

  /** `subset` as a logical expression. R also takes the numbers of rows to keep, or to drop if negative. */
  subset(frozen: Frozen, written: Expr): Expr {
    const { sample } = this.freezer.lookup.reader;
    const refuse = (problem: string): TildefitError =>
      new TildefitError("bad-argument", `subset ${problem}.`, { at: written.at });
    if (frozen.kind === "constant" && frozen.value?.kind === "number") {
      this.freezer.needMemory(written, "Write the subset as a condition on the columns.");
      const positions = asNumbers(frozen.value);
      const drops = positions[0] < 0;
      const wanted = new Float64Array(sample.length).fill(+drops);
      for (const position of positions) {
        const row = (drops ? -position : position) - 1;
        if (!(row in wanted))
          throw refuse(`has the row number ${position}, and needs all from 1 to ${sample.length}, or all negative`);
        if (!drops && wanted[row])
          throw refuse(`has row ${position} twice. Use weights, or repeat the rows in the data`);
        wanted[row] = +!drops;
      }
      if (!drops) this.rowOrder = Int32Array.from(positions, (position) => position - 1);
      return this.subset({ kind: "constant", value: logicals(wanted), origin: written }, written);
    }
    const rows = this.freezer.toRows(frozen);
    if (rows.kind === "rows" && rows.like.kind === "logical") return rows.expr;
    throw refuse(`must be a condition such as x > 0, or row numbers, and ${deparse(written)} is neither`);
  }

  /** Adds `y`, `weight` and `trials`. Returns whether the response is a factor. */
  response(spec: FrameSpec, learnt: FrozenVariable | undefined, weights?: NumberSlot): boolean {
    const { response, responseKind } = spec;
    const label = response ? deparse(response) : "";
    const rows = response && learnt && this.varying(label, learnt.frozen, response);
    if (weights) this.nonNegative.push(weights);
    this.survival = rows?.kind === "matrix" ? rows.survival : undefined;
    if (rows && responseKind === "ordinal") checkOrdered(rows, response, learnt.factor?.levels);
    if (rows?.kind === "matrix" && !this.survival && responseKind === "categorical") {
      const { categories, counts, inputs } = countInputs(label, rows, weights);
      this.categories = categories;
      this.nonNegative.push(...counts);
      for (const input of inputs) this.input(input.name, input.label, input.expr);
      return false;
    }
    if (rows?.kind === "matrix" && !this.survival && responseKind === "binomial" && rows.columns.length === 2) {
      const [successes, failures] = rows.columns;
      const trials = call("+", successes, failures);
      this.nonNegative.push(
        { label: `The number of successes in ${label}`, expr: successes },
        { label: `The number of failures in ${label}`, expr: failures },
      );
      this.input("y", label, template("ifelse(trials == 0, 0, successes / trials)", { successes, trials }));
      this.input("trials", label, trials);
      if (weights) this.input("weight", weights.label, call("*", weights.expr, trials));
      else this.inputs.push({ name: "weight", slot: this.numbers.length - 1 });
      return false;
    }
    const factor = takesFactor(spec) && rows?.kind === "rows" && learnt?.factor;
    if (factor) this.factors.push({ label, expr: withoutLevels(rows.expr), levels: factor.levels });
    else if (this.survival) this.#censored(spec, label, this.survival);
    else if (rows) this.input("y", label, this.numeric("The response", rows, response));
    if (weights) this.input("weight", weights.label, weights.expr);
    return Boolean(factor);
  }

  #censored({ allowsCensoring, response }: FrameSpec, label: string, times: SurvivalTimes): void {
    if (!allowsCensoring) {
      const message = `${label} is censored, which this model cannot allow for. Use glm(), survreg() or coxph().`;
      throw new TildefitError("bad-response", message, { at: response?.at });
    }
    this.input("y", label, times.time);
    for (const part of ["status", "upper", "entry"] as const) {
      if (times[part]) this.input(`.${part}`, label, times[part]);
    }
  }
}

function* learn(freezer: Freezer, expr: Expr, withLevels: boolean): Learning<FrozenVariable> {
  const frozen = yield* freeze(freezer, expr);
  const rows = withLevels && freezer.isPerRow(frozen) && freezer.toRows(frozen);
  if (!rows || rows.kind === "matrix" || !isCategorical(rows.like)) return { frozen };
  refuseDoubt(rows);
  const factor = yield* learnLevels(freezer, rows);
  if (expr.kind === "name" && rows.like.kind === "text" && rows.like.numerals)
    refuseNumerals(deparseName(expr.name), factor.levels);
  return { frozen, factor };
}

/** Freezes all parts of a model side by side. A plain column of numbers has nothing to learn. */
function* learnAll(freezer: Freezer, parts: ReadonlyMap<Expr, boolean>): Learning<Map<Expr, FrozenVariable>> {
  const learnt = new Map<Expr, FrozenVariable>();
  const pending: Expr[] = [];
  for (const expr of parts.keys()) {
    const frozen = expr.kind === "name" && freezer.meaningOf(expr);
    if (frozen && frozen.kind === "rows" && frozen.like.kind === "number") learnt.set(expr, { frozen });
    else pending.push(expr);
  }
  if (pending.length === 0) return learnt;
  const results = yield* together(pending.map((expr) => learn(freezer, expr, parts.get(expr)!)));
  results.forEach((result, index) => learnt.set(pending[index], result));
  return learnt;
}

function chosenContrasts({ contrasts }: FrameSpec, factors: readonly string[]): Map<string, string | MatrixColumn> {
  return new Map(
    [...(contrasts ?? [])].map(([key, coding]) => {
      const label = factors.includes(key) ? key : deparseName(key);
      if (factors.includes(label)) return [label, coding];
      const hint = didYouMean(key, factors) || (factors.length > 0 ? ` Its factors are ${factors.join(", ")}.` : "");
      throw new TildefitError("bad-argument", `contrasts names "${key}", which is not a factor of the formula.${hint}`);
    }),
  );
}

/** Learns what the formula's expressions need from all the rows, and lays them out in slots. */
function* learnSchema(spec: FrameSpec, sides: readonly Terms[], freezer: Freezer): Learning<Schema> {
  for (const { name, expr } of spec.declarations ?? []) freezer.declare(name, yield* freeze(freezer, expr));
  const named = new Map<string, Expr>();
  const used = new Set<string>();
  for (const { variables, terms } of sides) {
    variables.forEach((expr, label) => named.set(label, expr));
    for (const term of terms) for (const label of term.variables) used.add(label);
  }
  const offsetsOf = sides.map(({ offsets }, side): readonly Expr[] =>
    side === 0 && spec.offset ? [...offsets, spec.offset] : offsets,
  );
  const parts = new Map<Expr, boolean>(spec.response && [[spec.response, takesFactor(spec)]]);
  named.forEach((expr, label) => parts.set(expr, used.has(label) || parts.get(expr) === true));
  for (const expr of [
    spec.weights,
    spec.subset,
    ...offsetsOf.flat(),
    ...(spec.inputs ?? []).map((input) => input.expr),
  ]) {
    if (expr && !parts.has(expr)) parts.set(expr, false);
  }
  const learnt = yield* learnAll(freezer, parts);
  if (spec.response && spec.responseKind === "categorical") {
    const { frozen: value, factor } = learnt.get(spec.response)!;
    const rows = freezer.toRows(value);
    if (!factor && rows.kind === "rows")
      learnt.set(spec.response, { frozen: value, factor: yield* learnLevels(freezer, rows) });
  }
  const frozen = (expr: Expr): Frozen => learnt.get(expr)!.frozen;
  const given = (expr?: Expr): Expr | undefined => {
    const value = expr && frozen(expr);
    return value?.kind === "constant" && value.value === null ? undefined : expr;
  };

  const builder = new SchemaBuilder(freezer);
  const isFactor = ({ frozen: value, factor }: FrozenVariable): boolean => {
    const rows = freezer.toRows(value);
    return Boolean(factor) || (rows.kind === "rows" && (rows.like.kind === "logical" || isCategorical(rows.like)));
  };
  const contrasts =
    spec.contrasts &&
    chosenContrasts(
      spec,
      [...named].filter(([, expr]) => isFactor(learnt.get(expr)!)).map(([label]) => label),
    );
  const variables = builder.variables(named, used, learnt, contrasts);
  const offsets = offsetsOf.map((written) => {
    const present = written.filter(given);
    if (present.length === 0) return undefined;
    const label = present.map((expr) => deparse(expr === spec.offset ? call("offset", expr) : expr)).join(" + ");
    return builder.number(
      label,
      present.map((expr) => builder.numeric("An offset", frozen(expr), expr)).reduce((a, b) => call("+", a, b)),
    );
  });
  const [weighting, condition] = [given(spec.weights), given(spec.subset)];
  const weights = weighting && {
    label: `The weight ${deparse(weighting)}`,
    expr: builder.numeric("weights", frozen(weighting), weighting),
  };
  const ignored = spec.responseKind === "ignored" && spec.response;
  if (ignored) builder.require(frozen(ignored));
  const factorResponse = builder.response(
    spec,
    spec.response && !ignored ? learnt.get(spec.response) : undefined,
    weights,
  );
  for (const { name, expr } of spec.inputs ?? []) {
    const slot = { label: deparse(expr), expr: builder.numeric("A variable", frozen(expr), expr), mayBeInfinite: true };
    builder.inputs.push({ name, slot: builder.numbers.push(slot) - 1 });
  }
  const subset = condition && builder.subset(frozen(condition), condition);
  const { numbers, factors, inputs, nonNegative, required, rowOrder } = builder;
  const { columns, functions, boundaries } = freezer;
  const frame = {
    columns,
    functions,
    boundaries,
    variables,
    numbers,
    factors,
    inputs,
    subset,
    rowOrder,
    required,
    nonNegative,
    checks: builder.survival?.checks,
    censoring: builder.survival?.type,
    categories: builder.categories,
    dropsZeroWeights: nonNegative.length > 0 && !spec.keepZeroWeights,
  };
  return { frame, offsets, factorResponse };
}

/** The schema of a model, with each question of its transforms and factors answered by a pass over the rows. */
export function* readSchema(
  spec: FrameSpec,
  { terms, declarations, resolved }: ResolvedTerms,
  { names }: Source,
  reader: RowReader,
  context: Context,
): Task<Schema> {
  const freezer = new Freezer({ reader, resolved, names, scope: spec.scope }, context);
  const learning = learnSchema(spec.declarations?.length ? { ...spec, declarations } : spec, terms, freezer);
  let step = learning.next([]);
  while (!step.done) {
    const answers = yield* reader.ask(step.value);
    if (isPauseDue()) yield pause();
    step = learning.next(answers);
  }
  return step.value;
}
