import type { Factor } from "../data/column";
import { TildefitError } from "../errors";
import { asTexts, numbers, sizeOf, texts } from "../expr/functions/coerce";
import { evenBreaks } from "../expr/functions/cut";
import { strataPrefixes, withMissingLevel } from "../expr/functions/factors";
import { askLevels, askMoments, type Learning } from "../expr/learning";
import { call, number, string, type CallExpr, type Expr } from "../parser/expr";
import type { Freezer } from "./freezer";
import { emptied, flag, literalOf, numberRows, type PerRow } from "./frozen";
import type { FrozenCall } from "./frozen-call";
import { withLevels, withoutLevels } from "./row-values";

/** Rows of a factor whose levels are fixed. */
export type FixedFactor = PerRow & { readonly like: Factor };

type Rule = (site: FrozenCall) => Learning<PerRow>;

const NO_CODES = new Int32Array();

const factorWith = (levels: readonly string[], ordered = false): Factor => ({
  kind: "factor",
  codes: NO_CODES,
  levels,
  ordered,
});

function fixedFactor(expr: Expr, like: Factor): FixedFactor {
  return { kind: "rows", expr: withLevels(withoutLevels(expr), like.levels, like.ordered), like, hasFixedLevels: true };
}

/** The factor that `as.factor` makes of all the rows, with no rows of its own. */
export function* learnLevels(freezer: Freezer, { expr, like, hasFixedLevels }: PerRow): Learning<Factor> {
  if (like.kind === "factor" && (hasFixedLevels || freezer.lookup.reader.complete)) return like;
  const { levels } = yield* askLevels(expr);
  return like.kind === "factor" ? { ...like, levels } : factorWith(levels);
}

/** Any rows as a factor that has the levels of the training rows wherever it is evaluated. */
export function* fixLevels(freezer: Freezer, rows: PerRow): Learning<FixedFactor> {
  return rows.hasFixedLevels ? (rows as FixedFactor) : fixedFactor(rows.expr, yield* learnLevels(freezer, rows));
}

/** A factor's codes from 1. */
export function* codesOf(freezer: Freezer, rows: PerRow): Learning<Expr> {
  const { expr, like } = yield* fixLevels(freezer, rows);
  return call("match", expr, literalOf(texts(like.levels)));
}

/** One row for each level that occurs. */
function* usedLevels({ expr, like }: PerRow): Learning<Factor> {
  const { levels, counts } = yield* askLevels(expr);
  const codes = new Int32Array(levels.length).map((_, code) => (counts[code] > 0 ? code : -1));
  const used = codes.includes(-1) ? codes.filter((code) => code >= 0) : codes;
  return { ...(like.kind === "factor" ? like : factorWith(levels)), levels, codes: used };
}

/** A function that reorders or drops levels, or sets contrasts, and leaves each row its label. */
const rearrange: Rule = function* (site) {
  const [argument] = site.rowArguments();
  const rows = site.rows(argument);
  if (["relevel", "C"].includes(site.written.name)) refuseDoubt(rows);
  const used = yield* usedLevels(rows);
  return fixedFactor(rows.expr, emptied(site.applyTo(new Map([[argument, used]]))) as Factor);
};

/** Refuses text that is probably numbers with a mistake among them. Only `factor` says that it is not. */
export function refuseDoubt({ like }: PerRow): void {
  if (like.kind === "text" && like.doubt) throw new TildefitError("bad-data", like.doubt);
}

/** `factor` and `ordered`. One that relabels is rewritten with a label for each of its levels. */
const makeFactor: Rule = function* (site) {
  const { args } = site;
  const levels = args.optional("levels");
  if (!levels && !args.optional("labels") && !args.optional("exclude")) {
    const plain = (yield* rearrange(site)) as FixedFactor;
    return args.named.has("exclude") ? fixedFactor(call("addNA", plain.expr), withMissingLevel(plain.like)) : plain;
  }
  const rows = site.rows(args.expr("x"));
  const listed = levels && asTexts(levels).filter((level) => level !== null);
  const ordered = rows.like.kind === "factor" && rows.like.ordered;
  const before = listed
    ? { ...factorWith(listed, ordered), codes: Int32Array.from(listed.keys()) }
    : yield* usedLevels(rows);
  const after = site.applyTo(new Map([[args.expr("x"), before]])) as Factor;
  const [from, to] = [before, after].map((side) =>
    literalOf(texts(asTexts(side).filter((_, row) => after.codes[row] >= 0))),
  );
  const x = listed ? withoutLevels(rows.expr) : fixedFactor(rows.expr, before).expr;
  const expr: CallExpr = {
    ...call("factor", x, from, to, flag(after.ordered)),
    argNames: [undefined, "levels", "labels", "ordered"],
  };
  return { kind: "rows", expr, like: emptied(after), hasFixedLevels: true };
};

