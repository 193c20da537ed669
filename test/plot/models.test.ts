import { describe, expect, test } from "vitest";
import {
  coefficientPlot,
  diagnosticPlots,
  effectPlot,
  loadModel,
  modelPlots,
  TildefitError,
  type Figure,
  type MixtureModel,
  type Model,
} from "../../src/index";
import { toSvg } from "../../src/plot/node";
import { layersOf, script } from "./scripts";

const { variables } = script(`
  cars = lm(mpg ~ wt + hp, read.csv("mtcars.csv"))
  a = read.csv("aircraft.csv")
  planes = glm(damage ~ factor(bomber) + load + experience, poisson, a)
  d = read.csv("davis.csv"); d[12, c(2, 3)] = d[12, c(3, 2)]`);
const [cars, planes] = [variables.cars, variables.planes] as Model[];
const plotsOf = (text: string): Figure[] => script(text, variables).plots;
const near = (values: number[], digits = 6): unknown[] => values.map((value) => expect.closeTo(value, digits));

/** Where a panel has put the name of a row. */
function placeOf(figure: Figure, row: string): number[] {
  const [{ x, y, text }] = layersOf(figure, "labels");
  return [x[text.indexOf(row)], y[text.indexOf(row)]];
}

const namedLine = (figure: Figure, name: string) => layersOf(figure, "line").find((line) => line.name === name)!;
const area = ({ x, y }: { x: readonly number[]; y: readonly number[] }): number =>
  (x[1] - x[0]) * y.reduce((a, b) => a + b);

describe("diagnostics have R's coordinates", () => {
  test("for a linear model", () => {
    const [residuals, quantiles, scale, leverage] = plotsOf("plot(cars)");
    expect(layersOf(residuals, "labels")[0].text).toEqual(["20", "18", "17"]);
    expect(layersOf(leverage, "labels")[0].text).toEqual(["17", "31", "20"]);
    expect(placeOf(residuals, "17")).toEqual(near([9.19248699, 5.50751301]));
    // qnorm(30.5 / 32)
    expect(placeOf(quantiles, "17")).toEqual(near([1.67593972, 2.35451716]));
    expect(placeOf(scale, "17")).toEqual(near([9.19248699, 1.5344436]));
    expect(placeOf(leverage, "17")).toEqual(near([0.18648721, 2.35451716]));
  });

  test("for a GLM", () => {
    const [residuals, quantiles, , leverage] = modelPlots(planes);
    expect(placeOf(residuals, "16")).toEqual(near([-0.24921366, 2.51526512]));
    expect(placeOf(quantiles, "16")[1]).toBeCloseTo(2.06443602, 6);
    expect(placeOf(leverage, "16")[1]).toBeCloseTo(2.71950471, 6);
  });

  test("and name rows by their place in the data, whatever was left out", () => {
    const [figure] = plotsOf("plot(lm(y ~ 1, data.frame(y = c(NA, 1, NA, 2, 50, 3))), which = 1)");
    expect(layersOf(figure, "labels")[0].text[0]).toBe("5");
  });
});

test("coefficients have R's Wald intervals", () => {
  const figure = coefficientPlot(planes);
  expect(figure.y.categories).toEqual(["experience", "load", "factor(bomber)1"]);
  const [{ x1, x2 }] = layersOf(figure, "segments");
  expect([x1[1], x2[1]]).toEqual(near([0.033047329, 0.297803466]));
});

test("an effect has R's prediction and band", () => {
  const figure = effectPlot(planes, "load");
  const [[line], [band]] = [layersOf(figure, "line"), layersOf(figure, "band")];
  expect(figure.x.label).toMatch(/^load, at .*experience = 80/);
  expect([line.x, line.y, band.lower, band.upper].map((values) => values.at(-1))).toEqual(
    near([14, 2.28907407, 0.67895541, 7.71753195]),
  );
  expect(effectPlot(planes, "bomber").x.categories).toEqual(["0", "1"]);
});

test("a profile crosses its line at the ends of R's interval", () => {
  const [figure] = plotsOf('plot(planes, "profile", "load")');
  const [{ x, y }, [cutoff]] = [namedLine(figure, "Profile"), layersOf(figure, "horizontal")[0].at];
  const crossings = x.flatMap((at, i) => {
    const share = (cutoff - y[i]) / (y[i + 1] - y[i]);
    return share >= 0 && share < 1 ? at + share * (x[i + 1] - at) : [];
  });
  expect(crossings).toEqual(near([0.035262449, 0.301488598], 3));
});

