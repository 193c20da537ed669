import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { run } from "../../../src";
import { read } from "../../models/saved-kinds";

/** Written by answers.R. */
const cases = JSON.parse(readFileSync("test/kinds/cox/answers.json", "utf8")) as {
  data: string;
  script: string;
  checks: Record<string, (number | null)[]>;
}[];

it.each(cases)("agrees with R: $script", ({ data, script, checks }) => {
  const lines = Object.keys(checks).map((check) => `cat(sprintf("%.12g", as.numeric(${check})), "\\n")`);
  const printed = run([script, ...lines].join("\n"), { d: read(data) }).output.split("\n");
  Object.entries(checks).forEach(([check, values], line) => {
    const found = printed[line].split(" ").filter(Boolean).map(Number);
    const isClose = (x: number, wanted: number | null): boolean =>
      wanted === null ? !Number.isFinite(x) : Math.abs(x - wanted) <= 1e-6 * Math.abs(wanted) + 1e-9;
    expect
      .soft(
        found.map((x, i) => (isClose(x, values[i]) ? values[i] : x)),
        check,
      )
      .toEqual(values);
  });
});
