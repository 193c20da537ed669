import type { MatrixColumn } from "../data/column";
import { codingNames } from "../expr/functions/coding-names";
import { fold } from "../expr/substitute";
import { name, number, string, type Expr } from "../parser/expr";
import type { Design, ModelColumn, ModelFrame, NumberSlot, RawColumn, Variable } from "./model-frame";
import { SavedPart, saveNumber } from "./saved-part";

/** What a model needs to turn new rows into its columns. */
export interface SavedDesigns {
  readonly frame: ModelFrame;
  readonly designs: readonly Design[];
}

/** The most cells that a saved term may have, since prediction takes memory for each. */
export const MOST_CELLS = 2 ** 27;

function saveNode(expr: Expr, args: readonly number[]): object {
  switch (expr.kind) {
    case "call":
      return { call: expr.name, args, argNames: expr.argNames?.map((text) => text ?? ""), namespace: expr.namespace };
    case "name":
      return { name: expr.name };
    case "number":
      return { number: saveNumber(expr.value), integer: expr.integer };
    case "string":
      return { string: expr.value };
    default:
      return { constant: expr.kind === "null" ? "NULL" : expr.value === null ? "NA" : expr.value ? "TRUE" : "FALSE" };
  }
}

function loadNode(node: SavedPart, earlier: readonly Expr[]): Expr {
  const [callee, variable, value, text] = ["call", "name", "number", "string"].map((key) => node.optional(key));
  if (variable) return name(variable.text());
  if (text) return string(text.text());
  if (value) return { ...number(value.number()), integer: node.optional("integer")?.flag() };
  if (!callee) {
    const constant = node.field("constant").choice(["NULL", "NA", "TRUE", "FALSE"]);
    return constant === "NULL"
      ? { kind: "null" }
      : { kind: "logical", value: constant === "NA" ? null : constant === "TRUE" };
  }
  const args = node.field("args").list((arg) => earlier[arg.index(earlier.length)]);
  const argNames = node.optional("argNames")?.list((argName) => argName.text() || undefined, args.length);
  return { kind: "call", name: callee.text(), args, argNames, namespace: node.optional("namespace")?.text() };
}

/** Saves expressions as positions in a list of `nodes`, in which equal subtrees stand once. */
export function exprWriter(): { nodes: readonly object[]; save(root: Expr): number } {
  const nodes: object[] = [];
  const known = new Map<Expr, number>();
  const byText = new Map<string, number>();
  const add = (expr: Expr, args: number[]): number => {
    const node = saveNode(expr, args);
    const text = JSON.stringify(node);
    if (!byText.has(text)) byText.set(text, nodes.push(node) - 1);
    return byText.get(text)!;
  };
  return { nodes, save: (root) => fold(root, add, known) };
}

/** Reads such a list, and gives the expression at a saved position. */
export function exprReader(saved: SavedPart): (position: SavedPart) => Expr {
  const nodes: Expr[] = [];
  saved.list((node) => nodes.push(loadNode(node, nodes)));
  return (position) => nodes[position.index(nodes.length)];
}

/** Plain JSON with no training rows. What only chose the rows to fit is left out. */
export function frameToJson({ frame, designs }: SavedDesigns): object {
  const { nodes, save } = exprWriter();
  const saveCoding = (coding: string | MatrixColumn): string | object =>
    typeof coding === "string"
      ? coding
      : { columns: coding.columns.map((values) => [...values]), names: coding.columnNames };
  return {
    nodes,
    columns: frame.columns,
    numbers: frame.numbers.map(({ label, expr }) => ({ label, expr: save(expr) })),
    factors: frame.factors.map(({ label, expr, levels }) => ({ label, expr: save(expr), levels })),
    inputs: frame.inputs,
    variables: frame.variables.map((variable) =>
      variable.kind === "factor" ? { ...variable, coding: saveCoding(variable.coding) } : variable,
    ),
    boundaries: frame.boundaries?.map(({ label, expr, low, high }) => ({ label, expr: save(expr), low, high })),
    designs,
  };
}

