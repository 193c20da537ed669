import { describe, expect, test } from "vitest";
import { run } from "../../src/index";
import { renderPlot, toSvg } from "../../src/plot/node";
import { layersOf, script } from "./scripts";

const data = script('m = read.csv("mtcars.csv"); fit = lm(mpg ~ wt, m)').variables;
const plotOf = (text: string) => script(text, data).plots[0];
const warningsOf = (text: string): string[] => script(text, data).warnings.map(({ message }) => message);
const textsOf = (text: string) => [...renderPlot(plotOf(text)).querySelectorAll("text")].map((one) => one.textContent);
const [RED, BLUE] = ["#ff0000", "#0000ff"];

describe("vectors of parameters are recycled", () => {
  const colors = 'col = c("red", "blue")';

  test.each([
    [`text(1:3, 1:3, c("a", "b", "c"), ${colors})`, "labels", "x"],
    [`segments(1:3, 1, 1:3, 2, ${colors})`, "segments", "x1"],
    [`points(1:3, type = "h", ${colors})`, "segments", "x1"],
    [`points(1:3, ${colors})`, "points", "x"],
  ])("%s", (call, kind, across) => {
    expect(plotOf(`plot(1:3, type = "n"); ${call}`).layers).toMatchObject([
      { kind, color: RED, [across]: [1, 3] },
      { kind, color: BLUE, [across]: [2] },
    ]);
  });

  test("text recycles its places, sides and sizes, and leaves out NA", () => {
    expect(
      layersOf(plotOf('plot(1:3); text(1:3, 2, c("a", NA, "c"), pos = c(1, 4), cex = 1:2)'), "labels"),
    ).toMatchObject([
      { x: [1, 3], y: [2, 2], text: ["a", "c"], side: "below", size: 1 },
      { x: [2], y: [2], text: [""], side: "right", size: 2 },
    ]);
    expect(layersOf(plotOf('plot(1:2); text(c(5, 6), c("a", "b"))'), "labels")).toMatchObject([
      { x: [1, 2], y: [5, 6], text: ["a", "b"] },
    ]);
  });

  test("in a quantile plot each row keeps its colour", () => {
    // qqnorm(c(9, NA, 1, 5), plot.it = FALSE)$x
    expect(plotOf('qqnorm(c(9, NA, 1, 5), col = c("red", "blue", "blue", "blue"))').layers).toMatchObject([
      { color: RED, x: [expect.closeTo(0.8694238, 6)], y: [9] },
      { color: BLUE, x: [expect.closeTo(-0.8694238, 6), 0], y: [1, 5] },
    ]);
  });

  test("a box takes the colour of its level, also after an empty one", () => {
    const boxes = plotOf(`boxplot(1:4 ~ factor(c(1, 1, 3, 3), levels = 1:3), col = c("red", "white", "blue"))`);
    expect(layersOf(boxes, "bars").map(({ color }) => color)).toEqual([RED, BLUE]);
  });
});

test.each(["cyl * am", "cyl + am", "cyl:am"])("boxplot(mpg ~ %s) has R's groups", (side) => {
  const figure = plotOf(`boxplot(mpg ~ ${side}, m)`);
  expect(figure.x.categories).toEqual(["4.0", "6.0", "8.0", "4.1", "6.1", "8.1"]);
  const medians = layersOf(figure, "segments").filter(({ x1 }) => x1.length === 1);
  expect(medians.map(({ y1 }) => y1[0])).toEqual([22.8, 18.65, 15.2, 28.85, 21, 15.4].map((y) => expect.closeTo(y, 9)));
});

