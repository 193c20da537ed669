import { printable } from "../../errors";
import { coefficientTable } from "../../inference/coefficient-tests";
import { printMatrix } from "../../report/matrices";
import {
  printDescription,
  summarizeDescription,
  SUMMARY_DIGITS,
  type ModelDescription,
} from "../../report/model-summary";
import { LINE_WIDTH, wrapped } from "../../report/text";
import { printNamed } from "../../report/vectors";
import type { LabelledMatrix, NamedNumbers } from "../../results";
import { devianceLines } from "../categorical/kind";
import type { OrdinalFit, OrdinalModel } from ".";

export const partOf = ({ names, values }: NamedNumbers, from: number, to?: number): NamedNumbers => ({
  names: names.slice(from, to),
  values: values.slice(from, to),
});

/** The coefficients without the thresholds. */
export const slopesOf = ({ coefficients, predictors }: OrdinalFit): NamedNumbers =>
  partOf(coefficients, 0, predictors[0].names.length);

/** The coefficients and then the thresholds, under MASS's headings. */
export function ordinalTable(fit: OrdinalFit): LabelledMatrix {
  const { rows, values } = coefficientTable(fit);
  return { rows, columns: ["Value", "Std. Error", "t value"], values: values.map((row) => row.slice(0, 3)) };
}

/** The order of the levels and the sign of the coefficients, which differ between programs. */
export function conventionLines({ fit: { link, levels } }: OrdinalModel): string[] {
  const order = `Levels: ${printable(levels.join(" < "))}`;
  const convention = `${link === "logistic" ? "logit" : link} P(y <= level) = intercept - x'b, so b > 0 favours higher levels.`;
  return [wrapped(order, LINE_WIDTH, "  "), convention, ""];
}

function descriptionOf(model: OrdinalModel, print: (from: number, to?: number) => string): ModelDescription {
  const width = model.fit.predictors[0].names.length;
  return {
    tables: [
      ["Coefficients", width > 0 ? print(0, width) : "None"],
      ["Intercepts", print(width)],
    ],
    statistics: [...conventionLines(model), ...devianceLines(model)],
  };
}

export function printOrdinal(model: OrdinalModel): string {
  const print = (from: number, to?: number): string => printNamed(partOf(model.coefficients, from, to));
  return printDescription(model.fit, descriptionOf(model, print));
}

export function summarizeOrdinal(model: OrdinalModel): string {
  const { rows, columns, values } = ordinalTable(model.fit);
  const print = (from: number, to?: number): string =>
    printMatrix({ rows: rows?.slice(from, to), columns, values: values.slice(from, to) }, SUMMARY_DIGITS);
  return summarizeDescription(model.fit, descriptionOf(model, print));
}
