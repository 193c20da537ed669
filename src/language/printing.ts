import { printable } from "../errors";
import { deparseName } from "../parser/deparse";
import { callText } from "../report/call";
import { printFrame } from "../report/matrices";
import { printTable } from "../report/tables";
import { MOST_ENTRIES, omitted } from "../report/text";
import { printColumn } from "../report/vectors";
import type { Environment } from "./session";
import { itemAt, type List, type Value } from "./value";
import { isAov, printAov } from "./variance-tables";

/** The options of R's `print`. */
export interface PrintOptions {
  readonly digits?: number;
  readonly quote?: boolean;
  readonly rowNames?: boolean;
}

/** Where `options(digits = )` is kept, so that it passes from one run to the next. */
export const DIGITS_VARIABLE = ".digits";

/** The digits that a script has asked for, if it has. */
export function chosenDigits({ global }: Environment): number | undefined {
  const value = global.find(DIGITS_VARIABLE);
  const digits = value?.kind === "number" ? Math.trunc(value.values[0]) : NaN;
  return digits >= 1 && digits <= 22 ? digits : undefined;
}

/** Any value as R prints it, without the last newline. */
export function printValue(value: Value, options: PrintOptions = {}, path = ""): string {
  if (value === null) return "NULL";
  switch (value.kind) {
    case "printed":
      return value.print(options.digits);
    case "frame":
      return printFrame(value, options);
    case "table":
      return printTable(value, options.digits);
    case "list":
      return printList(value, options, path);
    case "code":
      return callText(value.expr);
    case "function":
      return printable(`<function ${value.name}>`);
    case "family":
      return printable(`\nFamily: ${value.family.name} \nLink function: ${value.family.parameters[0].link.name} \n`);
    case "model":
      return isAov(value.model) ? printAov(value.model) : String(value.model);
    default:
      return printColumn(value, options);
  }
}

function printList(list: List, options: PrintOptions, path: string): string {
  if (list.items.length === 0) return "list()";
  const blocks = list.items.slice(0, MOST_ENTRIES).map((_, index) => {
    const name = list.names?.[index];
    const tag = path + (name ? `$${printable(deparseName(name))}` : `[[${index + 1}]]`);
    return `${tag}\n${printValue(itemAt(list, index), options, tag)}\n`;
  });
  if (list.items.length > MOST_ENTRIES) blocks.push(omitted(list.items.length - MOST_ENTRIES, "entries"));
  return blocks.join("\n");
}