test("a trace ends at the maximum", () => {
  const [{ y }] = layersOf(plotsOf('plot(planes, "trace")')[0], "line");
  expect(y.at(-1)).toBeCloseTo(25.953, 3);
});

describe("a mixture", () => {
  test("has components whose areas are its weights, and their sum", () => {
    const { plots, value } = script("m = glm(height ~ 1, mixture(gaussian, k = 2), d); plot(m); prior(m)", variables);
    const prior = (Array.isArray(value) ? value : (value as { values: number[] }).values) as number[];
    const curves = ["Comp.1", "Comp.2", "Sum", "Kernel density"].map((name) => namedLine(plots[0], name));
    expect(curves.map(area)).toEqual(near([...prior, 1, 1], 2));
    expect(layersOf(plots[0], "bars")).toHaveLength(1);
  });

  test("of counts takes weights as frequencies", () => {
    const [figure] = plotsOf(
      "f = data.frame(y = 0:9, n = c(162, 267, 271, 185, 111, 61, 27, 8, 3, 1))\nplot(glm(y ~ 1, mixture(poisson, k = 2), f, weights = n))",
    );
    expect(layersOf(figure, "bars")[0].y2[0]).toBeCloseTo(162 / 1096, 12);
    expect(namedLine(figure, "Sum").y[0]).toBeCloseTo(162 / 1096, 2);
  });

  test("of regressions shows every row in one cluster", () => {
    const [figure] = plotsOf('plot(glm(tuned ~ stretchratio, mixture(gaussian, k = 2), read.csv("tone.csv")))');
    expect(layersOf(figure, "points").flatMap(({ x }) => x)).toHaveLength(150);
    const ends = ({ x }: { x: readonly number[] }): number[] => [Math.min(...x), Math.max(...x)];
    expect(layersOf(figure, "line").map(ends)).toEqual(layersOf(figure, "points").map(ends));
  });

  test("with several predictors shows no mean that a row does not have", () => {
    const { plots, value } = script(`b = read.csv("biochemists.csv")
      m = glm(art ~ ment + phd, mixture(poisson, k = 2), b); plot(m); m`);
    const model = value as MixtureModel;
    const means = model.componentMeans().values;
    const own = [...model.clusters()].map((cluster, row) => means[row][cluster - 1]);
    expect(layersOf(plots[0], "line")).toEqual([]);
    expect(
      layersOf(plots[0], "points")
        .flatMap(({ x }) => x)
        .sort(),
    ).toEqual(own.sort());
  });
});

test.each([
  ["separation", "glm(y ~ x, binomial, data.frame(x = 1:6, y = 1:6 > 3))"],
  ["no residual freedom", "lm(y ~ x, data.frame(x = 1:2, y = c(1, 3)))"],
  ["an aliased column", "lm(damage ~ load + I(2 * load), a)"],
  ["vectors from outside the data", "lm(a$damage ~ a$load)"],
  [
    "transforms and missing values",
    'lm(Ozone ~ poly(Wind, 2) + cut(Temp, 3), read.csv("airquality.csv"), na.action = na.exclude)',
  ],
  ["two parts", 'zeroinfl(art ~ ment | fem, read.csv("biochemists.csv"))'],
])("a model with %s is drawn", (_what, call) => {
  const plots = plotsOf(`m = ${call}; plot(m); plot(m, "coefficients"); plot(m, "effect")`);
  expect(plots.length).toBeGreaterThan(2);
  for (const figure of plots) expect(toSvg(figure)).not.toMatch(/NaN|undefined|Infinity/);
});

test("a saved model shows its coefficients, and its effects on data that is given", () => {
  const saved = loadModel(JSON.stringify(planes));
  expect(modelPlots(saved)).toEqual([coefficientPlot(planes)]);
  expect(effectPlot(saved, "load", { data: variables.a as never })).toEqual(effectPlot(planes, "load"));
  expect(() => diagnosticPlots(saved)).toThrow(/saved model does not keep its rows/);
});

test.each([
  [() => effectPlot(cars, "weight"), /no predictor "weight". It has wt, hp/],
  [() => diagnosticPlots(cars, { which: [6] }), /panels from 1 to 5/],
  [() => coefficientPlot(cars, { level: 95 }), /between 0 and 1/],
  [() => modelPlots({} as Model), /takes a fitted model/],
  [() => plotsOf('plot(cars, "profile", "wtt")'), /Did you mean "wt"/],
])("%s is refused", (attempt, message) => {
  expect(attempt).toThrow(TildefitError);
  expect(attempt).toThrow(message);
});
