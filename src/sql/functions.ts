import type { Column } from "../data/column";
import { asNumbers, asTexts, isCategorical } from "../expr/functions/coerce";
import { readDates } from "../expr/functions/dates";
import type { Arguments } from "../expr/functions/vector-function";
import { deparse } from "../parser/deparse";
import { apply, formula } from "./arithmetic";
import type { Dialect } from "./dialects";
import { choice, double, joined, NAN, quoteText, sql, type Sql } from "./fragment";
import { concatenated, dateText, levelPosition, positionAmong, textOf } from "./text";
import {
  isMissing,
  isText,
  logicalValue,
  nullable,
  numberConstant,
  numberOf,
  numberValue,
  refusal,
  testOf,
  textValue,
  type Value,
} from "./values";

/** A frozen call of a row-wise function. */
export interface Site {
  readonly dialect: Dialect;
  /** Its options, which are constants. */
  readonly args: Arguments;
  /** Its arguments that have a value in each row. */
  readonly rows: readonly Value[];
}

type Rule = (site: Site) => Value;

const refuse = ({ dialect, args }: Site): Error => refusal(dialect, deparse(args.call));

/** The factor that has the label at each position. Labels that repeat are one level. */
function labelled(dialect: Dialect, position: Sql, labels: Column): Value {
  const all = asTexts(labels) as readonly string[];
  const levels = [...new Set(all)];
  return {
    type: "factor",
    levels,
    sql: levelPosition(dialect, { type: "factor", levels: all, sql: position }, levels),
  };
}

/** Dates on their own zone's clock. */
function asDate(dialect: Dialect, value: Value): Value {
  if (typeof value.constant === "string") return { ...numberConstant(readDates([value.constant])[0]), type: "date" };
  if (value.type === "date" || !isText(value)) return { type: "date", sql: value.clock ?? numberOf(dialect, value) };
  const date = sql`CAST(NULLIF(${textOf(dialect, value)}, '') AS DATE)`;
  return { type: "date", sql: sql`COALESCE(${dialect.seconds(date)} / 864e2, ${NAN})` };
}

const positionValue = (position: Sql): Value => numberValue(sql`COALESCE(CAST(${position} AS DOUBLE), ${NAN})`);

/** Text has R's order only as the levels of an ordered factor: an engine would sort it by its bytes. */
function compare(site: Site): Value {
  const { dialect, rows } = site;
  const operator = site.args.call.name;
  if (rows.some(({ type, asText }) => type === "date" && !asText) && rows.some(isText))
    return apply(
      dialect,
      operator,
      rows.map((side) => asDate(dialect, side)),
    );
  if (!rows.some(isText)) return apply(dialect, operator, rows);
  if (operator !== "==" && operator !== "!=") {
    const levels = rows.find(({ type, asText }) => type === "factor" && !asText)?.levels;
    if (!levels) throw refuse(site);
    return apply(
      dialect,
      operator,
      rows.map((side) => positionValue(levelPosition(dialect, side, levels))),
    );
  }
  const [x, y] = typeof rows[0].constant === "string" ? rows.toReversed() : rows;
  const equal =
    x.type !== "text" && typeof y.constant === "string"
      ? sql`CASE WHEN NOT ${isMissing(dialect, x)} THEN ${levelPosition(dialect, x, [y.constant])} IS NOT NULL END`
      : sql`(${textOf(dialect, x)} = ${textOf(dialect, y)})`;
  return logicalValue(operator === "==" ? equal : sql`(NOT ${equal})`);
}

/** R's `match`, in which a missing value matches a missing one. */
function positionInTable({ dialect, args, rows: [x] }: Site): Sql {
  const table = args.column("table");
  const texts = asTexts(table);
  const keys = (): (string | undefined)[] =>
    Array.from(asNumbers(table), (key) => (Number.isNaN(key) ? undefined : double(key + 0)));
  const found =
    isText(x) || isCategorical(table)
      ? levelPosition(dialect, x, texts)
      : positionAmong(dialect, sql`(${numberOf(dialect, x)} + 0e0)`, keys());
  const missing = texts.indexOf(null) + 1;
  return missing ? sql`CASE WHEN ${isMissing(dialect, x)} THEN ${`${missing}`} ELSE ${found} END` : found;
}

function cut({ dialect, args, rows: [value] }: Site): Value {
  const x = nullable(dialect, value);
  const breaks = Array.from(args.numbers("breaks"), double);
  const [right, closed] = [args.flag("right", true), args.flag("include.lowest")];
  const tests = breaks.flatMap((end, i) => {
    const includes = closed && i === (right ? 0 : breaks.length - 1) ? !right : right;
    return ["WHEN ", x, ` ${includes ? "<=" : "<"} ${end} THEN ${i > 0 ? i : "NULL"} `];
  });
  const position = joined(["CASE ", ...tests, "END"], "");
  const labels = args.column("labels");
  const hasNoLabels = labels.kind === "logical" && labels.values.length === 1 && !args.flag("labels");
  return hasNoLabels ? positionValue(position) : labelled(dialect, position, labels);
}

const paste =
  (separatorOf: (args: Arguments) => string): Rule =>
  ({ dialect, args, rows }) =>
    textValue(
      concatenated(
        rows.map((part) => sql`COALESCE(${textOf(dialect, part)}, 'NA')`),
        separatorOf(args),
      ),
    );

