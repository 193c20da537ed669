import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { plus } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { perFamily } from "../../families/family";
import { evaluateAt } from "../../fitted/at-estimate";
import { number } from "../../parser/expr";
import type { MixtureFamily } from "./family";
import { mixtureTerms } from "./losses";
import type { MixtureFit } from "./mixture-fit";

const densitiesOf = perFamily((family: MixtureFamily) => {
  const { components, priors } = mixtureTerms(family);
  const { required, expected } = family.support;
  const each = components.map(({ logDensity }, j) => {
    const [allowed, usual] = [required, expected].map((rule) => rule?.holds ?? number(1));
    return template("prior * ifelse(allowed & usual, exp(logDensity), 0)", {
      prior: priors[j],
      allowed,
      usual,
      logDensity,
    });
  });
  return [each.reduce(plus), ...each];
});

/** The density of a censored response is that of a row which is not censored. */
const SEEN_EXACTLY = new Map([
  [".status", 1],
  [".upper", NaN],
]);

/** The mixture's density at each `y`, and then each component's part of it. `rows` is one row, or one for each `y`. */
export function densitiesAt(fit: MixtureFit, y: ArrayLike<number>, rows?: Chunk): Float64Array[] {
  const { frame, predictors, family } = fit;
  const values = Float64Array.from(y);
  const { length } = values;
  const hasTrials = family.support.name === "proportion" && frame.inputs.length > 1;
  const varies = predictors.some(
    ({ design, offset }) => design.columns.length > Number(design.intercept) || offset !== undefined,
  );
  if (!rows && (varies || hasTrials || family.columns)) {
    throw new TildefitError("bad-argument", "This mixture's density differs from row to row, so it needs new data.");
  }
  if (rows && rows.length !== 1 && rows.length !== length) {
    throw new TildefitError(
      "bad-argument",
      `The density at ${length} values needs 1 or ${length} rows, not ${rows.length}.`,
    );
  }
  const { numbers = [], codes = [] } = rows ?? {};
  const chunk = {
    length,
    numbers: [
      ...numbers.map((column) => (column.length === 1 ? new Float64Array(length).fill(column[0]) : column)),
      values,
    ],
    codes: codes.map((column) => (column.length === 1 ? new Int32Array(length).fill(column[0]) : column)),
  };
  return evaluateAt(fit, densitiesOf(family), chunk, {
    slots: new Map([["y", numbers.length]]),
    scalars: SEEN_EXACTLY,
  });
}