describe("a logarithmic axis", () => {
  test.each([
    ['barplot(c(1, 10, 100), log = "y")', 3],
    ['hist(c(1, 1, 1, 2, 4), 0:4, log = "y")', 3],
    ['hist(c(0.5, 2, 30), c(0, 1, 10, 100), log = "xy")', 3],
  ])("has the bars of %s", (call, count) => {
    const bars = [...renderPlot(plotOf(call)).querySelectorAll('[aria-label="rect"] rect')];
    const isVisible = (bar: Element): boolean =>
      ["width", "height"].every((side) => Number(bar.getAttribute(side)) > 5);
    expect(bars.filter(isVisible)).toHaveLength(count);
  });

  test.each([
    ['plot(c(0, -1, 3, 4), log = "y")', /y axis of plot\(\) leaves out 2 values/],
    ['plot(0:9999, 1:10000, log = "x")', /x axis of plot\(\) leaves out 1 value /],
    ['plot(c(0, 3, 4), log = "y", type = "n")', /leaves out 1 value /],
    ['plot(1:3, log = "y"); lines(c(1, 0, 2))', /lines\(\) leaves out 1 value /],
    ['plot(1:3, log = "y"); text(1, 0, "a")', /text\(\) leaves out/],
    ['plot(1:3, log = "y"); abline(h = 0)', /abline\(\) leaves out/],
    ['barplot(c(-2, 1), log = "y")', /barplot\(\) leaves out 1 value /],
    ['boxplot(0:9, log = "y")', /boxplot\(\) leaves out 1 value /],
    ['plot(fit, 1, log = "y")', /leaves out \d+ values/],
  ])("warns in %s", (call, message) => {
    expect(warningsOf(call)).toEqual([expect.stringMatching(message)]);
    expect(toSvg(plotOf(call))).not.toMatch(/NaN|Infinity/);
  });

  test("spaces a curve's points evenly along it", () => {
    const [{ x }] = layersOf(plotOf('curve(x, 1, 100, n = 3, log = "x")'), "line");
    expect(x[1]).toBeCloseTo(10, 12);
  });
});

describe("an argument is drawn or named", () => {
  test("subtitles, a legend's title and characters as points are drawn", () => {
    const call = 'plot(1:2, sub = "Under", pch = c("A", "B")); legend("top", "Key", title = "Over", lty = 1)';
    expect(textsOf(call)).toEqual(expect.arrayContaining(["Under", "A", "B", "Over", "Key"]));
    expect(textsOf('plot(fit, 1); title(sub = "Later")')).toContain("Later");
    expect(textsOf("plot(1:3, axes = FALSE, ann = FALSE)")).toEqual([]);
  });

  test.each([
    "par(mfrow = c(1, 2)); plot(mpg ~ wt, m, col = cyl, pch = 21, bg = 2, cex = 2, xaxt = 'n', main = 'a', sub = 'b'); grid()",
    "plot(m$wt, m$mpg); text(mpg ~ wt, data = m, labels = cyl, pos = 2, offset = 1, srt = 45, col = am + 1)",
    "hist(m$mpg, 5, freq = FALSE, border = 2, lwd = 2); curve(dnorm(x, 20, 6), add = TRUE, lty = 2)",
    "boxplot(mpg ~ cyl, m, names = 1:3, border = 1:3, lty = 2); boxplot(m$mpg, m$wt)",
    "b = barplot(1:2, names.arg = c('a', 'b')); text(b, 1:2); abline(0, 1); abline(fit); segments(1, 1, y1 = 2)",
    "plot(1); legend(1, 1, c('a', 'b'), lty = c(1, NA), pch = c(NA, 2), text.col = 1:2, pt.cex = 2, bty = 'n')",
    "plot(fit, 'effect', term = 'wt', level = 0.9, data = m); pairs(m[1:3], col = 2); qqnorm(m$wt); qqline(m$wt)",
  ])("%s has no warning", (call) => {
    expect(warningsOf(call)).toEqual([]);
  });

  test.each([
    ["plot(1:3, asp = 1, las = 2)", 'plot() does not draw "asp" or "las".'],
    ["plot(1:3, border = 2)", 'plot() does not draw "border".'],
    ['plot(1:3); lines(1:3, main = "a")', 'lines() does not draw "main".'],
    ['plot(fit, 1, col = "red")', 'plot() does not draw "col".'],
    ['plot(fit, "coefficients", term = "wt")', 'plot() does not draw "term".'],
    ['plot(1); legend("top", "a", ncol = 2)', 'legend() does not draw "ncol".'],
    ["par(mfrow = 1:2, pch = 2)", 'par() does not draw "pch".'],
  ])("%s warns", (call, message) => {
    expect(warningsOf(call)).toEqual([message]);
  });

  test.each([
    ["plot(1, pch = 30)", /cannot draw pch = 30/],
    ["plot(1, lwd = -1)", /cannot draw lwd = -1/],
    ['plot(1); text(1, 1, "a", pos = 5)', /cannot draw pos = 5/],
    ['barplot(1:3, names.arg = c("a", "b"))', /"names.arg" must be 3 names/],
    ['barplot(1:3, log = "x")', /"log" must be an axis of numbers/],
    ['plot(-(1:3), log = "y")', /no finite, positive values/],
  ])("%s is refused", (call, message) => {
    expect(() => run(call)).toThrow(message);
  });
});
