import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import type { Link, LinkName } from "../../families/links";
import { overdispersed } from "../../families/negative-binomial";
import type { TestColumn } from "../../inference/table";
import { defaultLimits } from "../../limits";
import { ratioTable } from "../../models/inference/ratio-table";
import type { ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import { controlOf, linkOption, numberOption, solverOptions, type SolverOptions } from "../../models/options";
import { fitRequest, specOf } from "../../models/request";
import { loadTheta } from "../../models/saved/parts";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { deparse } from "../../parser/deparse";
import { name, number, type CallExpr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { runSync } from "../../task";
import { glmKind } from "../glm";
import { fitNegativeBinomial, type NegativeBinomialFit } from "./estimate";
import { summarizeNegativeBinomial } from "./summary";

interface Settings extends SolverOptions {
  /** The default is `"log"`. */
  readonly link?: LinkName | Link;
  /** The theta that goes with the coefficients in `start`. Without those, a start is found for it too. */
  readonly initTheta?: number;
}

/** The options of `glmNb`. */
export interface GlmNbOptions<Source = Data> extends ModelOptions<Source>, Settings {}

/** A negative binomial GLM whose theta was estimated. Its standard errors and tests take theta as known, as R's do. */
export class NegativeBinomialModel extends Model<NegativeBinomialFit> {
  /** The variance is mu + mu² / theta. It is infinite if the counts vary no more than Poisson counts. */
  get theta(): number {
    return this.fit.theta.estimate;
  }

  /** The standard error of `theta`. */
  get seTheta(): number {
    return this.fit.theta.stdError;
  }
}

const comparedColumns = (models: readonly NegativeBinomialModel[]): TestColumn[] => [
  ["theta", models.map(({ theta }) => theta)],
  ["Resid. df", models.map(({ fit }) => fit.dfResidual)],
  ["   2 x log-lik.", models.map(({ logLik }) => 2 * logLik)],
];

/** MASS's `glm.nb`. */
export const negativeBinomialKind: ModelKind<"glm.nb", Settings, NegativeBinomialModel> = {
  name: "glm.nb",
  classes: ["negbin", "glm", "lm"],
  options: { ...solverOptions, initTheta: numberOption("a positive number", (theta) => theta > 0), link: linkOption },
  conventions: glmKind.conventions,
  *fit(request, context) {
    const { link: choice, initTheta, start, method } = request.settings;
    const [{ link }] = overdispersed({ link: choice }).parameters;
    const control = {
      ...controlOf(request.settings),
      method: method === "irls" ? undefined : method,
      start: start && initTheta ? [...start, initTheta] : start,
    };
    const fitted = yield* fitRequest(request, specOf(request, "count"), context, (training, labels, told) =>
      fitNegativeBinomial(training, link, control, labels, told),
    );
    return { ...fitted, fit: { ...fitted.fit, call: completedCall(fitted.fit) } };
  },
  model: (fitted) => new NegativeBinomialModel(fitted),
  print: glmKind.print,
  summary: ({ fit, goodness }) => summarizeNegativeBinomial(fit, goodness),
  plotsResiduals: true,
  details: {
    save: ({ theta }) => ({ theta }),
    load: (saved, fit) => ({
      ...fit,
      theta: loadTheta(saved.field("theta")),
    }),
  },
  compare: (models, context) => ratioTable(models, "Negative Binomial Models", comparedColumns, context, "   df"),
};

/** MASS writes the estimate of theta, and the link, into the call. */
function completedCall({ call, theta, family }: NegativeBinomialFit): string {
  const parsed = parseExpression(call, { ...defaultLimits, scriptLength: Infinity, nesting: Infinity }) as CallExpr;
  const given = new Map(parsed.args.map((expr, i) => [parsed.argNames?.[i] ?? "formula", expr]));
  if (theta.estimate < Infinity) given.set("init.theta", number(Number(theta.estimate.toPrecision(10))));
  if (!given.has("link")) given.set("link", name(family.parameters[0].link.name));
  return deparse({ ...parsed, args: [...given.values()], argNames: [...given.keys()] });
}

/** Fits a negative binomial GLM and its theta by maximum likelihood, as R's `glm.nb`: `glmNb("y ~ x", { data })`. */
export function glmNb(formula: FormulaLike, options: GlmNbOptions): NegativeBinomialModel {
  return runSync(fitTyped(negativeBinomialKind, formula, options));
}

/** `glmNb`, for streams and databases too. */
export function glmNbAsync(formula: FormulaLike, options: GlmNbOptions<DataSource>): Promise<NegativeBinomialModel> {
  return runOnSource(fitTyped(negativeBinomialKind, formula, options));
}
