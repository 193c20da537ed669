import { studentizedRangeCdf, studentizedRangeQuantile } from "../../numeric/studentized-range";
import { special } from "./special";
import type { FunctionTable, VectorFunction } from "./vector-function";

function tukey(first: "q" | "p"): VectorFunction {
  const given = [first, "nmeans", "df"];
  return {
    parameters: [...given, "lower.tail"],
    apply(args) {
      const upper = !args.flag("lower.tail", true);
      const compute = (x: number, count: number, df: number): number =>
        first === "q" ? studentizedRangeCdf(count, df, upper)(x) : studentizedRangeQuantile(x, count, df, upper);
      return special(given, compute).apply(args);
    },
  };
}

/** For tests in scripts. They are no transforms of a predictor, so the scorer goes without them. */
export const tukeyFunctions: FunctionTable = { ptukey: tukey("q"), qtukey: tukey("p") };
