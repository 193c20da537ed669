import type { Context } from "../context";
import { defaultCoding } from "../expr/functions/contrasts";
import { translateCodes } from "../expr/functions/factors";
import { call, string } from "../parser/expr";
import { categoriesOf, type CodedResponse } from "./categories";
import type { FrameSpec } from "./frame-spec";
import type { Chunk, FactorSlot, ModelFrame, Variable } from "./model-frame";
import { LOGICAL_LEVELS } from "./row-values";
import type { Schema } from "./schema";

/** A frame with its final levels. */
export interface Trimmed {
  readonly frame: ModelFrame;
  readonly levelCounts: Float64Array[];
  /** Turns a chunk of the schema into one of this frame. */
  convert(chunk: Chunk): Chunk;
}

/** A level without what differs between typists: letter case and width, full stops, and spaces or invisible characters. */
function plainLevel(level: string): string {
  const narrow = level.normalize("NFKC").toLowerCase();
  return narrow
    .replace(/\.(?!\d)|。|\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

function warnOfLookalikes({ label, levels }: FactorSlot, context: Context): void {
  if (levels.every((level) => /^[\da-z_+-]*$/.test(level))) return;
  const seen = new Map<string, string>();
  for (const level of levels) {
    const plain = plainLevel(level);
    const twin = seen.get(plain);
    if (twin !== undefined) {
      const difference =
        twin.toLowerCase() === level.toLowerCase()
          ? "letter case. tolower() would merge them"
          : "full stops, spaces or the form of their letters. Spell them alike if they are one level";
      return context.warn("levels", `The levels "${twin}" and "${level}" of ${label} differ only in ${difference}.`);
    }
    seen.set(plain, level);
  }
}

/** As in R, the first level that occurs means failure. If it is the only one, the factor's own first level does. */
function successesOf(response: FactorSlot, counts: Float64Array, context: Context): CodedResponse {
  const levels = response.levels.filter((_, code) => counts[code] > 0);
  const [failure] = levels.length > 1 ? levels : response.levels;
  if (levels.length > 2) {
    context.warn(
      "response",
      `The response ${response.label} has ${levels.length} levels. "${failure}" counts as failure, and all others as success.`,
    );
  }
  const expr = call("!=", call("as.character", response.expr), string(failure));
  return {
    expr,
    values: response.levels.map((level) => Number(level !== failure)),
    classes: levels.length === 2 ? levels : undefined,
  };
}

/** Drops the levels that no fitted row has, unless all are to be kept, and turns a factor response into numbers. */
export function trimLevels(
  { frame: untrimmed, factorResponse }: Schema,
  counts: readonly Float64Array[],
  { keepUnusedLevels, responseKind, scope }: FrameSpec,
  context: Context,
): Trimmed {
  if (untrimmed.factors.length === 0) return { frame: untrimmed, levelCounts: [], convert: (chunk) => chunk };
  const predictors = factorResponse ? untrimmed.factors.slice(0, -1) : untrimmed.factors;
  const tables = predictors.map(({ levels }, slot) => {
    if (keepUnusedLevels || levels === LOGICAL_LEVELS || !counts[slot].includes(0)) return undefined;
    let next = 0;
    return Int32Array.from(counts[slot], (count) => (count > 0 ? next++ : -1));
  });
  const factors = predictors.map((factor, slot) =>
    tables[slot] ? { ...factor, levels: factor.levels.filter((_, code) => counts[slot][code] > 0) } : factor,
  );
  for (const factor of factors) warnOfLookalikes(factor, context);
  const variables = untrimmed.variables.map((variable): Variable => {
    if (variable.kind === "number" || typeof variable.coding === "string" || !tables[variable.slot]) return variable;
    context.warn("levels", `Some levels of ${variable.label} have no rows, so the default contrasts replace its own.`);
    return { ...variable, coding: defaultCoding(false, scope?.codings) };
  });
  const levelCounts = predictors.map((_, slot) =>
    tables[slot] ? counts[slot].filter((count) => count > 0) : counts[slot],
  );
  const codesOf = (chunk: Chunk): Int32Array[] =>
    tables.map((table, slot) => (table ? translateCodes(chunk.codes[slot], table) : chunk.codes[slot]));
  const frame = { ...untrimmed, factors, variables };
  if (!factorResponse) return { frame, levelCounts, convert: (chunk) => ({ ...chunk, codes: codesOf(chunk) }) };

  const response = untrimmed.factors[predictors.length];
  const responseCounts = counts[predictors.length];
  warnOfLookalikes({ ...response, levels: response.levels.filter((_, code) => responseCounts[code] > 0) }, context);
  const { expr, values, categories, classes } = (responseKind === "binomial" ? successesOf : categoriesOf)(
    response,
    responseCounts,
    context,
  );
  return {
    frame: {
      ...frame,
      categories,
      classes,
      numbers: [...untrimmed.numbers, { label: response.label, expr }],
      inputs: [...untrimmed.inputs, { name: "y", slot: untrimmed.numbers.length }],
    },
    levelCounts,
    convert(chunk) {
      const [codes, y] = [chunk.codes[predictors.length], new Float64Array(chunk.length)];
      for (let row = 0; row < y.length; row++) y[row] = values[codes[row]];
      return { length: chunk.length, numbers: [...chunk.numbers, y], codes: codesOf(chunk) };
    },
  };
}
