import type { Context } from "../../context";
import { factor } from "../../data/factor";
import { DataFrame, takeRows, unknownColumn } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts } from "../../expr/functions/coerce";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector, makeUnique, positionsTo } from "../convert";
import { textValue, type Bare, type Vector } from "../value";
import { callOnVectors } from "../vector-calls";
import { asFrame, buildFrame, partsOf } from "./frames";
import { asList } from "./lists";
import { rowKeys } from "./rows";

function vectorNamed(frame: DataFrame, name: string): Vector {
  if (!frame.names.includes(name)) throw unknownColumn(name, frame.names);
  return asVector(frame.columnAt(frame.names.indexOf(name)), `Column "${name}"`);
}

/** Vectors end to end. If the first is a factor, so is the result, with any new levels last. */
function stack(vectors: readonly Vector[], context: Context): Vector {
  const [first] = vectors;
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
  if (frames.every(({ frame, label }) => !label && !frame.origin.rowNames))
    return new DataFrame(names, columns, rowCount);
  let row = 0;
  const rowNames = frames.flatMap(({ frame, label }) =>
    Array.from({ length: frame.rowCount }, (_, i) => {
      const own = frame.origin.rowNames?.[i];
      row++;
      return label ? (frame.rowCount === 1 ? label : `${label}.${own ?? i + 1}`) : (own ?? String(row));
    }),
  );
  return new DataFrame(names, columns, rowCount, { rowNames: makeUnique(rowNames) });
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
  const keys = rowKeys(keyColumns);
  const rowsOfY = new Map<number, number[]>();
  keys.subarray(x.rowCount).forEach((key, row) => rowsOfY.get(key)?.push(row) ?? rowsOfY.set(key, [row]));
  const unmatched = keeps("all.x") ? [-1] : [];
  const matches = Array.from(keys.subarray(0, x.rowCount), (key) => rowsOfY.get(key) ?? unmatched);
  context.allocate(matches.reduce((sum, rows) => sum + rows.length, 0) * (x.names.length + y.names.length));
  const inX = new Set(keys.subarray(0, x.rowCount));
  const onlyY = keeps("all.y") ? [...positionsTo(y.rowCount)].filter((row) => !inX.has(keys[x.rowCount + row])) : [];
  const left = [...matches.flatMap((rows, row) => rows.map(() => row)), ...onlyY.map(() => -1)];
  const right = [...matches.flat(), ...onlyY];
  const keyRows = left.map((row, i) => (row < 0 ? x.rowCount + right[i] : row));
  const order = asNumbers(
    applyVectorFunction(
      "order",
      keyColumns.map((column) => takeRows(column, keyRows)),
      context,
    ),
  );
  const sorted = (rows: number[]): Int32Array => Int32Array.from(order, (position) => rows[position - 1]);
  const [restX, restY] = [x.names.filter((name) => !byX.includes(name)), y.names.filter((name) => !byY.includes(name))];
  const names = [
    ...restX.map((name) => (restY.includes(name) ? `${name}.x` : name)),
    ...restY.map((name) => (restX.includes(name) ? `${name}.y` : name)),
  ];
  const columns = [
    ...keyColumns.map((column) => takeRows(column, sorted(keyRows))),
    ...restX.map((name) => takeRows(vectorNamed(x, name), sorted(left))),
    ...restY.map((name) => takeRows(vectorNamed(y, name), sorted(right))),
  ];
  return new DataFrame([...byX, ...names], columns, left.length);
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
