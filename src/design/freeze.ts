import type { Column } from "../data/column";
import { TildefitError } from "../errors";
import { expandDensities } from "../expr/densities";
import { density, isVectorFunction, transforms, vectorFunctionOf, vectorFunctions } from "../expr/evaluate";
import { literalValue } from "../expr/frozen-functions";
import { asNumbers, asTexts, isCategorical, isDate, numbers, sizeOf } from "../expr/functions/coerce";
import { boundName } from "../expr/functions/matrices";
import { codingNamed } from "../expr/functions/set-contrasts";
import { isMomentSummary, summarize } from "../expr/functions/summaries";
import type { TrainingRows } from "../expr/functions/transform";
import { askMoments, type Learning } from "../expr/learning";
import { primitives } from "../expr/primitives";
import { namesIn } from "../expr/substitute";
import { checkLimit } from "../limits";
import { deparse } from "../parser/deparse";
import { call, isEmptyArgument, name, number, type CallExpr, type Expr, type NameExpr } from "../parser/expr";
import { isSyntacticName } from "../parser/literals";
import { BRACKETS, plainArithmetic, type Arithmetic } from "./arithmetic";
import { codesOf, factorRules, fixLevels } from "./freeze-factors";
import { freezeUserCall } from "./freeze-user";
import type { Freezer } from "./freezer";
import { matrixRows, numberRows, type Frozen, type PerRow } from "./frozen";
import { FrozenCall } from "./frozen-call";
import { freezeSurv, survivalColumns } from "./surv";

const isBinaryOperator = ({ name: callee, args }: CallExpr): boolean =>
  args.length === 2 && vectorFunctions.has(callee) && !isSyntacticName(callee);

/** If so it has nothing to learn, and every fit of the formula shares its tree, and so its compiled program. */
function isOnNumberColumns(freezer: Freezer, { names }: Arithmetic): boolean {
  const isNumberColumn = (expr: NameExpr): boolean => {
    const meaning = freezer.isOwn(expr.name) ? freezer.meaningOf(expr) : undefined;
    if (meaning?.kind !== "rows" || meaning.like.kind !== "number" || isDate(meaning.like)) return false;
    return meaning.expr.kind === "name" && meaning.expr.name === expr.name;
  };
  return freezer.context.functions.size === 0 && names.every(isNumberColumn);
}

/** Rewrites an expression so that each row's value depends on that row alone, and so is right on any other rows too. */
export function* freeze(freezer: Freezer, root: Expr): Learning<Frozen> {
  if (root.kind === "name") return freezer.meaningOf(root);
  if (root.kind !== "call") return { kind: "constant", value: literalValue(root), origin: root };
  const arithmetic = plainArithmetic(root);
  if (arithmetic && isOnNumberColumns(freezer, arithmetic)) return numberRows(arithmetic.expr);
  // A long sum is as deep as it is long, so its left side is walked in a loop.
  const chain: CallExpr[] = [root];
  for (let link = root; isBinaryOperator(link) && link.args[0].kind === "call";) chain.push((link = link.args[0]));
  const nested = chain.filter((link) => !primitives.has(link.name)).length;
  checkLimit(freezer.context.limits, "nesting", nested, "levels of nesting");
  let frozen: Frozen | undefined;
  for (const link of chain.reverse()) {
    try {
      frozen = yield* freezeCall(freezer, link, frozen);
    } catch (error) {
      throw error instanceof TildefitError ? error.placedAt(link.at) : error;
    }
  }
  return frozen!;
}

