import { toFrame, type Data } from "../../src/data/convert";
import { run } from "../../src/index";

/** The values of an expression in the columns of some data, as a list even if there is one. */
export function evaluated(expression: string, data: Data): unknown[] {
  return [run(`with(d, ${expression})`, { d: toFrame(data) }).value].flat();
}
