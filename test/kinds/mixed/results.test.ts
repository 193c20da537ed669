import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  anova,
  anovaAsync,
  avgPredictions,
  confint,
  fit,
  fixef,
  glmer,
  glmerAsync,
  lmer,
  lmerAsync,
  loadModel,
  lrtest,
  modelPlots,
  modelsummary,
  polr,
  ranef,
  ranefPlots,
  run,
  survreg,
  zeroinfl,
  type MixedModel,
} from "../../../src";
import { toSql } from "../../../src/sql";
import { read } from "../../models/saved-kinds";
import { scorer } from "../../predict/bundled";
import { connection, rowsOf, tableOf } from "../../sql/duckdb";

interface Case {
  call: string;
  tolerance: number;
  answers: Record<string, number[]>;
}

/** Written by record.R. */
const { simulation, cases }: { simulation: string; cases: Record<string, Case> } = JSON.parse(
  readFileSync("test/kinds/mixed/answers.json", "utf8"),
);
const [sleep, salamanders] = ["sleepstudy", "salamanders"].map(read);
const SLOPES = "Reaction ~ Days + (Days | Subject)";
const quietly = { onWarning: () => undefined };

/** Errors are relative, but a small entry is judged beside a tenth of the largest. */
function expectClose(found: ArrayLike<number>, wanted: ArrayLike<number>, tolerance = 1e-9, label?: string): void {
  const floor = Math.max(...Array.from(wanted, (x) => Math.abs(x) || 0)) / 10;
  const isClose = (x: number, i: number) => Math.abs(x - wanted[i]) <= tolerance * (Math.abs(wanted[i]) + floor);
  const forgiven = Array.from(found, (x, i) => (isClose(x, i) ? wanted[i] : x));
  expect.soft(forgiven, label).toEqual(Array.from(wanted));
}

test.each(Object.entries(cases))("R's answers: %s", (_, { call, tolerance, answers }) => {
  const values = Object.keys(answers).map((value, i) => `v${i} = as.numeric(${value})`);
  const { value } = run(`${simulation}\nm <- ${call}\nlist(${values.join(", ")})`, {}, quietly);
  Object.entries(answers).forEach(([label, wanted], i) => {
    const own = (value as Record<string, number | ArrayLike<number>>)[`v${i}`];
    expectClose(typeof own === "number" ? [own] : own, wanted, tolerance, label);
  });
});

describe("a balanced design", () => {
  const model = lmer("Reaction ~ 1 + (1 | Subject)", { data: sleep });
  const [between, within] = anova(fit("lm(Reaction ~ factor(Subject))", sleep)).values.map((row) => row[2]);

  test("has the variances, correlation and degrees of freedom of its mean squares", () => {
    const variance = (between - within) / 10;
    expectClose([model.sigma ** 2, model.VarCorr().terms[0].covariance[0][0]], [within, variance], 1e-6);
    expectClose([model.glance().icc!], [variance / (variance + within)], 1e-6);
    expectClose([model.tidy()[0].df!], [17], 1e-4);
  });

  test("shows them in a table of models", () => {
    const cells = new Map(modelsummary(model).rows.map(({ term, cells }) => [term, Number(cells[0])]));
    const shown = ["SD (Intercept Subject)", "SD (Observations)"].map((term) => cells.get(term)!);
    expectClose(shown, [Math.sqrt((between - within) / 10), Math.sqrt(within)], 1e-4);
  });
});

