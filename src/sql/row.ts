import type { ModelFrame } from "../design/model-frame";
import { TildefitError } from "../errors";
import { type Program } from "../expr/program";
import { cellCount, combine, type Cells, type Layout, type Product } from "../likelihood/layout";
import type { CodedBlock } from "../likelihood/pass";
import type { Input } from "../likelihood/plan";
import { apply } from "./arithmetic";
import type { Dialect } from "./dialects";
import { chained, double, product, sql, ZERO, type Sql } from "./fragment";
import { levelPosition } from "./text";
import type { Translator } from "./translate";
import { itemAt, numberAt, numberConstant, numberOf, numberValue, refusal, type Value } from "./values";

/** A strip of a layout, of whose columns each row fills the one for its cell, or a single column with no factors. */
export interface Band extends Cells {
  readonly value: Sql;
  readonly first: number;
}

/** Each effect is a literal in the query, and Trino takes a million characters by default. */
const MOST_EFFECTS = 10_000;

const total = (terms: readonly Sql[]): Sql => chained("+", terms, ZERO);

/** One row of a model frame in SQL: its slots, the columns of layouts, and what programs compute from them. */
export class SqlRow {
  /** The slots that have been asked for. */
  readonly numbers = new Map<number, Sql>();
  readonly positions = new Map<number, Sql>();
  readonly #bands = new Map<Layout, readonly Band[]>();
  readonly #dialect: Dialect;

  constructor(
    private readonly frame: ModelFrame,
    private readonly translator: Translator,
  ) {
    this.#dialect = translator.dialect;
  }

  number(slot: number): Sql {
    if (!this.numbers.has(slot))
      this.numbers.set(slot, numberOf(this.#dialect, this.translator.valueOf(this.frame.numbers[slot].expr)));
    return this.numbers.get(slot)!;
  }

  /** The position from 1 of a factor slot's level; NULL if that is missing or unknown. */
  position(slot: number): Sql {
    const { expr, levels } = this.frame.factors[slot];
    if (!this.positions.has(slot))
      this.positions.set(slot, levelPosition(this.#dialect, this.translator.valueOf(expr), levels));
    return this.positions.get(slot)!;
  }

  /** The entry of `table` for the row's cell. */
  #lookUp(table: ArrayLike<number>, { factors, sizes }: Cells): Sql {
    if (factors.length === 0) return double(table[0]);
    const strideOf = (f: number): string => `${cellCount({ factors, sizes: sizes.slice(0, f) })}`;
    const steps = factors.map((slot, f) =>
      f === 0 ? this.position(slot) : sql`${strideOf(f)} * (${this.position(slot)} - 1)`,
    );
    return numberAt(this.#dialect, table, total(steps));
  }

  bands(layout: Layout): readonly Band[] {
    const known = this.#bands.get(layout);
    if (known) return known;
    const numbersOf = ({ numbers }: Product): Sql[] => numbers.map((slot) => this.number(slot));
    const single = (value: Sql, first: number): Band => ({ value, first, factors: [], sizes: [] });
    const plain = [
      ...layout.strips.map((strip): Band => ({ ...strip, value: product(numbersOf(strip)) })),
      ...layout.dense.map((column, j) => {
        const value = product([...numbersOf(column), ...(column.table ? [this.#lookUp(column.table, column)] : [])]);
        return single(column.centre === 0 ? value : sql`(${value} - ${double(column.centre)})`, layout.coded + j);
      }),
    ];
    const width = layout.coded + layout.dense.length;
    const derived = layout.derived.map((combination, j) =>
      single(this.#linear(plain, combine([combination], [1], width)), width + j),
    );
    this.#bands.set(layout, [...plain, ...derived]);
    return this.#bands.get(layout)!;
  }

  #linear(bands: readonly Band[], coefficients: Float64Array): Sql {
    const ownOf = (band: Band): Float64Array => coefficients.subarray(band.first, band.first + cellCount(band));
    return total(bands.map((band) => product([this.#lookUp(ownOf(band), band), band.value])));
  }

  /** z'Mz, from the lower triangle of M. */
  #form(bands: readonly Band[], matrix: Float64Array): Sql {
    const width = Math.sqrt(matrix.length);
    const entries = (a: Band, b: Band): Sql => {
      const entry = (i: number, j: number): number => matrix[(a.first + i) * width + b.first + j];
      const count = cellCount(a);
      if (a === b)
        return this.#lookUp(
          Array.from({ length: count }, (_, i) => entry(i, i)),
          a,
        );
      const table = Array.from({ length: count * cellCount(b) }, (_, k) => 2 * entry(k % count, Math.floor(k / count)));
      return this.#lookUp(table, { factors: [...a.factors, ...b.factors], sizes: [...a.sizes, ...b.sizes] });
    };
    return total(
      bands.map((a, i) =>
        product([a.value, total(bands.slice(0, i + 1).map((b) => product([entries(a, b), b.value])))]),
      ),
    );
  }

  #effect({ factor, times, effects, unknown = NaN }: CodedBlock): Sql {
    if (effects.length > MOST_EFFECTS) {
      const { label } = this.frame.factors[factor];
      throw new TildefitError(
        "limit",
        `${label} has ${effects.length} levels, and a query can hold the effects of ${MOST_EFFECTS}. Read the rows into memory or a stream.`,
      );
    }
    const effect = itemAt(this.#dialect, Array.from(effects, double), this.position(factor));
    return product([
      sql`COALESCE(${effect}, ${double(unknown)})`,
      ...(times === undefined ? [] : [this.number(times)]),
    ]);
  }

  #input(input: Input, layouts: readonly Layout[]): Value {
    if (input.kind === "scalar") return numberConstant(input.value);
    if (input.kind === "slot") return numberValue(this.number(input.slot));
    const bands = this.bands(layouts[input.layout]);
    if (input.kind === "form") return numberValue(this.#form(bands, input.matrix));
    const offset = input.offset === undefined ? [] : [this.number(input.offset)];
    const effects = input.blocks?.map((block) => this.#effect(block)) ?? [];
    return numberValue(total([this.#linear(bands, input.coefficients), ...effects, ...offset]));
  }

  /** The outputs of a program. */
  run(program: Program, inputs: readonly Input[], layouts: readonly Layout[]): Sql[] {
    const values: Value[] = [];
    for (const { expr, primitive, operands } of program.nodes) {
      if (primitive?.native)
        throw refusal(
          this.#dialect,
          `${primitive.native.owner}, which is a JavaScript function,`,
          "Write its formulas as text.",
        );
      if (expr.kind === "call")
        values.push(
          apply(
            this.#dialect,
            expr.name,
            operands.map((operand) => values[operand]),
          ),
        );
      else if (expr.kind === "name") values.push(this.#input(inputs[program.inputs.indexOf(expr.name)], layouts));
      else values.push(numberConstant(expr.kind === "number" ? expr.value : NaN));
    }
    return program.outputs.map((output) => numberOf(this.#dialect, values[output]));
  }
}
