import type { Dialect } from "./dialects";
import { quoteName, type Sql } from "./fragment";

/** One distinct piece. A number among its parts is the position of an earlier step. */
interface Step {
  readonly parts: readonly (string | number)[];
  readonly isColumn: boolean;
  uses: number;
}

/** The distinct pieces of `roots`, each after those it is made of, and the position of each root. */
function stepsOf(roots: readonly Sql[]): { steps: Step[]; positions: number[] } {
  const steps: Step[] = [];
  const byText = new Map<string, number>();
  const known = new Map<Sql, number>();
  const partsOf = (piece: Sql): readonly Sql[] =>
    typeof piece === "string" ? [piece] : "column" in piece ? [quoteName(piece.column)] : piece.parts;
  const pending = roots.toReversed();
  for (let piece = pending.at(-1); piece !== undefined; piece = pending.at(-1)) {
    const waiting = known.has(piece)
      ? []
      : partsOf(piece).filter((part) => typeof part !== "string" && !known.has(part));
    for (const part of waiting.reverse()) pending.push(part);
    if (waiting.length > 0) continue;
    pending.pop();
    if (known.has(piece)) continue;
    const parts = partsOf(piece).map((part) => (typeof part === "string" ? part : known.get(part)!));
    const text = JSON.stringify(parts);
    if (!byText.has(text)) {
      byText.set(text, steps.push({ parts, isColumn: typeof piece !== "string" && "column" in piece, uses: 0 }) - 1);
      for (const part of parts) if (typeof part === "number") steps[part].uses++;
    }
    known.set(piece, byText.get(text)!);
  }
  return { steps, positions: roots.map((root) => known.get(root)!) };
}

/** Engines parse and plan by recursion, so a piece that is nested deeper than this gets a name. */
const DEEPEST = 60;

/** A subquery, and the name that each of the wanted values has in it. Equal values have the same name. */
export interface Subquery {
  readonly from: string;
  readonly names: readonly string[];
}

/**
 * Computes `wanted` for the rows of `table` that pass `filter`. SQL has no variables, so a piece that is used twice is
 * a column of an inner SELECT, and the text grows only as fast as the number of distinct pieces.
 */
export function subquery(wanted: readonly Sql[], table: string, filter?: Sql): Subquery {
  const { steps, positions } = stepsOf(filter === undefined ? wanted : [...wanted, filter]);
  const roots = new Set(positions);
  const columns: { name: string; text: string; layer: number; lastLayer: number }[] = [];
  const printed: { text: string; reads: readonly number[]; depth: number }[] = [];
  steps.forEach(({ parts, isColumn, uses }, position) => {
    const operands = parts.flatMap((part) => (typeof part === "number" ? [printed[part]] : []));
    const text = parts.map((part) => (typeof part === "number" ? printed[part].text : part)).join("");
    const reads = operands.flatMap((operand) => operand.reads);
    const depth = 1 + operands.reduce((deepest, operand) => Math.max(deepest, operand.depth), 0);
    if (!isColumn && uses <= 1 && depth < DEEPEST && !roots.has(position))
      return void printed.push({ text, reads, depth });
    const layer = reads.reduce((last, read) => Math.max(last, columns[read].layer + 1), 0);
    for (const read of reads) columns[read].lastLayer = Math.max(columns[read].lastLayer, layer - 1);
    const name = `v${columns.length}`;
    printed.push({ text: name, reads: [columns.push({ name, text, layer, lastLayer: layer }) - 1], depth: 0 });
  });

  const results = positions.map((position) => columns[printed[position].reads[0]]);
  const test = filter === undefined ? undefined : results.pop();
  const top = results.reduce((last, { layer }) => Math.max(last, layer), test ? test.layer + 1 : 0);
  for (const result of results) result.lastLayer = top;
  let from = table;
  for (let layer = 0; layer <= top; layer++) {
    const live = columns.filter((column) => column.layer <= layer && layer <= column.lastLayer);
    const list = live.map((column) => (column.layer === layer ? `${column.text} AS ${column.name}` : column.name));
    from = `(SELECT ${list.join(", ")}\nFROM ${from}${test?.layer === layer - 1 ? ` WHERE ${test.name}` : ""})`;
  }
  return { from, names: results.map(({ name }) => name) };
}

/** A shared piece is written out again while that adds fewer characters than this. */
const MOST_REPEATED = 1500;

/**
 * One expression in the table's columns. Long pieces that are shared, as in a spline, are kept in a ROW, the only item of
 * an array, which a chain of lambdas extends. Trino's time to analyse lambdas within lambdas is exponential in their depth.
 */
export function expression(root: Sql, dialect: Dialect): string {
  const { steps } = stepsOf([root]);
  const columns = steps.flatMap(({ parts, isColumn }) => (isColumn ? [`${parts[0]}`.toLowerCase()] : []));
  let kept = "kept";
  while (columns.includes(quoteName(kept))) kept += "_";
  const stages: string[][] = [];
  const printed: { text: string; stage: number }[] = [];
  let count = 0;
  for (const { parts, uses } of steps) {
    const text = parts.map((part) => (typeof part === "number" ? printed[part].text : part)).join("");
    const stage = parts.reduce<number>(
      (last, part) => Math.max(last, typeof part === "number" ? printed[part].stage : 0),
      0,
    );
    if ((uses - 1) * text.length <= MOST_REPEATED) {
      printed.push({ text, stage });
      continue;
    }
    // A piece joins the last stage, unless it reads what that stage computes.
    if (stage === stages.length) stages.push(Array.from({ length: count }, (_, i) => `${kept}[${i + 1}]`));
    stages[stages.length - 1].push(text);
    printed.push({ text: `${kept}[${++count}]`, stage: stages.length });
  }
  const [first, ...rest] = [...stages.map((fields) => `ROW(${fields.join(", ")})`), printed[printed.length - 1].text];
  if (rest.length === 0) return first;
  return `${rest.reduce((array, body) => dialect.map(array, kept, body), dialect.array([first]) as string)}[1]`;
}