describe("predictions", () => {
  const model = lmer(SLOPES, { data: sleep });
  const rows = { Days: [3, 5, 2], Subject: ["372", "999", "308"] };
  const own = model.groupCoefficients().Subject;
  const lines = [own.values[own.rows!.indexOf("372")], model.fixef().values, own.values[own.rows!.indexOf("308")]];
  const expected = lines.map(([intercept, slope], row) => intercept + slope * rows.Days[row]);
  const typical = rows.Days.map((days) => lines[1][0] + lines[1][1] * days);

  test.each([
    ["fitted", model],
    ["loaded", loadModel(JSON.stringify(model)) as MixedModel],
    ["scored", scorer.loadModel(JSON.stringify(model)) as unknown as MixedModel],
  ])("of a %s model match groups by label", (_, predictor) => {
    expectClose(predictor.predict(rows, { allowNewLevels: true }), expected);
    expectClose(predictor.predict({ Days: rows.Days }, { reForm: false }), typical);
    expect(() => predictor.predict(rows)).toThrow(/Subject is "999" in row 2/);
  });

  test("in SQL are NULL for a new group, unless that is allowed", async () => {
    const scored = async (options: object): Promise<number[]> => {
      const column = toSql(model, { dialect: "duckdb", ...options });
      const from = `(VALUES (3.0, 372), (5.0, 999), (2.0, 308)) AS t ("Days", "Subject")`;
      return ((await rowsOf(`SELECT ${column} AS p FROM ${from}`)) as { p: number[] }).p;
    };
    expect((await scored({})).map((value) => value === null)).toEqual([false, true, false]);
    expectClose(await scored({ allowNewLevels: true }), expected);
    expectClose(await scored({ reForm: false }), typical);
  });

  test("are averaged with the same choice of effects", () => {
    const [{ estimate }] = avgPredictions(model, { newdata: rows, allowNewLevels: true });
    expectClose([estimate], [expected.reduce((sum, x) => sum + x) / 3]);
  });

  test("refuse effects that the model lacks, and errors that would leave theirs out", () => {
    const squares = lmer("Reaction ~ Days + (0 + I(Days^2) | Subject)", { data: sleep });
    expect(() => squares.predict(sleep, { reForm: "~ (0 + Days | Subject)" })).toThrow(/Days by Subject/);
    expect(() => model.predict(sleep, { seFit: true })).toThrow(/re.form = NA/);
  });

  test("of each count's probability take the same choice", () => {
    const counts = zeroinfl("count ~ mined + (1 | site) | 1", { data: salamanders });
    const [intercept, , zero] = fixef(counts).values;
    const extra = 1 / (1 + Math.exp(-zero));
    for (const options of [{ reForm: false }, { allowNewLevels: true }] as const) {
      const { values } = counts.predict({ mined: ["no"], site: ["elsewhere"] }, { type: "prob", at: [0], ...options });
      expectClose(values[0], [extra + (1 - extra) * Math.exp(-Math.exp(intercept))]);
    }
    const empty = zeroinfl("count ~ (1 | site) | 1", { data: salamanders });
    expectClose([lrtest(counts).values[1][1]], [empty.logLik]);
  });
});

describe("other sources of rows", () => {
  const results = async (model: MixedModel): Promise<number[]> => [
    ...model.tidy({ effects: ["fixed", "ran_pars", "ran_vals"] }).map(({ estimate }) => estimate),
    ...(await anovaAsync(model, { type: 1 })).values[0],
    ...model.predict(sleep),
  ];
  const records = sleep.toRows();
  async function* chunks() {
    yield* [records.slice(95), records.slice(0, 95)];
  }

  test("give lmer the results that memory does", async () => {
    await connection.run("CREATE TABLE sleep AS FROM 'test/data/sleepstudy.csv'");
    const expected = await results(lmer(SLOPES, { data: sleep }));
    for (const data of [chunks, tableOf("sleep")])
      expectClose(await results(await lmerAsync(SLOPES, { data })), expected, 1e-6);
  });

  test("are refused by glmer, after no more than a look at the first chunk", async () => {
    let ends = 0;
    async function* counted() {
      yield* chunks();
      ends++;
    }
    await expect(glmerAsync(SLOPES, { data: counted as never })).rejects.toThrow(/rows in memory/);
    expect(ends).toBe(0);
  });
});

