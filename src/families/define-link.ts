import { TildefitError } from "../errors";
import { stabiliseLogs } from "../expr/log-scale";
import { computeColumns } from "../expr/machine";
import { call, type Expr } from "../parser/expr";
import { checkOptions } from "../suggest";
import { expressionOf, inPrimitives } from "./formulas";
import type { Link } from "./links";

/** A link as two formulas in R's notation. */
export interface LinkDefinition<Formula = string> {
  readonly name: string;
  /** `eta` in terms of `mu`, such as `"-log(-log(mu))"`. */
  readonly link: Formula;
  /** `mu` in terms of `eta`, such as `"exp(-exp(-eta))"`. */
  readonly inverse: Formula;
}

/** Where the two formulas must undo each other, and beyond that, where the inverse shows its range. */
const NEAR = [0.1, 0.5, 0.9];
const FAR = [1e-6, 1e-3, 2, 5, 30, 1e3, 1e6];

const valuesAt = (formula: Expr, variable: string, at: ArrayLike<number>): Float64Array =>
  computeColumns([formula], new Map([[variable, Float64Array.from(at)]]), at.length)[0];

/** Makes a link for any parameter of any family. Its derivatives are exact, and it can be saved and run in a database. */
export const defineLink: (definition: LinkDefinition) => Link = readLink;

/** The same, from formulas that may be parsed already. */
export function readLink(definition: LinkDefinition<string | Expr>): Link {
  checkOptions("defineLink", definition, ["name", "link", "inverse"]);
  const { name } = definition;
  if (typeof name !== "string" || !name) throw new TildefitError("bad-family", "A link needs a name.");
  const [link, inverse] = (["link", "inverse"] as const).map((field) => {
    const [written, variable] = [expressionOf(definition[field]), field === "link" ? "mu" : "eta"];
    if (written) return inPrimitives(written, [variable], `The ${field} of the link ${name}`);
    throw new TildefitError("bad-family", `The link ${name} needs its ${field} as a formula in ${variable}.`);
  });

  const isUndone = (etas: readonly number[]): boolean =>
    valuesAt(link, "mu", valuesAt(inverse, "eta", etas)).every((back, i) => Math.abs(back - etas[i]) < 1e-6);
  const negated = (etas: readonly number[]): number[] => etas.map((eta) => -eta);
  const [above, below] = [isUndone(NEAR), isUndone(negated(NEAR))];
  if (!above && !below) {
    const [back] = valuesAt(link, "mu", valuesAt(inverse, "eta", [0.5]));
    const found = `from eta = 0.5 they lead back to ${Number(back.toPrecision(4))}`;
    throw new TildefitError("bad-family", `The link and the inverse of ${name} must undo each other, but ${found}.`);
  }
  const positiveEta = [...valuesAt(link, "mu", valuesAt(inverse, "eta", negated(NEAR)))].every((back) => !(back < 0));
  const etas = [...NEAR, ...FAR];
  const means = valuesAt(inverse, "eta", positiveEta ? etas : [...etas, ...negated(etas)]);
  const image = means.some((mu) => mu < 0) ? "real" : means.some((mu) => mu > 1) ? "positive" : "unit";
  // On the log scale, exp(-exp(-eta)) keeps its digits where it would itself round to 0.
  const log = image === "real" ? undefined : stabiliseLogs(call("log", inverse));
  return { name, link, inverse, log, image, positiveEta };
}
