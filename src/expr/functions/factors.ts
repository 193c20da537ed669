import { lengthOf, type Column, type Factor } from "../../data/column";
import { distinct, factor } from "../../data/factor";
import { countSteps } from "../../deadline";
import { deparse } from "../../parser/deparse";
import { didYouMean } from "../../suggest";
import { asTexts, flatten, integers, isCategorical, texts } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** R's `as.factor`: a factor stays as it is, with its unused levels. */
export const asFactor = (column: Column): Factor => (column.kind === "factor" ? column : factor(flatten(column)));

/** Codes translated through `table`. Missing stays missing. */
export function translateCodes(codes: Int32Array, table: ArrayLike<number>): Int32Array {
  const translated = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) translated[row] = codes[row] < 0 ? -1 : table[codes[row]];
  return translated;
}

function factorFunction(alwaysOrdered: boolean): VectorFunction {
  return {
    parameters: ["x", "levels", "labels", "exclude", "ordered"],
    rowWise: ["x"],
    apply(args) {
      const [x, exclude] = [args.vector("x"), args.optional("exclude")];
      const ordered = alwaysOrdered || args.flag("ordered", x.kind === "factor" && x.ordered);
      if (args.named.has("exclude") && !exclude) {
        if (args.optional("levels") || args.optional("labels"))
          throw args.error("takes exclude = NULL only without levels and labels. Use addNA() to make NA a level.");
        const plain = factor(x, { ordered });
        return plain.codes.includes(-1) ? withMissingLevel(plain) : plain;
      }
      let levels = args.optional("levels");
      if (exclude) {
        const excluded = new Set(asTexts(exclude));
        levels = texts((levels ? asTexts(levels) : factor(x).levels).filter((level) => !excluded.has(level)));
      }
      return factor(x, { levels, labels: args.optional("labels"), ordered });
    },
  };
}

function relevel(args: Arguments): Factor {
  const x = asFactor(args.column("x"));
  if (x.ordered) throw args.error("is for unordered factors.");
  const byName = args.column("ref").kind !== "number";
  const reference = byName ? args.text("ref", "") : x.levels[args.count("ref", 1) - 1];
  if (reference === undefined)
    throw args.error(`has only ${x.levels.length} levels to choose "ref" from. Put a level's name in quotes.`);
  if (!x.levels.includes(reference))
    throw args.error(`found no level "${reference}".${didYouMean(reference, x.levels)}`);
  return factor(x, { levels: [reference, ...x.levels.filter((level) => level !== reference)] });
}

/** Every combination of the parts' levels. If `lexical`, the last part varies fastest. */
function crossed(args: Arguments, parts: readonly Factor[], separator: string, lexical: boolean): Factor {
  if (parts.length === 0) throw args.error("needs a factor.");
  if (parts.some((part) => part.codes.length !== parts[0].codes.length))
    throw args.error("needs factors of one length.");
  args.context.allocate(parts.reduce((cells, part) => cells * part.levels.length, 8));
  const all = parts.reduce((left, right) => {
    const [fast, slow] = lexical ? [right, left] : [left, right];
    const join = (a: string, b: string): string => (countSteps(), lexical ? b + separator + a : a + separator + b);
    const levels = slow.levels.flatMap((outer) => fast.levels.map((inner) => join(inner, outer)));
    const codes = fast.codes.map((code, row) =>
      code < 0 || slow.codes[row] < 0 ? -1 : code + fast.levels.length * slow.codes[row],
    );
    return { kind: "factor", codes, levels, ordered: false };
  });
  if (distinct(all.levels).found.length < all.levels.length) {
    throw args.error(`would give two combinations the same name. Choose another "sep" than "${separator}".`);
  }
  return { kind: "factor", codes: all.codes, levels: all.levels, ordered: false };
}

function interaction(args: Arguments): Factor {
  const parts = args.rest().map(({ value }) => asFactor(value));
  const result = crossed(args, parts, args.text("sep", "."), args.flag("lex.order"));
  return args.flag("drop") ? factor(result) : result;
}

/** What stands before each part's levels in the name of a stratum. Factors and text speak for themselves. */
export function strataPrefixes(args: Arguments, parts: readonly Column[]): string[] {
  const isShort = args.flag("shortlabel", parts.every(isCategorical) && !args.extras.some(({ name }) => name));
  return args.extras.map(({ name, expr }) => (isShort ? "" : `${name ?? deparse(expr)}=`));
}

function strata(args: Arguments): Factor {
  const values = args.rest().map(({ value }) => value);
  const parts = strataPrefixes(args, values).map((prefix, i) => {
    const part = args.flag("na.group") ? withMissingLevel(asFactor(values[i])) : asFactor(values[i]);
    return { ...part, levels: part.levels.map((level) => prefix + level) };
  });
  return factor(crossed(args, parts, args.text("sep", ", "), true));
}

/** Text counts as the factor that a model would make of it. */
function levelsOf(args: Arguments): readonly string[] | undefined {
  const x = args.column("x");
  return x.kind === "factor" || (x.kind === "text" && lengthOf(x) > 0) ? asFactor(x).levels : undefined;
}

/** The new level is the text "NA", so that it prints, saves and is matched like any other. */
export function withMissingLevel({ codes, levels, ordered }: Factor): Factor {
  const extended = levels.includes("NA") ? levels : [...levels, "NA"];
  const missing = extended.indexOf("NA");
  return { kind: "factor", codes: codes.map((code) => (code < 0 ? missing : code)), levels: extended, ordered };
}

export const factorFunctions: FunctionTable = {
  factor: factorFunction(false),
  ordered: factorFunction(true),
  "as.factor": { parameters: ["x"], rowWise: ["x"], apply: (args) => asFactor(args.column("x")) },
  "as.ordered": { parameters: ["x"], rowWise: ["x"], apply: (args) => factor(args.vector("x"), { ordered: true }) },
  droplevels: { parameters: ["x"], rowWise: ["x"], apply: (args) => factor(args.vector("x")) },
  addNA: { parameters: ["x"], rowWise: ["x"], apply: (args) => withMissingLevel(asFactor(args.column("x"))) },
  relevel: { parameters: ["x", "ref"], rowWise: ["x"], apply: relevel },
  interaction: { parameters: ["...", "drop", "sep", "lex.order"], rowWise: ["..."], apply: interaction },
  strata: { parameters: ["...", "na.group", "shortlabel", "sep"], rowWise: ["..."], apply: strata },
  levels: {
    parameters: ["x"],
    apply(args) {
      const levels = levelsOf(args);
      return levels ? texts(levels) : null;
    },
  },
  nlevels: { parameters: ["x"], apply: (args) => integers([levelsOf(args)?.length ?? 0]) },
};