describe("the groups of a:b", () => {
  test("are those of one column of ids, whatever the labels", async () => {
    await connection.run(`CREATE TABLE ids AS SELECT i % 6 AS id, sin(i % 6) + cos(i * i) AS y,
      ['a:b', 'a', 'c'][1 + i % 3] AS p, ['c', 'b:c'][1 + i % 2] AS q, 100000 * (i % 3) AS large, (i % 2) / 2e0 AS half
      FROM range(60) AS r (i)`);
    const rows = await rowsOf("FROM ids");
    const expected = lmer("y ~ (1 | id)", { data: rows });
    for (const group of ["p:q", "large:half"]) {
      for (const data of [rows, tableOf("ids")]) {
        const model = await lmerAsync(`y ~ (1 | ${group})`, { data });
        expect(new Set(model.ranef()[group].rows).size).toBe(6);
        expectClose(loadModel(JSON.stringify(model)).predict(rows), expected.predict(rows), 1e-6);
      }
    }
  });

  test("have lme4's labels and order", () => {
    const { rows } = ranef(lmer("Reaction ~ (1 | I(Days > 4):I(Subject %/% 4))", { data: sleep }))[
      "I(Days > 4):I(Subject%/%4)"
    ];
    expect(rows.slice(0, 2)).toEqual(["FALSE:77", "FALSE:82"]);
  });
});

describe("a profile", () => {
  test("stops short of a variance of zero exactly when the likelihood ratio rejects it", () => {
    const data = sleep.toRows().filter(({ Days }) => Number(Days) < 4);
    const [full, smaller] = ["(Days | Subject)", "(1 | Subject)"].map((term) =>
      lmer(`Reaction ~ Days + ${term}`, { data, reml: false }),
    );
    const slope = 2 * (full.logLik - smaller.logLik);
    const [inside, outside] = [1.02, 0.98].map((share) => {
      const level = run(`pchisq(${share * slope}, 1)`).value as number;
      return confint(full, { parm: "theta_", level, signames: false });
    });
    expect(inside.rows).toEqual(["sd_(Intercept)|Subject", "sd_Days|Subject", "cor_Days.(Intercept)|Subject", "sigma"]);
    expect(outside.values[1][0]).toBeGreaterThan(0);
    // With no variance in the slopes, every correlation fits alike.
    expect([inside.values[1][0], inside.values[2]]).toEqual([0, [-1, 1]]);
  });
});

describe("reports", () => {
  test("say that REML fits were refitted", () => {
    const models = [SLOPES, "Reaction ~ (Days | Subject)"].map((formula) => lmer(formula, { data: sleep }));
    expect(String(anova(models))).toMatch(/refitted by maximum likelihood/);
    expect(() => anova(models, { refit: false })).toThrow(/same fixed effects/);
  });

  test("suggest quadrature only for groups of few trials", () => {
    const [data, formula] = [read("bacteria"), 'y == "y" ~ trt + (1 | ID)'];
    const summaries = [
      glmer(formula, { data, family: "binomial" }),
      glmer(formula, { data, family: "binomial", nAGQ: 9 }),
      glmer("cbind(incidence, size - incidence) ~ (1 | herd)", { data: read("cbpp"), family: "binomial" }),
    ].map((model) => model.summary().includes("few trials"));
    expect(summaries).toEqual([true, false, false]);
  });

  test("print with lme4's arguments", () => {
    const script = `m <- lmer(${SLOPES}, d); print(VarCorr(m), comp = "Variance"); print(summary(m), correlation = FALSE)`;
    expect(run(script, { d: sleep }).output).toMatch(/Variance.*\n Subject.* 612\.[^]*Fixed effects/);
  });

  test("keep an ordinal model's convention, and refuse a row's influence", () => {
    const ordinal = polr("factor(rating) ~ temp + (1 | judge)", { data: read("wine") });
    expect(ordinal.summary()).toMatch(/b > 0 favours higher levels/);
    const lifetimes = survreg("Surv(Reaction) ~ Days + (1 | Subject)", { data: sleep });
    expect(() => lifetimes.residualMatrix("dfbeta")).toThrow(/not available for a mixed model/);
  });

  test("draw the levels in the order of their effects", () => {
    const model = lmer(SLOPES, { data: sleep });
    const { rows, values } = ranef(model).Subject;
    const figures = ranefPlots(model);
    expect(figures.map(({ title }) => title)).toEqual(["(Intercept) by Subject", "Days by Subject"]);
    expect(figures[1].y.categories).toEqual(
      rows.toSorted((a, b) => values[rows.indexOf(a)][1] - values[rows.indexOf(b)][1]),
    );
    expect(modelPlots(model).slice(-2)).toEqual(figures);
  });
});
