import type { ModelFrame } from "../design/model-frame";
import { TildefitError } from "../errors";
import { type Program } from "../expr/program";
import { cellCount, combine, type Cells, type ColumnLayout, type Product } from "../likelihood/layout";
import type { CodedBlock } from "../likelihood/pass";
import type { Input } from "../likelihood/plan";
import { apply } from "./arithmetic";
import type { Dialect } from "./dialects";
import { chained, double, product, sql, ZERO, type Sql } from "./fragment";
import { levelPosition } from "./text";
import type { Translator } from "./translate";
import { itemAt, numberAt, numberConstant, numberOf, numberValue, refusal, type Value } from "./values";

/** One number in each row: a dense column, or the column of an indicator block that the row's cell picks. */
export interface SqlEntry extends Cells {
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
  readonly #entries = new Map<ColumnLayout, readonly SqlEntry[]>();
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

  entries(layout: ColumnLayout): readonly SqlEntry[] {
    const known = this.#entries.get(layout);
    if (known) return known;
    const numbersOf = ({ numbers }: Product): Sql[] => numbers.map((slot) => this.number(slot));
    const single = (value: Sql, first: number): SqlEntry => ({ value, first, factors: [], sizes: [] });
    const plain = [
      ...layout.indicators.map((block): SqlEntry => ({ ...block, value: product(numbersOf(block)) })),
      ...layout.dense.map((column, j) => {
        const value = product([...numbersOf(column), ...(column.table ? [this.#lookUp(column.table, column)] : [])]);
        return single(column.centre === 0 ? value : sql`(${value} - ${double(column.centre)})`, layout.firstDense + j);
      }),
    ];
    const width = layout.firstDense + layout.dense.length;
    const derived = layout.derived.map((combination, j) =>
      single(this.#linear(plain, combine([combination], [1], width)), width + j),
    );
    this.#entries.set(layout, [...plain, ...derived]);
    return this.#entries.get(layout)!;
  }

  #linear(entries: readonly SqlEntry[], coefficients: Float64Array): Sql {
    const ownOf = (entry: SqlEntry): Float64Array => coefficients.subarray(entry.first, entry.first + cellCount(entry));
    return total(entries.map((entry) => product([this.#lookUp(ownOf(entry), entry), entry.value])));
  }

  /** z'Mz, from the lower triangle of M. */
  #form(entries: readonly SqlEntry[], matrix: Float64Array): Sql {
    const width = Math.sqrt(matrix.length);
    const element = (a: SqlEntry, b: SqlEntry): Sql => {
      const at = (i: number, j: number): number => matrix[(a.first + i) * width + b.first + j];
      const count = cellCount(a);
      if (a === b)
        return this.#lookUp(
          Array.from({ length: count }, (_, i) => at(i, i)),
          a,
        );
      const table = Array.from({ length: count * cellCount(b) }, (_, k) => 2 * at(k % count, Math.floor(k / count)));
      return this.#lookUp(table, { factors: [...a.factors, ...b.factors], sizes: [...a.sizes, ...b.sizes] });
    };
    return total(
      entries.map((a, i) =>
        product([a.value, total(entries.slice(0, i + 1).map((b) => product([element(a, b), b.value])))]),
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

  #input(input: Input, layouts: readonly ColumnLayout[]): Value {
    if (input.kind === "scalar") return numberConstant(input.value);
    if (input.kind === "slot") return numberValue(this.number(input.slot));
    const entries = this.entries(layouts[input.layout]);
    if (input.kind === "form") return numberValue(this.#form(entries, input.matrix));
    const offset = input.offset === undefined ? [] : [this.number(input.offset)];
    const effects = input.blocks?.map((block) => this.#effect(block)) ?? [];
    return numberValue(total([this.#linear(entries, input.coefficients), ...effects, ...offset]));
  }

  /** The outputs of a program. */
  run(program: Program, inputs: readonly Input[], layouts: readonly ColumnLayout[]): Sql[] {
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
