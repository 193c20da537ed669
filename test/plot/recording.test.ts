import { describe, expect, test } from "vitest";
import { run, TildefitError } from "../../src/index";
import { resolveColor } from "../../src/report/plots/colors";
import { trend } from "../../src/report/plots/smoothing";
import { layersOf, script } from "./scripts";

const data = script(
  `f = read.csv("faithful.csv"); a = read.csv("airquality.csv"); m = read.csv("mtcars.csv")`,
).variables;
const plotOf = (text: string) => script(text, data).plots[0];

describe("R's numbers", () => {
  test.each([
    ["hist(f$eruptions)", [1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5], [55, 37, 5, 9, 34, 75, 54, 3]],
    ['hist(a$Ozone, breaks = "FD")', [0, 20, 40, 60, 80, 100, 120, 140, 160, 180], [37, 34, 14, 15, 9, 4, 2, 0, 1]],
    ['hist(a$Wind, "Scott")', [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22], [1, 4, 11, 38, 27, 38, 10, 17, 4, 1, 2]],
    ["hist(m$cyl, right = FALSE)", [4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8], [11, 0, 0, 0, 7, 0, 0, 14]],
    ["hist(m$mpg, breaks = c(10, 15, 21, 40))", [10, 15, 21, 40], [6, 14, 12]],
    ["hist(c(0.1 + 0.2, 0.5, 0.1), breaks = c(0, 0.3, 0.6))", [0, 0.3, 0.6], [2, 1]],
    ["hist(c(1, 1, 1))", [0, 1], [3]],
  ])("%s", (call, breaks, counts) => {
    expect(script(`h = ${call}\nlist(breaks = h$breaks, counts = c(h$counts, 0))`, data).value).toEqual({
      breaks,
      counts: [...counts, 0],
    });
  });

  test("density", () => {
    const values = script("e = density(f$eruptions); c(e$bw, e$y[c(1, 100, 256, 400)])", data).value as number[];
    expect(values[0]).toBeCloseTo(0.334777, 6);
    [0.0003366164217, 0.2468914018072, 0.1113112596832, 0.2775413314549].forEach((height, i) =>
      expect(values[i + 1]).toBeCloseTo(height, 11),
    );
  });

  test("the trend follows lowess", () => {
    const [x, y] = ["wt", "mpg"].map((name) => script(`m$${name}`, data).value as number[]);
    const heights = trend(x, y).y;
    expect(heights[0]).toBeCloseTo(31.50709, 2);
    expect(heights.at(-1)).toBeCloseTo(11.47829, 2);
  });

  test("boxplot", () => {
    const figure = plotOf("boxplot(a$Ozone)");
    expect(layersOf(figure, "segments")).toMatchObject([{ y1: [1, 63.5], y2: [18, 122] }, { y1: [31.5] }]);
    expect(layersOf(figure, "points")[0].y).toEqual([135, 168]);
  });

  test.each([
    ["light green", "#90ee90"],
    ["Green", "#00ff00"],
    ["grey40", "#666666"],
    ["tomato3", "#cd5039"],
    ["2", "#df536b"],
    ["10", "#df536b"],
  ])("the colour %s", (name, hex) => {
    const channels = (color: string) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    expect(channels(resolveColor(name))).toEqual(channels(hex).map((channel) => expect.closeTo(channel, -0.5)));
  });
});

describe("recording", () => {
  test("lines add to the histogram, as plain data, and print nothing", () => {
    const { plots, output } = script(`X = read.csv("davis.csv")$height[-12]
      par(mfrow = c(1, 2))
      hist(X, col="light green", probability=TRUE)
      lines(density(X))
      u = seq(130, 210, by=.25)
      lines(u, dnorm(u, 170, 9), col="blue", lwd=2)`);
    expect(output).toBe("");
    expect(JSON.parse(JSON.stringify(plots))).toEqual(plots);
    expect(plots).toMatchObject([
      {
        title: "Histogram of X",
        x: { label: "X", limits: [145, 200] },
        y: { label: "Density" },
        layers: [{ kind: "bars", color: "#90ee90" }, { kind: "line" }, { kind: "line", color: "#0000ff", width: 2 }],
      },
    ]);
    expect(layersOf(plots[0], "bars")[0].y2.reduce((area, height) => area + 5 * height, 0)).toBeCloseTo(1, 12);
  });

  test.each(["plot(m$wt, m$mpg)", "plot(mpg ~ wt, m)", "plot(mpg ~ wt, data = m)", 'plot(m[, c("wt", "mpg")])'])(
    "%s",
    (call) => {
      const [{ x, y }] = layersOf(plotOf(call), "points");
      expect([x.length, x[0], y[0]]).toEqual([32, 2.62, 21]);
    },
  );

  test("a vector of colours splits the points", () => {
    const layers = layersOf(plotOf("plot(mpg ~ wt, m, col = factor(cyl))"), "points");
    expect(layers.map(({ color, x }) => [color, x.length])).toEqual([
      ["#df536b", 7],
      ["#000000", 11],
      ["#61d04f", 14],
    ]);
  });

  test("abline takes a model", () => {
    const [line] = layersOf(plotOf("plot(mpg ~ wt, m); abline(lm(mpg ~ wt, m))"), "slope");
    expect(line).toMatchObject({ intercept: expect.closeTo(37.28513, 4), slope: expect.closeTo(-5.344472, 5) });
  });

  test("curve draws over the range of the last plot", () => {
    const [{ x, y }] = layersOf(plotOf('plot(c(1, 3), c(0, 9), type = "n"); curve(x^2, add = TRUE, n = 3)'), "line");
    expect([x, y]).toEqual([
      [1, 2, 3],
      [1, 4, 9],
    ]);
  });

  test("adding to the plot of an earlier run leaves that run's result alone", () => {
    const { plots } = run("plot(1:3)");
    expect(run("abline(h = 2)", {}, { plots }).plots[0].layers).toHaveLength(2);
    expect(plots[0].layers).toHaveLength(1);
  });

  test.each([
    ["lines(1:3)", /there is none yet/],
    ["plot(1:3, 1:4)", /1:3 has 3 values but 1:4 has 4/],
    ['plot(1:3, col = "bleu")', /"bleu" is not a colour.*"blue"/],
    ['plot(1:3, xlabel = "x")', /no argument "xlabel".*"xlab"/],
    ["plot(1:3, xlim = 1)", /"xlim" must be two finite numbers/],
    ["plot(c(NA, NA))", /no finite values/],
    ["plot(mpg ~ wt + hp, m)", /one variable on each side/],
    ['hist(c("a", "b"))', /must be numbers/],
    ["hist(1:9, breaks = c(2, 5))", /must span the data/],
    ["hist(1:9, breaks = 1e9)", /from 1 to 10000 bins/],
    ["density(a$Ozone)", /na.rm = TRUE/],
    ["density(1)", /2 or more finite values/],
    ["curve(x, n = 1e10)", /limit/],
  ])("%s is refused", (text, message) => {
    expect(() => script(text, data)).toThrow(TildefitError);
    expect(() => script(text, data)).toThrow(message);
  });
});
