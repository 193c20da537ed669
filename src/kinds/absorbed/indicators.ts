import type { Context } from "../../context";
import { DataFrame } from "../../data/frame";
import type { FrameSpec } from "../../design/frame-spec";
import type { Design, ModelColumn, ModelFrame } from "../../design/model-frame";
import type { Terms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { matchArguments } from "../../expr/arguments";
import { expressionValues } from "../../models/expression-values";
import { deparse } from "../../parser/deparse";
import { call, name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";

// fixest's i(f, x, ref, keep), with which event studies are written: a column for each level of f, times any x.

/** A call of `i`, as the term `factor(f):x` and the levels that get columns. */
export interface Indicators {
  readonly label: string;
  readonly factor: Expr;
  readonly times?: Expr;
  readonly ref?: Expr;
  readonly keep?: Expr;
}

/** A sum of terms with a plain term for each call of `i`, and those calls. */
export function withoutIndicators(side: Expr, found: Indicators[]): Expr {
  if (side.kind !== "call") return side;
  if (["+", "-", "("].includes(side.name))
    return { ...side, args: side.args.map((arg) => withoutIndicators(arg, found)) };
  if (side.name !== "i") return side;
  const { named } = matchArguments(side, ["factor_var", "var", "ref", "keep"]);
  const [variable, given, ref, keep] = ["factor_var", "var", "ref", "keep"].map((key) => named.get(key));
  if (!variable) throw new TildefitError("bad-formula", "i() needs a variable, as in i(year).", { at: side.at });
  const [factor, times] = [call("factor", variable), given?.kind === "call" ? call("I", given) : given];
  found.push({ label: deparse(variable), factor, times, ref, keep });
  return times ? call(":", factor, times) : factor;
}

/** Which of some levels are among the values of `ref` or `keep`. */
function* areAmong(values: Expr, levels: readonly string[], spec: FrameSpec, context: Context): Task<Float64Array> {
  const data = new DataFrame([".level"], [{ kind: "text", values: [...levels] }], levels.length);
  const test = call("as.numeric", call("%in%", name(".level"), values));
  const flags = yield* expressionValues(test, data, context, { scope: spec.scope });
  if (flags.includes(1)) return flags;
  throw new TildefitError("bad-argument", `In i(), no level is among ${deparse(values)}.`, { at: values.at });
}

/** Without `ref` or `keep`, the first column of a plain factor is left to the intercept or the absorbed effects. */
function* columnsOf(
  { label, factor, times, ref, keep }: Indicators,
  { term, intercept }: { term: number; intercept: boolean },
  frame: ModelFrame,
  spec: FrameSpec,
  context: Context,
): Task<ModelColumn[]> {
  const [own, other] = [factor, times].map((expr) => frame.variables.find((v) => expr && v.label === deparse(expr)));
  const slot = own?.kind === "factor" ? own.slot : -1;
  const { levels } = frame.factors[slot];
  const isLogical = other?.kind === "factor" && `${frame.factors[other.slot].levels}` === "FALSE,TRUE";
  if (other && (other.kind === "number" ? other.slots.length > 1 : !isLogical))
    throw new TildefitError(
      "unsupported",
      `In i(), ${other.label} must be one number or logical. Cross factors with ":".`,
    );

  const left = ref && (yield* areAmong(ref, levels, spec, context));
  const kept = keep && (yield* areAmong(keep, levels, spec, context));
  const hasColumn = (code: number): boolean =>
    left || kept ? left?.[code] !== 1 && kept?.[code] !== 0 : code > 0 || !intercept || other !== undefined;
  const suffix = other ? `:${other.label.replace(/^I\((.*)\)$/, "$1")}` : "";
  return [...levels.keys()].filter(hasColumn).map((code) => ({
    name: `${label}::${levels[code]}${suffix}`,
    term,
    numbers: other?.kind === "number" ? other.slots : [],
    factors: other?.kind === "factor" ? [slot, other.slot] : [slot],
    cells: [isLogical ? code + levels.length : code],
    weights: [1],
  }));
}

/** A design whose terms that came from `i` have its columns. As in fixest they stand among the main effects. */
export function* withIndicators(
  design: Design,
  { terms, variables }: Terms,
  all: readonly Indicators[],
  frame: ModelFrame,
  spec: FrameSpec,
  context: Context,
): Task<Design> {
  if (all.length === 0) return design;
  const [written, parts] = [[...variables.keys()], [] as { place: number; columns: readonly ModelColumn[] }[]];
  for (const [k, { variables: own }] of terms.entries()) {
    const labelsOf = ({ factor, times }: Indicators): string[] => [factor, times ?? []].flat().map((e) => deparse(e));
    const one = all.find((other) => `${labelsOf(other).sort()}` === `${own.toSorted()}`);
    const columns = one
      ? yield* columnsOf(one, { term: k + 1, intercept: design.intercept }, frame, spec, context)
      : design.columns.filter(({ term }) => term === k + 1);
    const isMain = one !== undefined || own.length === 1;
    parts.push({ place: isMain ? written.indexOf(one ? deparse(one.factor) : own[0]) : written.length, columns });
  }
  const ofTerms = parts.sort((a, b) => a.place - b.place).flatMap(({ columns }) => columns);
  return { ...design, columns: [...design.columns.filter(({ term }) => term === 0), ...ofTerms] };
}
