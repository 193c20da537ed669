import { asTexts, logicals, texts } from "./coerce";
import { characterWidth, matcherOf, type Matcher } from "./pattern";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

const OPTIONS = ["ignore.case", "perl", "fixed"];

function matcherIn(args: Arguments): Matcher {
  args.expr("pattern");
  const options = { fixed: args.flag("fixed"), ignoreCase: args.flag("ignore.case"), perl: args.flag("perl") };
  return matcherOf(args.text("pattern", ""), options);
}

/** `compute` of each element of `x`, called once for each distinct one. */
function mapTexts<T>(args: Arguments, compute: (text: string) => T, missing: T): T[] {
  const known = new Map<string, T>();
  return asTexts(args.vector("x")).map((text) => {
    if (text === null) return missing;
    if (!known.has(text)) known.set(text, compute(text));
    return known.get(text) as T;
  });
}

function substitution(everywhere: boolean): VectorFunction {
  return {
    parameters: ["pattern", "replacement", "x", ...OPTIONS],
    rowWise: ["x"],
    apply(args) {
      args.expr("replacement");
      const [find, replacement, isFixed] = [matcherIn(args), args.text("replacement", ""), args.flag("fixed")];
      if (args.flag("perl") && /\\[ULE]/.test(replacement)) throw args.error("does not change case. Use toupper().");
      // Text alternates with the character after each backslash.
      const parts = isFixed ? [replacement] : replacement.split(/\\(.)/su);
      const substitute = (text: string): string => {
        let [result, copied, from] = ["", 0, 0];
        do {
          const match = find(text, from);
          if (!match) break;
          const [start, end] = match;
          from = end > start ? end : end + characterWidth(text, end);
          // As in R, an empty match does not count where another has just ended.
          if (end === start && start === copied && start > 0) continue;
          const pieces = parts.map((part, i) =>
            i % 2 === 1 && /\d/.test(part) ? text.slice(match[2 * +part] ?? 0, match[2 * +part + 1] ?? 0) : part,
          );
          args.context.allocate(Math.ceil(pieces.reduce((sum, piece) => sum + piece.length, 0) / 8));
          result += text.slice(copied, start) + pieces.join("");
          copied = end;
        } while (everywhere && from <= text.length);
        return result + text.slice(copied);
      };
      return texts(mapTexts(args, substitute, null));
    },
  };
}

export const matchingFunctions: FunctionTable = {
  grepl: {
    parameters: ["pattern", "x", ...OPTIONS],
    rowWise: ["x"],
    apply(args) {
      const find = matcherIn(args);
      return logicals(mapTexts(args, (text) => Number(find(text, 0) !== undefined), 0));
    },
  },
  sub: substitution(false),
  gsub: substitution(true),
};
