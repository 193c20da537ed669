import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { run, TildefitError } from "../../src/index";
import { createRandom } from "../../src/numeric/random";
import { renderPlot, toHtml, toSvg } from "../../src/plot/node";
import { layersOf } from "./scripts";

const textsOf = (text: string): (string | null)[] =>
  [...renderPlot(run(text).plots[0]).querySelectorAll("text")].map(({ textContent }) => textContent);

describe("an SVG", () => {
  test("holds its title, axes and legend", () => {
    const text =
      'plot(1:3, c(10, 20, 30), main = "Title", xlab = "Across", ylab = "Up"); legend("top", "Key", lty = 2)';
    expect(textsOf(text)).toEqual(expect.arrayContaining(["Title", "Across", "Up", "Key", "2.5", "30"]));
    expect(toSvg(run(text).plots[0])).toMatch(/^<svg [^>]*xmlns="http:\/\/www.w3.org\/2000\/svg"/);
  });

  test.each([
    ['plot(c(1, 1e4), log = "y")', ["1", "100", "10000"]],
    ['plot(as.Date(c("2024-01-01", "2024-01-04")), 1:2)', ["2024-01-02"]],
    ["boxplot(list(left = 1:4, right = 2:9))", ["left", "right"]],
    ["plot(c(5, 5, 5))", ["5"]],
  ])("labels the ticks of %s", (text, ticks) => {
    expect(textsOf(text)).toEqual(expect.arrayContaining(ticks));
  });

  test("is refused for what is not a figure", () => {
    expect(() => toSvg(undefined as never)).toThrow(TildefitError);
    expect(() => toSvg(run("plot(1)").plots[0], { width: NaN })).toThrow(/width must be/);
  });
});

describe("a report", () => {
  const partsOf = (text: string): string[] =>
    [...parseHTML(toHtml(run(text))).document.querySelectorAll("pre, .wide svg")].map((part) =>
      part.localName === "svg" ? "plot" : `${part.className}: ${part.textContent}`,
    );

  test("shows output after its code, and a plot after the last line that adds to it", () => {
    expect(partsOf("# Data\nx = 1:3\nsum(x)\nplot(x)\nlines(x)\nhist(x)\nmean(x)")).toEqual([
      "code: # Data\nx = 1:3\nsum(x)",
      "output: [1] 6",
      "code: plot(x)\nlines(x)",
      "plot",
      "code: hist(x)",
      "plot",
      "code: mean(x)",
      "output: [1] 2",
    ]);
  });

  test("shows a plot before the lines that have no part in it, and never before one that has", () => {
    expect(partsOf("plot(1)\nx = 1\nplot(2)\nx\nabline(h = 2)")).toEqual([
      "code: plot(1)",
      "plot",
      "code: x = 1\nplot(2)\nx",
      "output: [1] 1",
      "code: abline(h = 2)",
      "plot",
    ]);
  });

  test("keeps markup in labels, code and output as text", () => {
    const label = "</svg><script>a&b</script>";
    const result = run(`s = "${label}"; cat(s); plot(factor(s), main = s, ylab = s); text(1, 1, s); legend("top", s)`);
    const { document } = parseHTML(toHtml(result, { title: label }));
    expect(document.querySelector("script")).toBeNull();
    const texts = [...document.querySelectorAll("h1, .output, .wide text")].map(({ textContent }) => textContent);
    expect(texts.filter((text) => text === label)).toHaveLength(7);
  });
});

describe("a million rows", () => {
  const random = createRandom(1);
  const [x, y] = [0, 1].map(() => new Float64Array(1e6).map(() => random.normal()));
  y[765_432] = 9;

  test.each(["plot(x, y)", 'plot(y, type = "l")', "hist(y); lines(density(y))", "boxplot(y)", "qqnorm(y)"])(
    "%s is small",
    (text) => {
      expect(toSvg(run(text, { x, y }).plots[0]).length).toBeLessThan(300_000);
    },
  );

  test("a scatter counts every row and keeps the outlier", () => {
    const [points] = layersOf(run("plot(x, y)", { x, y }).plots[0], "points");
    expect(points.counts?.reduce((a, b) => a + b)).toBe(1e6);
    expect(points.x[points.y.indexOf(9)]).toBe(x[765_432]);
  });

  test("a line keeps its spike", () => {
    const [line] = layersOf(run('plot(y, type = "l")', { y }).plots[0], "line");
    expect(line.x[line.y.indexOf(9)]).toBe(765_433);
  });
});