const edit =
  (write: (text: Sql, args: Arguments) => Sql): Rule =>
  ({ dialect, args, rows: [x] }) =>
    textValue(write(textOf(dialect, x), args));

const writeDate =
  (formatOf: (args: Arguments) => string): Rule =>
  ({ dialect, args, rows: [x] }) =>
    textValue(dateText(dialect, asDate(dialect, x), formatOf(args)));

const calculate =
  (text: string): Rule =>
  ({ dialect, rows }) =>
    formula(dialect, text, rows);

const isNumber =
  (text: string): Rule =>
  ({ dialect, rows }) =>
    logicalValue(rows[0].type === "text" ? "FALSE" : sql`COALESCE(${formula(dialect, text, rows).sql}, FALSE)`);

/** `pmin` and `pmax`, which for `na.rm = TRUE` are the engines' own. */
const extreme =
  (name: string): Rule =>
  ({ dialect, args, rows }) => {
    if (!args.flag("na.rm")) return apply(dialect, args.call.name, rows);
    return rows.reduce((left, right) => {
      const [x, y] = [nullable(dialect, left), nullable(dialect, right)];
      return numberValue(sql`COALESCE(${name}(${x}, ${y}), ${x}, ${y}, ${NAN})`);
    });
  };

/** The row-wise functions of formulas that are more than arithmetic. */
export const rowFunctions: ReadonlyMap<string, Rule> = new Map(
  Object.entries({
    ...Object.fromEntries(["==", "!=", "<", "<=", ">", ">="].map((operator) => [operator, compare])),
    match: (site) => positionValue(positionInTable(site)),
    "%in%": (site) => logicalValue(sql`(${positionInTable(site)} IS NOT NULL)`),
    ifelse({ dialect, rows }) {
      const [test, yes, no] = rows;
      if (!isText(yes) && !isText(no)) return apply(dialect, "ifelse", rows);
      return textValue(choice(testOf(dialect, test), textOf(dialect, yes), textOf(dialect, no)));
    },
    pmin: extreme("least"),
    pmax: extreme("greatest"),
    round: ({ dialect, rows: [x, digits = numberConstant(0)] }) =>
      formula(dialect, "round.scaled(x, 10^floor(y + 0.5))", [x, digits]),
    signif: ({ dialect, rows: [x, digits = numberConstant(6)] }) => apply(dialect, "signif", [x, digits]),
    "is.na": ({ dialect, rows: [x] }) => logicalValue(isMissing(dialect, x)),
    "is.finite": isNumber("abs(x) < Inf"),
    "is.infinite": isNumber("abs(x) == Inf"),

    factor: ({ dialect, args, rows: [x] }) =>
      labelled(dialect, levelPosition(dialect, x, asTexts(args.column("levels"))), args.column("labels")),
    cut,
    interaction: ({ dialect, args, rows }) =>
      textValue(
        concatenated(
          rows.map((part) => textOf(dialect, part)),
          args.text("sep", "."),
        ),
      ),
    addNA: edit((text) => sql`COALESCE(${text}, 'NA')`),

    "as.numeric": calculate("+x"),
    "as.double": calculate("+x"),
    "as.integer": calculate("ifelse(abs(+x) == Inf, NaN, trunc(x))"),
    "as.character": ({ rows: [x] }) => ({ ...x, asText: true }),
    "as.vector": ({ rows: [x] }) => ({ ...x, asText: isText(x) }),
    "as.logical"({ dialect, rows: [x] }) {
      if (!isText(x)) return logicalValue(testOf(dialect, x));
      return logicalValue(
        sql`(${levelPosition(dialect, x, ["T", "TRUE", "true", "True", "F", "FALSE", "false", "False"])} <= 4)`,
      );
    },
    "as.Date"(site) {
      const {
        dialect,
        args,
        rows: [x],
      } = site;
      if (x.type === "date") return { type: "date", sql: sql`floor(${asDate(dialect, x).sql})` };
      if (isText(x) && !["", "%Y-%m-%d"].includes(args.text("format", ""))) throw refuse(site);
      const origin = !isText(x) && args.optional("origin");
      if (!origin) return asDate(dialect, x);
      const [start] = isCategorical(origin) ? readDates(asTexts(origin)) : asNumbers(origin);
      return asDate(dialect, apply(dialect, "+", [x, numberConstant(start)]));
    },
    strftime: writeDate((args) => args.text("format", "%Y-%m-%d")),
    weekdays: writeDate((args) => (args.flag("abbreviate") ? "%a" : "%A")),
    months: writeDate((args) => (args.flag("abbreviate") ? "%b" : "%B")),

    paste: paste((args) => args.text("sep", " ")),
    paste0: paste(() => ""),
    toupper: edit((text) => sql`upper(${text})`),
    tolower: edit((text) => sql`lower(${text})`),
    trimws: edit((text) => sql`trim(BOTH ${quoteText(" \t\r\n")} FROM ${text})`),
    substr: edit((text, args) => {
      const [start, stop] = ["start", "stop"].map((end) => Math.min(Math.trunc(args.number(end)), 2 ** 30));
      return sql`substr(${text}, ${`${Math.max(start, 1)}, ${Math.max(stop + 1 - Math.max(start, 1), 0)}`})`;
    }),
    nchar: ({ dialect, rows: [x] }) => positionValue(sql`length(${textOf(dialect, x)})`),
  } satisfies Record<string, Rule>),
);
