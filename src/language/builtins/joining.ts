import type { Context } from "../../context";
import { lengthOf, takeCodes } from "../../data/column";
import { factor } from "../../data/factor";
import { DataFrame, fileOriginOf, takeRows, unknownColumn } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asTexts } from "../../expr/functions/coerce";
import { orderOf } from "../../expr/functions/ordering";
import { joinFactors } from "../../expr/functions/combine";
import { groupRows } from "../../numeric/grouping";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector, makeUnique } from "../convert";
import { textValue, type Bare, type Vector } from "../value";
import { callOnVectors } from "../vector-calls";
import { asFrame, buildFrame, partsOf } from "./frames";
import { asList } from "./lists";
import { distinctRows } from "./rows";

function vectorNamed(frame: DataFrame, name: string): Vector {
  if (!frame.names.includes(name)) throw unknownColumn(name, frame.names);
  return asVector(frame.columnAt(frame.names.indexOf(name)), `Column "${name}"`);
}

/** Vectors end to end. If the first is a factor, so is the result, with any new levels last. */
function stack(vectors: readonly Vector[], context: Context): Vector {
  const [first] = vectors;
  if (first.kind === "factor" && vectors.every((vector) => vector.kind === "factor")) {
    context.allocate(vectors.reduce((sum, vector) => sum + lengthOf(vector), 0));
    return { ...joinFactors(vectors), ordered: first.ordered };
  }
  const labelled = vectors.map((vector) => (vector.kind === "factor" ? textValue(asTexts(vector)) : vector));
  const joined = applyVectorFunction("c", labelled, context);
  if (first.kind !== "factor") return joined;
  const levels = new Set(vectors.flatMap((vector) => (vector.kind === "factor" ? vector.levels : asTexts(vector))));
  return factor(joined, { levels: [...levels], ordered: first.ordered });
}

function bindRows(args: Arguments, values: readonly Bare[]): DataFrame {
  const { context } = args;
  const { names } = values.find((value): value is DataFrame => value?.kind === "frame" && value.names.length > 0) ?? {
    names: [],
  };
  const frames = values.flatMap((value, index) => {
    if (value === null || (value.kind === "frame" && value.names.length === 0)) return [];
    const row = value.kind === "frame" || value.kind === "matrix" ? value : asList(value, context);
    const frame = asFrame(row.kind === "list" ? { ...row, names: row.names ?? names } : row, "", context);
    if (frame.names.length !== names.length) {
      throw new TildefitError("bad-argument", `rbind() was given ${frame.names.length} columns after ${names.length}.`);
    }
    return [{ frame, label: args.rest[index].name }];
  });
  const rowCount = frames.reduce((sum, { frame }) => sum + frame.rowCount, 0);
  const columns = names.map((name) =>
    stack(
      frames.map(({ frame }) => vectorNamed(frame, name)),
      context,
    ),
  );
  const origin = fileOriginOf(...frames.map(({ frame }) => frame));
  if (frames.every(({ frame, label }) => !label && !frame.origin.rowNames))
    return new DataFrame(names, columns, rowCount, origin);
  let row = 0;
  const rowNames = frames.flatMap(({ frame, label }) =>
    Array.from({ length: frame.rowCount }, (_, i) => {
      const own = frame.origin.rowNames?.[i];
      row++;
      return label ? (frame.rowCount === 1 ? label : `${label}.${own ?? i + 1}`) : (own ?? String(row));
    }),
  );
  return new DataFrame(names, columns, rowCount, { ...origin, rowNames: makeUnique(rowNames) });
}

/** The rows of a join: each one's row in x and in y, or -1, and its row among the keys of x and then y. */
type Pairs = Record<"left" | "right" | "keyRows", Int32Array>;

interface Join {
  /** The rows of x, whose keys come before those of y. */
  readonly countX: number;
  readonly allX: boolean;
  readonly allY: boolean;
  /** Called with the number of pairs, before they are made. */
  readonly charge: (count: number) => void;
}

