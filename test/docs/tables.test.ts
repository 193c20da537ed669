import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { registered } from "../../src/kinds";

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

/** The answers in the rows of a section's first table that name a kind. */
function answersFor(kind: string, page: string, heading: string): string[] {
  const table = read(`../../docs/${page}`)
    .split(`## ${heading}\n`)[1]
    .match(/(^\|.*\n)+/m)![0];
  const rows = table.split("\n").filter((row) => row.includes(`\`${kind}\``));
  return [...new Set(rows.map((row) => row.match(/(?<=\| )(yes|no)(?= +\|)/g)!.join()))];
}

test.each(registered.map(({ kind }) => kind.name))("the manual's tables say what %s refuses", (kind) => {
  const [memory, stream, database] = read(`../kinds/refusals/${kind}.txt`)
    .split("\n")
    .map((line) => line.replace(/.*refuses: ?/, "").split(", "));
  const answer = (refused: string[], method: string): string => (refused.includes(method) ? "no" : "yes");
  expect(answersFor(kind, "models.md", "Which model")).toEqual([
    [stream, database].map((refused) => answer(refused, "the fit")).join(),
  ]);
  expect(answersFor(kind, "inference.md", "What works where")).toEqual([
    ["drop1", "confint: profile", "vcovCL", "hatvalues"].map((method) => answer(memory, method)).join(),
  ]);
});