/** Freezes one call. `first` is its first argument, if that is frozen already. */
function* freezeCall(freezer: Freezer, written: CallExpr, first?: Frozen): Learning<Frozen> {
  const { context } = freezer;
  if (written.name === "Surv") {
    const survival = yield* freezeSurv(freezer, written, (expr) => freeze(freezer, expr));
    return { kind: "matrix", columns: survivalColumns(survival), survival };
  }
  if (!isVectorFunction(written.name, context)) {
    const isDateFormat =
      written.name === "format" && written.args.some((arg) => arg.kind === "string" && arg.value.includes("%"));
    if (isDateFormat) return yield* freezeCall(freezer, { ...written, name: "strftime" });
    const picked = written.name === "[" ? yield* pickColumns(freezer, written) : undefined;
    const value = picked ?? (freezer.lookup.scope && askScope(freezer, written));
    if (value) return value;
  }
  const definition = vectorFunctionOf(written, context);
  const frozen = new Map<Expr, Frozen>(first && [[written.args[0], first]]);
  for (const [position, expr] of written.args.entries()) {
    const isCoding = written.name === "C" && position > 0 && codingNamed(expr);
    if (!frozen.has(expr) && !isEmptyArgument(expr) && !isCoding) frozen.set(expr, yield* freeze(freezer, expr));
  }
  const site = new FrozenCall(freezer, written, definition, frozen);
  const { args } = site;
  // The result of ifelse is as long as its test.
  const deciding = site.rowArguments().slice(0, written.name === "ifelse" ? 1 : undefined);
  const hasRows = deciding.some((expr) => freezer.isPerRow(frozen.get(expr)!));
  if (context.functions.has(written.name))
    return hasRows ? freezeUserCall(site) : site.constant(definition.apply(args));
  const only = written.args.length === 1 ? frozen.get(written.args[0]) : undefined;
  if (written.name === "c" && only?.kind === "rows") return only;
  if (BRACKETS.includes(written.name)) return frozen.get(args.expr("x"))!;

  const transform = transforms.get(written.name);
  if (transform && freezer.isPerRow(frozen.get(args.expr("x"))!)) {
    const basis = yield* transform.learn(args, trainingRows(site));
    if (basis.boundary)
      freezer.boundaries = [...(freezer.boundaries ?? []), { ...basis.boundary, label: deparse(written) }];
    return matrixRows(basis);
  }
  const collapses = written.name.startsWith("paste") && args.named.has("collapse");
  if (hasRows && !collapses) return yield* freezeRowWise(site);
  return site.constant((yield* summaryOfRows(site)) ?? definition.apply(args));
}

function trainingRows(site: FrozenCall): TrainingRows {
  const { freezer, frozen, written } = site;
  return {
    basisOf: (argument) => site.basisOf(argument),
    isScalar: (argument) =>
      !freezer.isPerRow(frozen.get(argument)!) && sizeOf(site.args.valueOf(argument) ?? numbers([])) === 1,
    values(column, wayOut) {
      freezer.needMemory(written, wayOut);
      return freezer.lookup.reader.sample.numbers([column])[0];
    },
  };
}

/** A summary of one column that any source can give from its totals. */
function* summaryOfRows({ written, args, frozen }: FrozenCall): Learning<Column | undefined> {
  const given = [
    ...args.extras.map(({ expr }) => expr),
    ...[...args.named].filter(([key]) => key !== "na.rm").map(([, expr]) => expr),
  ];
  const x = frozen.get(given[0]);
  if (given.length !== 1 || x?.kind !== "rows") return undefined;
  if (isCategorical(x.like)) {
    return written.name === "length" ? numbers([(yield* askMoments(call("is.na", x.expr)))[0].count]) : undefined;
  }
  if (written.name !== "length" && !isMomentSummary(written.name)) return undefined;
  const [moments] = yield* askMoments(x.expr);
  return written.name === "length" ? numbers([moments.count + moments.missing]) : summarize(args, moments, x.like);
}

function* freezeRowWise(site: FrozenCall): Learning<Frozen> {
  const { freezer, written, args, frozen } = site;
  const rule = factorRules.get(written.name);
  if (rule) return yield* rule(site);
  if (written.name === "cbind") return yield* bindColumns(site);

  const operands = site.rowArguments().map((expr) => ({ expr, rows: freezer.toRows(frozen.get(expr)!) }));
  const matrices = operands.flatMap(({ rows }) => (rows.kind === "matrix" ? [rows] : []));
  if (matrices.some(({ columns }) => columns.length !== matrices[0].columns.length))
    throw args.error("needs matrices of the same shape.");
  for (const operand of operands) {
    const needsOrder = /^[<>]/.test(written.name);
    if (needsOrder && operand.rows.kind === "rows" && operand.rows.like.kind === "factor")
      operand.rows = yield* fixLevels(freezer, operand.rows);
  }
  const inColumn = (index: number): PerRow =>
    elementary(
      site,
      new Map(
        operands.map(({ expr, rows }) => [expr, rows.kind === "matrix" ? numberRows(rows.columns[index]) : rows]),
      ),
    );
  if (matrices.length === 0) return inColumn(0);
  const results = matrices[0].columns.map((_, index) => inColumn(index));
  args.numbersOf(results[0].like);
  return matrixRows({ columns: results.map(({ expr }) => expr), names: matrices[0].names });
}

