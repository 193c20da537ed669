import type { Context } from "../../context";
import type { Chunk, ModelFrame } from "../../design/model-frame";
import { template } from "../../expr/substitute";
import type { Family } from "../../families/family";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { caseWeightOf } from "./component-family";
import type { MixtureFamily } from "./family";
import { withOwnGroups } from "./groups";

/** Rows to maximise the likelihood on: all of them, or some. */
export interface Observations {
  readonly rows: Rows;
  /** The sum of their case weights. */
  readonly cases: number;
  /** The standard deviation of the response. */
  readonly spread: number;
  readonly context: Context;
}

/** Observations that are held in memory, so that starts can be drawn from them. */
export interface Sample extends Observations {
  readonly chunk: Chunk;
}

export function* observationsOf(rows: Rows, family: Family, { spread, context }: Observations): Task<Observations> {
  const [cases] = yield* sums(rows, [caseWeightOf(family)]);
  return { rows, cases, spread, context };
}

/** A chunk of the rows of `parent`, as a sample. */
export function* sampleOf(drawn: Chunk, family: MixtureFamily, parent: Observations): Task<Sample> {
  const [frame, chunk] = family.isGrouped ? withOwnGroups(parent.rows.frame, drawn) : [parent.rows.frame, drawn];
  return { ...(yield* observationsOf(rowsOfChunk(frame, chunk, parent.context), family, parent)), chunk };
}

const hasWeights = ({ frame }: Rows): boolean => frame.inputs.some(({ name }) => name === "weight");

/**
 * About `size` cases. A row's chance is in proportion to its weight, and it then weighs as much as the cases that it
 * would have had in a sample of the expanded rows, or 1 if that is less.
 */
export function* sampleCases(whole: Observations, family: MixtureFamily, size: number): Task<Sample> {
  const { rows, cases, context } = whole;
  if (size >= rows.count || !hasWeights(rows) || family.isGrouped)
    return yield* sampleOf(yield* rows.sample(size), family, whole);
  const variables = { scalars: new Map([[".rate", size / cases]]) };
  const caseWeight = caseWeightOf(family);
  const drawn = yield* rows.sampleByChance(template(".rate * caseWeight", { caseWeight }), variables);
  const weight = template("weight * pmax(.rate, 1 / caseWeight)", { caseWeight });
  const sampled = withWeights(rows.frame, drawn, evaluateRows([weight], variables, rows.frame, drawn)[0], context);
  return { ...(yield* observationsOf(sampled, family, whole)), chunk: yield* sampled.sample(Infinity) };
}

/** The rows of a chunk with other weights. Their trials, which by default are the weights, stay as they were. */
export function withWeights(frame: ModelFrame, chunk: Chunk, weights: Float64Array, context: Context): Rows {
  const [trials] = evaluateRows([name("trials")], {}, frame, chunk);
  const added = ["weight", "trials"].map((name, i) => ({ name, slot: chunk.numbers.length + i }));
  const inputs = [...added, ...frame.inputs.filter(({ name }) => name !== "weight" && name !== "trials")];
  const numbers = [...chunk.numbers, weights, trials];
  return rowsOfChunk({ ...frame, inputs }, { ...chunk, numbers }, context);
}

/** Remembers what a task comes to for each key. */
export function cached<T>(compute: (key: number) => Task<T>): (key: number) => Task<T> {
  const known = new Map<number, T>();
  return function* (key) {
    if (!known.has(key)) known.set(key, yield* compute(key));
    return known.get(key) as T;
  };
}
