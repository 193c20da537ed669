import { TildefitError } from "../errors";
import { asNumbers, recycle, trueRows } from "../expr/functions/coerce";
import { hasMissing } from "../numeric/samples";
import { didYouMean } from "../suggest";
import { positionsTo } from "./convert";
import { describeValue, isVector, numberValue, sizeOf, type Bare } from "./value";

/** One direction in which a value is indexed. */
export interface Axis {
  readonly length: number;
  readonly names: () => readonly string[] | undefined;
  /** What its positions are, for messages. */
  readonly noun: "element" | "row" | "column";
}

/** An index as it stands between brackets; `undefined` is one left empty. */
export type Index = Bare | undefined;

/**
 * The positions from 0 that an index selects, by R's rules; -1 stands for `NA`. A name that the axis lacks is an error,
 * unless `added` is given: then it is put there and gets a position past the end.
 */
export function positionsOf(index: Index, axis: Axis, added?: string[]): Int32Array {
  if (index === undefined) return positionsTo(axis.length);
  if (index === null) return new Int32Array(0);
  if (index.kind === "matrix" && index.logical) return truePositions(asNumbers(index), axis);
  if (index.kind === "matrix" && index.columns.length === 1) return positionsOf(numberValue(index.columns[0]), axis);
  if (!isVector(index)) {
    const message = `An index must be numbers, names, or TRUE and FALSE, not ${describeValue(index)}.`;
    throw new TildefitError("bad-argument", message);
  }
  switch (index.kind) {
    case "factor":
      return index.codes;
    case "logical":
      return truePositions(index.values, axis);
    case "number":
      return numberedPositions(index.values, axis);
    case "text":
      return namedPositions(index.values, axis, added);
  }
}

/** As `positionsOf`, but each position must exist. */
export function existingPositions(index: Index, axis: Axis): Int32Array {
  const positions = positionsOf(index, axis);
  let i = 0;
  while (i < positions.length && positions[i] >= 0 && positions[i] < axis.length) i++;
  if (i === positions.length) return positions;
  const outside = positions[i];
  const message = `There is no ${axis.noun} ${outside < 0 ? "NA" : outside + 1}: there are ${axis.length}.`;
  throw new TildefitError("bad-argument", message);
}

/** Refuses an index of `[[` that is not one number or name. */
export function checkSingle(index: Index): void {
  const isOne = index !== undefined && isVector(index) && sizeOf(index) === 1;
  if (isOne && (index.kind === "text" || (index.kind !== "logical" && asNumbers(index)[0] >= 1))) return;
  throw new TildefitError("bad-argument", "[[ ]] takes one name, or one position from 1.");
}

function truePositions(flags: Float64Array, { length, noun }: Axis): Int32Array {
  if (flags.length > length && length > 0) {
    throw new TildefitError("bad-argument", `The index has ${flags.length} values for ${length} ${noun}s.`);
  }
  if (flags.length === 0) return new Int32Array(0);
  const repeated = recycle(flags, length);
  if (!hasMissing(repeated)) return trueRows(repeated);
  const positions = new Int32Array(length);
  let count = 0;
  for (let i = 0; i < length; i++) if (repeated[i] !== 0) positions[count++] = repeated[i] === 1 ? i : -1;
  return positions.slice(0, count);
}

const LAST_POSITION = 2 ** 31 - 1;

function numberedPositions(numbers: Float64Array, { length }: Axis): Int32Array {
  const positions = new Int32Array(numbers.length);
  let count = 0;
  let kept: Float64Array | undefined;
  for (let i = 0; i < numbers.length; i++) {
    const number = Math.trunc(numbers[i]);
    if (number < 0) (kept ??= new Float64Array(length).fill(1))[-number - 1] = 0;
    else if (number !== 0) positions[count++] = number > 0 ? Math.min(number, LAST_POSITION) - 1 : -1;
  }
  if (!kept) return count < positions.length ? positions.slice(0, count) : positions;
  if (count === 0) return trueRows(kept);
  throw new TildefitError("bad-argument", "An index cannot mix negative numbers with positive ones or NA.");
}

function namedPositions(wanted: readonly (string | null)[], axis: Axis, added?: string[]): Int32Array {
  const names = axis.names() ?? [];
  const positions = new Map<string, number>();
  for (let position = names.length - 1; position >= 0; position--) positions.set(names[position], position);
  return Int32Array.from(wanted, (name) => {
    if (name === null) return -1;
    if (added && !positions.has(name)) positions.set(name, axis.length + added.push(name) - 1);
    const position = positions.get(name);
    if (position !== undefined) return position;
    const code = axis.noun === "column" ? "unknown-column" : "unknown-name";
    throw new TildefitError(code, `There is no ${axis.noun} "${name}".${didYouMean(name, names)}`);
  });
}