/** A row-wise call, written in primitives where it can be, since those run fused and print as SQL. */
function elementary(site: FrozenCall, rows: ReadonlyMap<Expr, PerRow>): PerRow {
  const { written, args, definition } = site;
  if (definition === density) {
    for (const [expr, { like }] of rows) args.numbersOf(like, expr);
    return numberRows(expandDensities({ ...written, args: written.args.map((expr) => rows.get(expr)?.expr ?? expr) }));
  }
  const result = site.onRows(rows);
  const operands = [...rows.values()].map(({ expr }) => expr);
  const [x, y] = operands;
  switch (written.name) {
    case "log":
      if (!y) return result;
      if (y.kind === "number" && (y.value === 2 || y.value === 10)) return numberRows(call(`log${y.value}`, x));
      return numberRows(call("/", call("log", x), call("log", y)));
    case "pmin":
    case "pmax":
      return args.flag("na.rm") ? result : { ...result, expr: operands.reduce((a, b) => call(written.name, a, b)) };
    case "xor":
      return { ...result, expr: call("!=", call("!", x), call("!", y)) };
    case "+":
      return y ? result : { ...result, expr: call("+", x, number(0)) };
    default:
      return result;
  }
}

function* bindColumns(site: FrozenCall): Learning<Frozen> {
  const columns: Expr[] = [];
  const names: string[] = [];
  for (const extra of site.args.extras) {
    const rows = site.freezer.toRows(site.frozen.get(extra.expr)!);
    const basis =
      rows.kind === "rows" && rows.like.kind === "factor"
        ? { columns: [yield* codesOf(site.freezer, rows)] }
        : site.basisOf(extra.expr);
    columns.push(...basis.columns);
    names.push(...(rows.kind === "matrix" ? (rows.names ?? rows.columns.map(() => "")) : [boundName(extra)]));
  }
  return matrixRows({ columns, names: names.some(Boolean) ? names : undefined });
}

/** `poly(x, 3)[, 2]`. Any other index is not row-wise. */
function* pickColumns(freezer: Freezer, { args: [target, rows, index] }: CallExpr): Learning<Frozen | undefined> {
  if (!index || !isEmptyArgument(rows) || isEmptyArgument(index)) return undefined;
  if (
    target.kind === "name"
      ? !freezer.isOwn(target.name)
      : target.kind !== "call" || !isVectorFunction(target.name, freezer.context)
  )
    return undefined;
  const matrix = freezer.toRows(yield* freeze(freezer, target));
  const { columns, names } = matrix.kind === "matrix" ? matrix : { columns: [matrix.expr], names: undefined };
  const wanted = freezer.whole(yield* freeze(freezer, index), index) ?? numbers([]);
  const given = isCategorical(wanted)
    ? asTexts(wanted).map((text) => (names?.indexOf(text ?? "") ?? -1) + 1)
    : [...asNumbers(wanted)];
  const excludes = given.every((position) => position < 0);
  const positions = excludes
    ? [...columns.keys()].filter((position) => !given.includes(-position - 1))
    : given.map((position) => position - 1);
  if (wanted.kind === "logical" || positions.length === 0 || positions.some((position) => !columns[position])) {
    throw new TildefitError("bad-argument", `Pick columns by name, or by numbers from 1 to ${columns.length}.`, {
      at: index.at,
    });
  }
  return matrixRows({ columns: positions.map((at) => columns[at]), names: names && positions.map((at) => names[at]) });
}

/** A call that only a script knows, such as `d$x`. Nothing shows that it is row-wise, so its value is a constant. */
function askScope(freezer: Freezer, written: CallExpr): Frozen | undefined {
  const columns = new Map<string, Column>();
  for (const text of namesIn(written.name === "$" ? written.args[0] : written)) {
    const value = freezer.isOwn(text) && freezer.whole(freezer.meaningOf(name(text)), written);
    if (value) columns.set(text, value);
  }
  const value = freezer.lookup.scope?.lookup(written, columns);
  return value && { kind: "constant", value, origin: written };
}
