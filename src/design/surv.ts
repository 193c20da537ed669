import { numberText } from "../data/number-text";
import { TildefitError } from "../errors";
import { matchArguments } from "../expr/arguments";
import { asTexts, isCategorical, isDate, numbers } from "../expr/functions/coerce";
import { askMoments, type Learning } from "../expr/learning";
import { template } from "../expr/substitute";
import { deparse } from "../parser/deparse";
import { call, number, type CallExpr, type Expr } from "../parser/expr";
import { checkChoice } from "../suggest";
import { refuseDoubt } from "./freeze-factors";
import type { Freezer } from "./freezer";
import type { Frozen, SurvivalTimes } from "./frozen";
import type { RowCheck } from "./model-frame";

const TYPES = ["right", "left", "interval", "counting", "interval2"] as const;

/** One argument of `Surv()`. */
interface Given {
  readonly label: string;
  readonly expr: Expr;
  readonly isLogical: boolean;
}

export const SURV_PARAMETERS = ["time", "time2", "event", "type", "origin"];
const NA: Expr = { kind: "logical", value: null };

/** The expressions that a row needs, in the order of R's columns. */
export const survivalColumns = ({ entry, time, upper, status }: SurvivalTimes): Expr[] =>
  [entry, time, upper, status].filter((expr) => expr !== undefined);

/** Freezes a call of `Surv()`. `freeze` freezes one of its arguments. */
export function* freezeSurv(
  freezer: Freezer,
  written: CallExpr,
  freeze: (expr: Expr) => Learning<Frozen>,
): Learning<SurvivalTimes> {
  const { named } = matchArguments(written, SURV_PARAMETERS);
  const refuse = (problem: string): TildefitError =>
    new TildefitError("bad-response", `${deparse(written)} ${problem}`, { at: written.at });
  function* read(parameter: string): Learning<Given | undefined> {
    const argument = named.get(parameter);
    if (!argument) return undefined;
    const [label, rows] = [deparse(argument), freezer.toRows(yield* freeze(argument))];
    if (rows.kind === "matrix") throw refuse(`needs one column for each argument, and ${label} has several.`);
    refuseDoubt(rows);
    if (isCategorical(rows.like))
      throw refuse(`needs numbers, and ${label} is not. For a status, write a condition such as ${label} == "dead".`);
    if (isDate(rows.like)) throw refuse(`needs a length of time, and ${label} is a date. Subtract the date of origin.`);
    const isLogical = rows.like.kind === "logical";
    return { label, isLogical, expr: isLogical ? template("ifelse(x, 1, 0)", { x: rows.expr }) : rows.expr };
  }

  const [first, second, third, origin] = [
    yield* read("time"),
    yield* read("time2"),
    yield* read("event"),
    yield* read("origin"),
  ];
  if (!first) throw refuse("needs a time.");
  const chosen = named.get("type");
  const text = chosen && (asTexts(freezer.whole(yield* freeze(chosen), chosen) ?? numbers([]))[0] ?? "");
  const type = checkChoice("type", text ?? (second && third ? "counting" : "right"), TYPES);
  const since = (time: Given): Given => (origin ? { ...time, expr: call("-", time.expr, origin.expr) } : time);

  if (type === "right" || type === "left") {
    if (second && third) throw refuse(`has two times, and the type "${type}" takes one.`);
    const { status, checks } = yield* eventOf(second ?? third);
    const standard = type === "left" ? template("2 - status", { status }) : status;
    return { type, time: since(first).expr, status: standard, checks };
  }
  if (type === "interval2") {
    if (!second || third) throw refuse('of the type "interval2" needs two times and no status.');
    return between(since(first), since(second));
  }
  if (!second || !third) throw refuse(`of the type "${type}" needs two times and a status.`);
  return type === "interval"
    ? coded(since(first), since(second), third)
    : counting(since(first), since(second), yield* eventOf(third));
}

type Event = Pick<SurvivalTimes, "status" | "checks">;

/** 1 for an event and 0 for a censored row. As in R, all the rows decide whether they are coded 1 and 2 instead. */
function* eventOf(given: Given | undefined): Learning<Event> {
  if (!given || given.isLogical) return { status: given?.expr ?? number(1), checks: [] };
  const { label, expr } = given;
  const [{ min, max }] = yield* askMoments(expr);
  const status = min >= 1 && max >= 2 ? template("expr - 1", { expr }) : expr;
  const check = {
    fails: template("status != 0 & status != 1", { status }),
    problem: `The status ${label} is neither ${status === expr ? "0 nor 1" : "1 nor 2"}`,
    advice: `Code it as 0 and 1, or as 1 and 2, or say which value is the event, as in ${label} == ${numberText(max)}.`,
  };
  return { status, checks: [check] };
}

const endsBefore = (start: Given, end: Given, applies: Expr = number(1)): RowCheck => ({
  fails: template("applies == 1 & end < start", { applies, start: start.expr, end: end.expr }),
  problem: `The end ${end.label} is before the start ${start.label}`,
});

/** A censored row with no time at risk says nothing, and is missing as in R. */
function counting(start: Given, stop: Given, { status, checks }: Event): SurvivalTimes {
  const parts = { start: start.expr, stop: stop.expr, status, none: NA };
  const instant = {
    fails: template("stop == start & status == 1", parts),
    problem: `An event has no time at risk, since ${stop.label} equals ${start.label},`,
  };
  return {
    type: "counting",
    entry: template("ifelse(stop == start & status == 0, none, start)", parts),
    time: stop.expr,
    status,
    checks: [...checks, endsBefore(start, stop), instant],
  };
}

/** The type "interval", whose status is in the standard form already. An interval of no length is an exact time. */
function coded(lower: Given, upper: Given, status: Given): SurvivalTimes {
  const parts = { lower: lower.expr, upper: upper.expr, status: status.expr };
  const known = {
    fails: template("status != 0 & status != 1 & status != 2 & status != 3", parts),
    problem: `The status ${status.label} is none of 0, 1, 2 and 3`,
  };
  return {
    type: "interval",
    time: lower.expr,
    upper: template("ifelse(status == 3 & upper < Inf, upper, lower)", parts),
    status: template("ifelse(status == 3, ifelse(upper == lower, 1, ifelse(upper == Inf, 0, 3)), status)", parts),
    checks: [known, endsBefore(lower, upper, template("ifelse(status == 3, 1, 0)", parts))],
  };
}

/** The type "interval2", in which an open end is missing or infinite. */
function between(start: Given, end: Given): SurvivalTimes {
  const [lower, upper] = [start.expr, end.expr];
  const ends = {
    lower,
    upper,
    none: NA,
    noLower: template("is.na(lower) | lower == -Inf", { lower }),
    noUpper: template("is.na(upper) | upper == Inf", { upper }),
  };
  const status = "ifelse(noLower, ifelse(noUpper, none, 2), ifelse(noUpper, 0, ifelse(lower == upper, 1, 3)))";
  return {
    type: "interval",
    time: template("ifelse(noLower, upper, lower)", ends),
    upper: template("ifelse(noUpper, lower, upper)", ends),
    status: template(status, ends),
    checks: [endsBefore(start, end)],
  };
}
