import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { run } from "../../../src";

/** Written by fixest.R. */
const { data, cases } = JSON.parse(readFileSync("test/kinds/absorbed/fixest.json", "utf8")) as {
  data: Record<string, (number | null)[] | string[]>;
  cases: { call: string; checks: Record<string, (number | null)[]> }[];
};

it.each(cases)("agrees with R: $call", ({ call, checks }) => {
  const lines = Object.keys(checks).map((check) => `cat(sprintf("%.12g", as.numeric(${check})), "\\n")`);
  const printed = run([`m <- ${call}`, ...lines].join("\n"), { d: data }).output.split("\n");
  Object.entries(checks).forEach(([check, values], line) => {
    const found = printed[line].split(" ").filter(Boolean).map(Number);
    const isClose = (x: number, wanted: number | null): boolean =>
      wanted === null ? !Number.isFinite(x) : Math.abs(x - wanted) <= 1e-5 * Math.abs(wanted) + 1e-8;
    expect
      .soft(
        found.map((x, i) => (isClose(x, values[i]) ? values[i] : x)),
        check,
      )
      .toEqual(values);
  });
});
