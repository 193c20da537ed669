import type { UserFunction } from "../../context";
import { cellAt, lengthOf, type Column } from "../../data/column";
import { isColumnData, toColumn } from "../../data/to-column";
import { TildefitError } from "../../errors";
import { flatten } from "./coerce";
import type { VectorFunction } from "./vector-function";

/** A copy in JavaScript's types. A single value also works in arithmetic, as `k` does in `x[i] + k`. */
function toJavaScript(column: Column): ArrayLike<unknown> {
  const plain = flatten(column);
  const isNumbers = plain.kind === "number" && plain.type !== "date";
  const values = isNumbers
    ? plain.values.slice()
    : Array.from({ length: lengthOf(plain) }, (_, row) => cellAt(plain, row));
  return values.length === 1 ? Object.defineProperty(values, "valueOf", { value: () => values[0] }) : values;
}

/** A user's function as an entry of the table. */
export function asUserFunction(compute: UserFunction): VectorFunction {
  return {
    parameters: ["..."],
    rowWise: ["..."],
    apply(args) {
      const { name, at } = args.call;
      const inputs = args.unnamedRest().map(toJavaScript);
      let result: unknown;
      try {
        result = compute(...(inputs as never[]));
      } catch (cause) {
        const reason = cause instanceof Error ? cause.message : String(cause);
        throw new TildefitError("bad-argument", `Your function ${name}() failed: ${reason}`, { at, cause });
      }
      if (result === undefined) throw args.error("returned nothing.");
      const column = toColumn(isColumnData(result) ? result : [result], `${name}()`);
      return column.kind === "number" && column.borrowed ? { kind: "number", values: column.values.slice() } : column;
    },
  };
}
