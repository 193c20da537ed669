import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { run } from "../../src/index";

const files = { read: (name: string) => readFileSync(new URL(`../data/${name}`, import.meta.url), "utf8") };
const printedBy = (script: string): string => run(script, {}, { files }).output;

test("vuong gives the statistics of the pscl package", () => {
  const output = printedBy(`d <- read.csv("biochemists.csv")
    vuong(glm(art ~ fem + ment, poisson, d), zeroinfl(art ~ fem + ment, d))`);
  const statistics = [...output.matchAll(/(\S+) model2 > model1/g)].map(([, z]) => Number(z));
  expect(statistics).toEqual([-4.323674, -4.06088, -3.42769].map((z) => expect.closeTo(z, 4)));
});

test("an aov prints R's sums of squares", () => {
  expect(printedBy('aov(breaks ~ wool * tension, read.csv("warpbreaks.csv"))')).toMatch(
    /Sum of Squares +450.667 2034.259 +1002.778 +5745.111\nDeg. of Freedom +1 +2 +2 +48/,
  );
});

test.each([
  ['linearHypothesis(m, "wgt = 0")', /Cannot read the hypothesis/],
  ['linearHypothesis(m, "wt = = 0")', /Cannot read the hypothesis/],
  ['linearHypothesis(m, c("wt = 0", "2 * wt = 1"))', /independent/],
  ['linearHypothesis(m, "1 = 2")', /independent/],
  ["t.test(mpg ~ cyl, d)", /two levels/],
  ["t.test(1)", /vary/],
  ["chisq.test(c(1, NA))", /missing/],
  ["dispersiontest(m)", /Poisson/],
  ["vuong(m, m)", /counts/],
])("%s is refused", (script, message) => {
  expect(() => printedBy(`d <- read.csv("mtcars.csv"); m <- lm(mpg ~ wt + hp, d); ${script}`)).toThrow(message);
});
