import type { DecodedArray } from "hyparquet";
import type { Categories } from "../../data/arrow-schema";
import { textColumn } from "../../data/cells";
import { codedText, takeFromColumn, type Column, type Factor, type NumberColumn } from "../../data/column";
import { Dictionary } from "../../data/csv/dictionary";
import { factor, sortLevels } from "../../data/factor";
import { unknownColumn } from "../../data/frame";
import { inFile } from "../../data/in-file";
import { TildefitError } from "../../errors";
import type { ColumnChunk, ColumnDecoder, ParquetFile } from "./file";
import { readChunk, type ToNumbers } from "./pages";
import { cellsOf, doublesOf, kindOf, type Kind } from "./types";

/** The kind that all the files give a column. */
function commonKind(files: readonly ParquetFile[], name: string): Kind {
  let known: Kind = "nothing";
  for (const { fields, source } of files) {
    const refuse = (message: string): Error => inFile(source.label, new TildefitError("bad-data", message));
    const field = fields.get(name);
    if (!field) throw inFile(source.label, unknownColumn(name, [...fields.keys()]));
    const kind = kindOf(field);
    if (typeof kind !== "string")
      throw refuse(
        `Column "${name}" is of the type ${kind.unsupported}. A model takes numbers, booleans, dates and text.`,
      );
    if (kind === "nothing" || kind === known) continue;
    if (known === "nothing") known = kind;
    else if (known.endsWith("numbers") && kind.endsWith("numbers")) known = "numbers";
    else throw refuse(`Column "${name}" holds ${kind}, but ${known} in an earlier file.`);
  }
  return known;
}

/** Decodes one column's chunks to numbers, and once all are decoded says what those numbers mean. */
export class ColumnReader {
  readonly #kind: Kind;
  readonly #rowCount: number;
  readonly #categories?: Categories;
  readonly #like: Omit<NumberColumn, "values">;
  /** The code of each label, or of each value of a factor of numbers. It is absent for a column of quantities. */
  #codes?: Map<unknown, number>;
  /** Text is looked up by its bytes, so that each label is decoded once. */
  readonly #spellings = new Dictionary();
  readonly #codesOfSpellings: number[] = [];
  /** The codes of the longest dictionary. A writer may leave out of one the levels that its rows lack. */
  #declared: Float64Array = new Float64Array();
  /** The column of which row i is what code i stands for. */
  #meanings?: Column;
  /** Whole numbers turned out to be labels, so the chunks that were decoded before must be decoded again. */
  mustRestart = false;

  constructor(
    files: readonly ParquetFile[],
    readonly name: string,
  ) {
    this.#kind = commonKind(files, name);
    this.#rowCount = files.flatMap(({ groupSizes }) => groupSizes).reduce((sum, size) => sum + size, 0);
    this.#categories = files.map(({ categories }) => categories.get(name)).find(Boolean);
    const zone = files.map(({ fields }) => fields.get(name)?.arrowType?.timezone).find(Boolean);
    this.#like = this.#kind === "dates" ? { kind: "number", type: "date", ...(zone && { zone }) } : { kind: "number" };
    if (this.#kind === "text" || this.#categories) this.#codes = new Map();
  }

  /** Whether its numbers are codes. */
  get isCoded(): boolean {
    return this.#codes !== undefined;
  }

  decode(chunk: ColumnChunk, into: Float64Array): void {
    const { decoder } = chunk;
    const toNumbers: ToNumbers = (stored, isDictionary) => {
      if (!this.#codes) return doublesOf(stored, decoder);
      const codes = this.#encode(stored, decoder);
      if (isDictionary && codes.length > this.#declared.length) this.#declared = codes;
      return codes;
    };
    readChunk(chunk, toNumbers, into);
    if (this.#kind !== "whole numbers" || this.#codes || !hasInexact(into)) return;
    this.#codes = new Map();
    this.mustRestart = true;
  }

  #encode(stored: DecodedArray, decoder: ColumnDecoder): Float64Array {
    const known = this.#codes!;
    const codeOf = (cell: unknown): number => known.get(cell) ?? known.set(cell, known.size).size - 1;
    const codes = new Float64Array(stored.length);
    if (this.#kind === "text") {
      for (let i = 0; i < codes.length; i++) {
        const bytes: Uint8Array = stored[i];
        const entry = this.#spellings.codeOf(bytes, 0, bytes.length);
        codes[i] = this.#codesOfSpellings[entry - 1] ??= codeOf(cellsOf([bytes], decoder)[0]);
      }
    } else {
      const isWhole = this.#kind === "whole numbers";
      const cells = isWhole ? cellsOf(stored, decoder) : doublesOf(stored, decoder);
      for (let i = 0; i < codes.length; i++) codes[i] = codeOf(isWhole ? BigInt(cells[i] as number) : cells[i]);
    }
    return codes;
  }

  /** Some decoded rows as a column. Codes may have been narrowed to integers, with -1 for missing. */
  column(values: Float64Array | Int32Array): Column {
    if (!this.#codes) return this.#plain(values as Float64Array);
    const meanings = (this.#meanings ??= this.#findMeanings());
    if (meanings.kind === "text") return codedText(narrowed(values), meanings.values as string[], meanings);
    return takeFromColumn(meanings, narrowed(values));
  }

  #plain(values: Float64Array): Column {
    const isLogical = this.#kind === "booleans" || this.#kind === "nothing";
    return isLogical ? { kind: "logical", values } : { ...this.#like, values };
  }

  #findMeanings(): Column {
    const cells = [...this.#codes!.keys()];
    const values = Float64Array.from(this.#kind === "text" ? [] : cells, Number);
    const isText = this.#kind === "text" || (this.#kind === "whole numbers" && hasInexact(values));
    const labels = isText ? cells.map(String) : [];
    if (!this.#categories) return textColumn(labels, this.name, this.#rowCount);
    // Writers keep the order of a dictionary of text, and of no other.
    if (this.#kind !== "text")
      return factor(isText ? labels : this.#plain(values), { ordered: this.#categories.ordered });
    return this.#declaredFactor(labels, this.#categories);
  }

  #declaredFactor(labels: readonly string[], { ordered, levels }: Categories): Factor {
    const declared = new Set(levels ?? Array.from(this.#declared, (code) => labels[code]));
    const others = sortLevels(labels.filter((label) => !declared.has(label)));
    if (ordered && others.length > 0) {
      const message = `Column "${this.name}" is ordered, but the data does not say where "${others[0]}" comes among its levels. Write it with all its categories and with dictionary encoding.`;
      throw new TildefitError("bad-data", message);
    }
    return factor(labels, { levels: [...declared, ...others], ordered });
  }
}

function hasInexact(values: Float64Array): boolean {
  for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) > Number.MAX_SAFE_INTEGER) return true;
  return false;
}

/** Codes as integers, with -1 for missing. */
export function narrowed(values: Float64Array | Int32Array): Int32Array {
  if (values instanceof Int32Array) return values;
  const codes = new Int32Array(values.length);
  for (let i = 0; i < codes.length; i++) codes[i] = values[i] >= 0 ? values[i] : -1;
  return codes;
}
