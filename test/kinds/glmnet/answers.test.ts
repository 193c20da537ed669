import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { run } from "../../../src/index";

/** Written by answers.R. */
const { setup, cases } = JSON.parse(readFileSync(new URL("answers.json", import.meta.url), "utf8")) as {
  setup: string;
  cases: { call: string; checks: Record<string, number[]> }[];
};

it.each(cases)("agrees with glmnet: $call", ({ call, checks }) => {
  const lines = Object.keys(checks).map((check) => `cat(sprintf("%.12g", as.numeric(${check})), "\\n")`);
  const { output, warnings } = run([setup, call, ...lines].join("\n"));
  expect(warnings).toEqual([]);
  Object.entries(checks).forEach(([check, values], line) => {
    const size = Math.max(...values.map(Math.abs)) || 1;
    const found = output.split("\n")[line].trim().split(" ").map(Number);
    expect.soft(found, check).toEqual(values.map((value) => expect.closeTo(value, 4.5 - Math.log10(size))));
  });
});