/** A function whose levels follow from those of its arguments. */
const combineLevels: Rule = function* (site) {
  const parts = new Map<Expr, PerRow>();
  for (const argument of site.rowArguments()) {
    refuseDoubt(site.rows(argument));
    parts.set(argument, yield* fixLevels(site.freezer, site.rows(argument)));
  }
  if (!site.args.flag("drop")) return site.onRows(parts);
  const crossed = site.rebuild(parts);
  const expr = {
    ...crossed,
    args: crossed.args.map((arg, position) => (crossed.argNames?.[position] === "drop" ? flag(false) : arg)),
  };
  return yield* withUsedLevels(expr);
};

function* withUsedLevels(expr: Expr): Learning<FixedFactor> {
  const { levels, counts } = yield* askLevels(expr);
  return fixedFactor(expr, factorWith(levels.filter((_, code) => counts[code] > 0)));
}

/** `strata` is the interaction of its arguments, with their names in the labels. */
const strata: Rule = function* (site) {
  const { args } = site;
  const given = args.extras.map(({ expr }) => site.rows(expr));
  const prefixes = strataPrefixes(
    args,
    given.map(({ like }) => like),
  );
  const parts: FixedFactor[] = [];
  for (const [i, rows] of given.entries()) {
    const plain = yield* fixLevels(site.freezer, rows);
    const { expr, like } = args.flag("na.group")
      ? fixedFactor(call("addNA", plain.expr), withMissingLevel(plain.like))
      : plain;
    const labels = like.levels.map((level) => prefixes[i] + level);
    const [from, to] = [like.levels, labels].map((side) => literalOf(texts(side)));
    const labelled = {
      ...call("factor", expr, from, to, flag(false)),
      argNames: [undefined, "levels", "labels", "ordered"],
    };
    parts.push({ kind: "rows", expr: labelled, like: factorWith(labels), hasFixedLevels: true });
  }
  if (parts.length === 1) return parts[0];
  const crossed = call("interaction", ...parts.map(({ expr }) => expr), string(args.text("sep", ", ")), flag(true));
  return yield* withUsedLevels({ ...crossed, argNames: [...parts.map(() => undefined), "sep", "lex.order"] });
};

/** `cut`, with its breaks and labels written out. */
const cut: Rule = function* (site) {
  const { args } = site;
  const [x, written] = [args.expr("x"), args.expr("breaks")];
  const rows = site.rows(x);
  args.numbersOf(rows.like, x);
  const breaks =
    sizeOf(args.column("breaks")) === 1 ? evenBreaks(args, (yield* askMoments(rows.expr))[0]) : args.numbers("breaks");
  const sorted = numbers(breaks.filter((at) => !Number.isNaN(at)).sort());
  const like = emptied(
    site.applyTo(
      new Map([
        [x, rows.like],
        [written, sorted],
      ]),
    ),
  );
  const labels = like.kind === "factor" ? literalOf(args.optional("labels") ?? texts(like.levels)) : flag(false);
  const options = [args.flag("include.lowest"), args.flag("right", true), args.flag("ordered_result")].map(flag);
  const argNames = [undefined, "breaks", "labels", "include.lowest", "right", "ordered_result"];
  return {
    kind: "rows",
    expr: { ...call("cut", rows.expr, literalOf(sorted), labels, ...options), argNames },
    like,
    hasFixedLevels: like.kind === "factor",
  };
};

const toNumbers: Rule = function* (site) {
  const x = site.args.expr("x");
  const rows = site.rows(x);
  if (rows.like.kind === "factor") return numberRows(yield* codesOf(site.freezer, rows));
  if (rows.like.kind === "logical") return numberRows(call("+", rows.expr, number(0)));
  if (rows.like.kind === "text" || rows.like.type === "date") return site.onRows(new Map([[x, rows]]));
  return site.written.name === "as.integer" ? numberRows(call("trunc", rows.expr)) : rows;
};

/** The functions whose results depend on which levels the rows happen to have. */
export const factorRules: ReadonlyMap<string, Rule> = new Map(
  Object.entries({
    factor: makeFactor,
    ordered: makeFactor,
    "as.factor": rearrange,
    "as.ordered": rearrange,
    droplevels: rearrange,
    relevel: rearrange,
    C: rearrange,
    interaction: combineLevels,
    addNA: combineLevels,
    strata,
    cut,
    "as.numeric": toNumbers,
    "as.double": toNumbers,
    "as.integer": toNumbers,
  }),
);
