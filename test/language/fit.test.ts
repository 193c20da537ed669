import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fit, fitAsync, parseCsv, type Model } from "../../src/index";

const data = parseCsv(readFileSync(new URL("../data/aircraft.csv", import.meta.url), "utf8"));
const CALL = "glm(damage ~ bomber + load + experience, family = poisson)";
const DECLARED = `bomber = factor(bomber, labels = c("A4", "A6"))\n${CALL}`;
/** From R. */
const ESTIMATES = [-0.406023, 0.568772, 0.165425, -0.013522];

function expectAircraft(model: Model): void {
  expect(model.coefficients).toEqual({
    names: ["(Intercept)", "bomberA6", "load", "experience"],
    values: ESTIMATES.map((estimate) => expect.closeTo(estimate, 5)),
  });
  const [link] = model.predict([{ bomber: 1, load: 10, experience: 80 }]);
  expect(link).toBeCloseTo(ESTIMATES[0] + ESTIMATES[1] + 10 * ESTIMATES[2] + 80 * ESTIMATES[3], 4);
}

test.each([
  DECLARED,
  `kinds <- c("A4", "A6"); bomber <- factor(bomber, labels = kinds); m <- ${CALL}`,
  `bomber = factor(bomber); levels(bomber) = c("A4", "A6"); ${CALL}`,
  'd$bomber = factor(d$bomber, labels = c("A4", "A6")); m = glm(damage ~ ., data = d, family = poisson); m',
  'bomber = ifelse(bomber == 1, "A6", "A4"); f = damage ~ bomber + load + experience; p = poisson(log); glm(f, p)',
  'bomber = factor(bomber, labels = c("A4", "A6")); m = glm(damage ~ bomber, poisson); update(m, ~ . + load + experience)',
])("declarations belong to the model: %s", (text) => expectAircraft(fit(text, data)));

test("a declaration's aggregate is that of the rows fitted", () => {
  const rows = [{ load: 4 }, { load: 30 }];
  const centred = fit("centre = mean(load); load = load - centre; lm(damage ~ load)", data).predict(rows);
  expect([...centred]).toEqual(
    [...fit("lm(damage ~ load)", data).predict(rows)].map((value) => expect.closeTo(value, 10)),
  );
});

test("contrasts can be declared", () => {
  const model = fit("bomber = factor(bomber); contrasts(bomber) = contr.sum(2); lm(damage ~ bomber)", data);
  const damage = data.get("damage") as Float64Array;
  // The two types have 15 rows each, so the intercept is the mean of all.
  expect(model.coefficients.values[0]).toBeCloseTo(damage.reduce((sum, value) => sum + value) / 30, 10);
});

test("fitAsync reads a stream", async () => {
  const rows = data.toRows();
  async function* chunks(): AsyncGenerator<object[]> {
    yield rows.slice(0, 11);
    yield rows.slice(11);
  }
  expectAircraft(await fitAsync(DECLARED, chunks));
  const updated = DECLARED.replace(CALL, "update(glm(damage ~ bomber + load, poisson), . ~ . + experience)");
  expectAircraft(await fitAsync(updated, chunks));
});

test.each([
  ["damage ~ load", /model's call/],
  ["", /model's call/],
  ["d = subset(d, load > 5); lm(damage ~ load, d)", /subset =/],
  ["load[load > 5] = 5; lm(damage ~ load)", /as a whole/],
  ["x = log(lod); lm(damage ~ x)", /lod.*load/],
  ['lm(damage ~ load, read.csv("other.csv"))', /file/],
])("%s is refused", (text, pattern) => expect(() => fit(text, data)).toThrow(pattern));
