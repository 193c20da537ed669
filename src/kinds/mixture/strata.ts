import type { Chunk, Design, ModelColumn } from "../../design/model-frame";
import { ONE, plus, times } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { basisOf, type Basis } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows, RowVariables } from "../../likelihood/pass";
import { rowsAt } from "../../likelihood/sample";
import { cholesky, regressionOf } from "../../linalg/cholesky";
import { name, number, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { caseWeightOf } from "./component-family";
import type { MixtureFamily } from "./family";
import { sampleOf, type Observations, type Sample } from "./observations";
import type { MixtureColumns } from "./structure";

/**
 * Rows that have coefficients of their own: a level of a factor, a cell of an interaction, or the rows in which a
 * number leaves its usual value. The components can trade places there and nowhere else, which is another maximum.
 */
export interface Stratum {
  /** How many rows it has, of which `sample` holds up to about `STRATUM_ROWS`. */
  readonly count: number;
  /** Of all the cases. */
  readonly share: number;
  readonly sample: Sample;
  /** For the formula and for the log-odds, the changes of working coefficients that move no other row. */
  readonly directions: Record<"formula" | "odds", readonly Float64Array[]>;
}

/** The strata of a model. */
export interface Strata {
  readonly list: readonly Stratum[];
  /** Leaves out the strata that are rare in a sample of `size`, unless they make up much of it. */
  withoutRare(sample: Sample, size: number): Task<Sample>;
}

const STRATUM_ROWS = 1000;

/** So few cases in a sample of `size` would only mislead a search, and are fitted afterwards. */
export const isRare = (share: number, size: number): boolean => share * size < 20;

/** One way to divide the rows: by the cells of some factors, in the rows where `holds` is 1. */
interface Stratification {
  readonly cells: Basis;
  readonly holds: Expr;
}

/** A column for each cell of these factors. */
function indicators({ frame }: Rows, factors: readonly number[]): Basis {
  const length = factors.reduce((cells, slot) => cells * frame.factors[slot].levels.length, 1);
  const column = (cell: number): ModelColumn => ({
    name: "",
    term: 1,
    numbers: [],
    factors,
    cells: [cell],
    weights: [1],
  });
  return basisOf(
    { columns: Array.from({ length }, (_, cell) => column(cell)), termLabels: [], intercept: false },
    frame,
  );
}

const slotName = (slot: number): string => `.slot${slot}`;

/** Each product of factors in the designs, and each product of numbers that has one value in half of the sample. */
function stratificationsOf(
  { rows, chunk }: Sample,
  designs: readonly Design[],
  variables: RowVariables,
): Stratification[] {
  const products = new Map<string, Pick<ModelColumn, "numbers" | "factors">>();
  for (const { numbers, factors } of designs.flatMap(({ columns }) => columns)) {
    if (factors.length > 0) products.set(`;${factors}`, { numbers: [], factors });
    if (numbers.length > 0) products.set(`${numbers};${factors}`, { numbers, factors });
  }
  return [...products.values()].flatMap(({ numbers, factors }) => {
    if (numbers.length === 0) return { cells: indicators(rows, factors), holds: ONE };
    const product = numbers.map((slot): Expr => name(slotName(slot))).reduce(times);
    const [values] = evaluateRows([product], variables, rows.frame, chunk);
    const usual = values.sort()[values.length >> 1];
    if (2 * (values.lastIndexOf(usual) - values.indexOf(usual) + 1) < values.length) return [];
    return { cells: indicators(rows, factors), holds: template("product != usual", { product, usual }) };
  });
}

/** The null space of X'X in the rows outside a stratum, given X'X in `all` the rows. */
function* directionsWithin(basis: Basis, all: Float64Array, stratum: Rows): Task<Float64Array[]> {
  const size = basis.columns.length;
  const outside = (yield* crossProducts(stratum, basis)).map((entry, i) => all[i] - entry);
  // The subtraction leaves only rounding of a column that is zero outside.
  const isZero = (j: number): boolean => outside[j * (size + 1)] <= 1e-12 * all[j * (size + 1)];
  const factor = cholesky(
    outside.map((entry, i) => (isZero(i % size) || isZero(Math.floor(i / size)) ? 0 : entry)),
    size,
    1e-9,
  );
  return factor.weak.map((column) => {
    const direction = new Float64Array(size);
    direction.set(regressionOf(factor, column).map((x) => -x));
    direction[column] = 1;
    return direction;
  });
}

function* crossProducts(rows: Rows, basis: Basis): Task<Float64Array> {
  return (yield* rows.total({ totals: [{ of: ONE, left: basis, right: basis }] }))[0];
}

/** Finds the strata. If there are any, one pass counts their rows, and another takes some of each and of the rest. */
export function* strataOf(
  whole: Observations,
  family: MixtureFamily,
  columns: MixtureColumns,
  pilot: Sample,
): Task<Strata> {
  const { rows, context } = whole;
  const slots = new Map(rows.frame.numbers.map((_, slot) => [slotName(slot), slot]));
  const ways = stratificationsOf(pilot, [columns.formula.design, columns.odds.design], { slots });
  if (ways.length === 0) return { list: [], withoutRare: (sample) => sampleOf(sample.chunk, family, sample) };

  const totals = ways.flatMap(({ cells, holds }) =>
    [holds, times(holds, caseWeightOf(family))].map((of) => ({ of, left: cells })),
  );
  const results = yield* rows.total({ totals, slots });
  const [counts, cases] = [0, 1].map((first) => ways.map((_, i) => results[2 * i + first]));
  /** For each way, the entry of its table for the row's stratum, or 0 in a row that has none. */
  const lookUps = ways.map(({ holds }, i) => times(holds, name(`.stratum${i}`)));
  const from = (tables: readonly Float64Array[]): RowVariables => {
    return {
      slots,
      predictors: ways.map(({ cells }, i) => ({ name: `.stratum${i}`, basis: cells, coefficients: tables[i] })),
    };
  };

  const chances = counts.map((table) => table.map((count) => STRATUM_ROWS / Math.max(count, STRATUM_ROWS)));
  const chance = lookUps.reduce(plus, number(STRATUM_ROWS / rows.count));
  const isWhole = pilot.chunk.length === rows.count;
  const chunk = isWhole ? pilot.chunk : yield* rows.sampleByChance(chance, from(chances));
  const drawn = rowsOfChunk(rows.frame, chunk, context);
  const [formula, odds] = [columns.formula.basis, columns.odds.basis];
  const all = [yield* crossProducts(drawn, formula), yield* crossProducts(drawn, odds)];

  const list: Stratum[] = [];
  const labels = evaluateRows(
    lookUps,
    from(counts.map((table) => table.map((_, cell) => cell + 1))),
    rows.frame,
    chunk,
  );
  for (const [i, table] of counts.entries()) {
    const members = Array.from(table, (): number[] => []);
    labels[i].forEach((label, row) => members[label - 1]?.push(row));
    for (const [cell, count] of table.entries()) {
      // The search over all the rows has already suited the components to most of them.
      if (members[cell].length === 0 || 2 * count > rows.count + 1) continue;
      const own = rowsAt(chunk, members[cell]);
      const inside = rowsOfChunk(rows.frame, own, context);
      const directions = {
        formula: yield* directionsWithin(formula, all[0], inside),
        odds: yield* directionsWithin(odds, all[1], inside),
      };
      if (directions.formula.length > 0)
        list.push({
          count,
          share: cases[i][cell] / whole.cases,
          directions,
          sample: yield* sampleOf(thinned(own), family, whole),
        });
    }
  }

  function* withoutRare(sample: Sample, size: number): Task<Sample> {
    const flags = from(cases.map((table) => table.map((own) => Number(isRare(own / whole.cases, size)))));
    const [isLeftOut] = evaluateRows([lookUps.reduce(plus)], flags, rows.frame, sample.chunk);
    const kept = [...isLeftOut.keys()].filter((row) => !isLeftOut[row]);
    return kept.length < 0.7 * isLeftOut.length ? sample : yield* sampleOf(rowsAt(sample.chunk, kept), family, sample);
  }
  return { list, withoutRare };
}

/** A stratum also gets the rows that were taken for those that cross it, which may be far more than it needs. */
function thinned(chunk: Chunk): Chunk {
  const step = Math.max(1, Math.floor(chunk.length / STRATUM_ROWS));
  return rowsAt(
    chunk,
    Array.from({ length: Math.ceil(chunk.length / step) }, (_, i) => i * step),
  );
}