function loadVariable(part: SavedPart, { numbers, factors }: Pick<ModelFrame, "numbers" | "factors">): Variable {
  const label = part.field("label").text();
  if (part.field("kind").choice(["number", "factor"]) === "number") {
    return { kind: "number", label, slots: part.field("slots").list((slot) => slot.index(numbers.length)) };
  }
  const [slot, coding] = [part.field("slot").index(factors.length), part.field("coding")];
  if (typeof coding.value === "string") return { kind: "factor", label, slot, coding: coding.choice(codingNames) };
  const rowCount = factors[slot].levels.length;
  const columns = coding
    .field("columns")
    .list((values) => Float64Array.from(values.list((value) => value.number(), rowCount)));
  return {
    kind: "factor",
    label,
    slot,
    coding: { kind: "matrix", rowCount, columns, columnNames: coding.optional("names")?.texts(columns.length) },
  };
}

function loadDesign(part: SavedPart, frame: ModelFrame): Design {
  const termLabels = part.field("termLabels").texts();
  const columns = part.field("columns").list((column): ModelColumn => {
    const factors = column.field("factors").list((slot) => slot.index(frame.factors.length));
    const cellCount = factors.reduce((count, slot) => count * frame.factors[slot].levels.length, 1);
    if (cellCount > MOST_CELLS) throw column.damaged(`a term of at most ${MOST_CELLS} cells`);
    const cells = column.field("cells").list((cell) => cell.index(cellCount));
    return {
      name: column.field("name").text(),
      term: column.field("term").index(termLabels.length + 1),
      numbers: column.field("numbers").list((slot) => slot.index(frame.numbers.length)),
      factors,
      cells,
      weights: column.field("weights").list((weight) => weight.number(), cells.length),
    };
  });
  return {
    columns,
    termLabels,
    intercept: part.field("intercept").flag(),
    offset: part.optional("offset")?.index(frame.numbers.length),
  };
}

/** Reads what `frameToJson` wrote. Anything else is a `bad-model` error that says where. */
export function frameFromJson(json: unknown): SavedDesigns {
  const saved = json instanceof SavedPart ? json : new SavedPart(json, "frame");
  const exprAt = exprReader(saved.field("nodes"));
  const columns = saved.field("columns").list((column): RawColumn => ({
    name: column.field("name").text(),
    type: column.field("type").choice(["number", "logical", "date", "text", "matrix"]),
    ...(column.optional("outside")?.flag() && { outside: true }),
  }));
  const columnNames = new Set(columns.map((column) => column.name));
  const checked = new Map<Expr, void>();
  const loadSlot = (slot: SavedPart): NumberSlot => {
    const expr = exprAt(slot.field("expr"));
    const checkNode = (node: Expr): void => {
      const isBroken =
        node.kind === "name"
          ? !columnNames.has(node.name)
          : node.kind === "call" && node.args.length === 0 && node.name !== "c";
      if (isBroken) throw slot.damaged("an expression of the saved columns");
    };
    fold(expr, checkNode, checked);
    return { label: slot.field("label").text(), expr };
  };
  const numbers = saved.field("numbers").list(loadSlot);
  const factors = saved.field("factors").list((slot) => ({ ...loadSlot(slot), levels: slot.field("levels").texts() }));
  const frame: ModelFrame = {
    columns,
    numbers,
    factors,
    variables: saved.field("variables").list((variable) => loadVariable(variable, { numbers, factors })),
    inputs: saved
      .field("inputs")
      .list((input) => ({ name: input.field("name").text(), slot: input.field("slot").index(numbers.length) })),
    boundaries: saved
      .optional("boundaries")
      ?.list((part) => ({ ...loadSlot(part), low: part.field("low").number(), high: part.field("high").number() })),
    required: [],
    nonNegative: [],
  };
  const designs = saved.field("designs").list((design) => loadDesign(design, frame));
  return { frame, designs };
}