/** Each row of x with each row of y that has its key, and then the rows that only y has. */
function pairRows(keyColumns: readonly Vector[], { countX, allX, allY, charge }: Join): Pairs {
  const { codes, firstRows } = distinctRows(keyColumns);
  const { rows, starts } = groupRows(codes.subarray(countX), firstRows.length);
  const isAlone = (row: number): boolean =>
    row < countX ? allX && starts[codes[row]] === starts[codes[row] + 1] : allY && firstRows[codes[row]] >= countX;
  let count = 0;
  for (let row = 0; row < codes.length; row++) {
    if (isAlone(row)) count++;
    else if (row < countX) count += starts[codes[row] + 1] - starts[codes[row]];
  }
  charge(count);
  const [left, right, keyRows] = [0, 1, 2].map(() => new Int32Array(count));
  let pair = 0;
  const add = (row: number, partner: number): void => {
    left[pair] = row < countX ? row : -1;
    right[pair] = partner;
    keyRows[pair++] = row;
  };
  for (let row = 0; row < codes.length; row++) {
    if (isAlone(row)) add(row, row < countX ? -1 : row - countX);
    else if (row < countX) for (let i = starts[codes[row]]; i < starts[codes[row] + 1]; i++) add(row, rows[i]);
  }
  return { left, right, keyRows };
}

/** A database join, sorted by the key. */
function merge(args: Arguments): DataFrame {
  const { context } = args;
  const [x, y] = [args.frame("x"), args.frame("y")];
  const by = args.optional("by", "texts") ?? x.names.filter((name) => y.names.includes(name));
  const [byX, byY] = [args.optional("by.x", "texts") ?? by, args.optional("by.y", "texts") ?? by];
  if (byX.length === 0 || byX.length !== byY.length) {
    throw new TildefitError(
      "bad-argument",
      'merge() needs the same number of "by" columns, at least one, in each frame.',
    );
  }
  const keeps = (side: string): boolean => args.optional(side, "flag") ?? args.optional("all", "flag") ?? false;
  const keyColumns = byX.map((name, j) => stack([vectorNamed(x, name), vectorNamed(y, byY[j])], context));
  const pairs = pairRows(keyColumns, {
    countX: x.rowCount,
    allX: keeps("all.x"),
    allY: keeps("all.y"),
    charge: (count) => context.allocate(count * (x.names.length + y.names.length)),
  });
  const order = orderOf(keyColumns.map((column) => takeRows(column, pairs.keyRows)));
  const [left, right, keyRows] = [pairs.left, pairs.right, pairs.keyRows].map((rows) => takeCodes(rows, order));
  const [restX, restY] = [x.names.filter((name) => !byX.includes(name)), y.names.filter((name) => !byY.includes(name))];
  const names = [
    ...restX.map((name) => (restY.includes(name) ? `${name}.x` : name)),
    ...restY.map((name) => (restX.includes(name) ? `${name}.y` : name)),
  ];
  const columns = [
    ...keyColumns.map((column) => takeRows(column, keyRows)),
    ...restX.map((name) => takeRows(vectorNamed(x, name), left)),
    ...restY.map((name) => takeRows(vectorNamed(y, name), right)),
  ];
  return new DataFrame([...byX, ...names], columns, left.length, fileOriginOf(x, y));
}

/** Putting frames together. */
export const joining: Builtins = {
  cbind: builtin("...", (args) => {
    // A matrix holds only numbers here, so text makes a frame.
    const needsFrame = args.restValues().some((value) => value?.kind === "frame" || value?.kind === "text");
    return needsFrame ? buildFrame(partsOf(args), args.context) : callOnVectors(args);
  }),
  rbind: builtin("...", (args) => {
    const values = args.restValues();
    return values.some((value) => value?.kind === "frame") ? bindRows(args, values) : callOnVectors(args);
  }),
  merge: builtin("x, y, by, by.x, by.y, all, all.x, all.y", merge),
};
