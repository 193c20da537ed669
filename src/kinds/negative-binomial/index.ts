import { createContext, type Context } from "../../context";
import type { Data } from "../../data/convert";
import { TildefitError } from "../../errors";
import type { Link, LinkName } from "../../families/links";
import { overdispersed } from "../../families/negative-binomial";
import { fitNegativeBinomial, type NegativeBinomialFit } from "./estimate";
import { defaultLimits } from "../../limits";
import { deparse } from "../../parser/deparse";
import { name, number, type CallExpr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { summarizeNegativeBinomial } from "../two-part/summary";
import { checkOptions } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { controlOf, solverOptionNames, type SolverOptions } from "../glm";
import { Model } from "../../models/model";
import {
  fitRequest,
  modelOptionNames,
  requestOf,
  specOf,
  type DataSource,
  type ModelOptions,
  type ModelRequest,
} from "../../models/request";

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

  override summary(): string {
    return summarizeNegativeBinomial(this.fit, this.goodness);
  }
}

/** What `glmNb` and the language's `glm.nb` come to. */
export function* fitGlmNb(request: ModelRequest, settings: Settings, context: Context): Task<NegativeBinomialModel> {
  const { initTheta } = settings;
  if (initTheta !== undefined && !(typeof initTheta === "number" && initTheta > 0)) {
    throw new TildefitError("bad-argument", `The initial theta must be a positive number, not ${initTheta}.`);
  }
  const [{ link }] = overdispersed({ link: settings.link }).parameters;
  const { start, method, ...rest } = controlOf(settings, context);
  const control = {
    ...rest,
    method: method === "irls" ? undefined : method,
    start: start && initTheta ? [...start, initTheta] : start,
  };
  const fitted = yield* fitRequest(request, specOf(request, "count"), context, (training, labels, told) =>
    fitNegativeBinomial(training, link, control, labels, told),
  );
  return new NegativeBinomialModel({ ...fitted, fit: { ...fitted.fit, call: completedCall(fitted.fit) } });
}

/** MASS writes the estimate of theta, and the link, into the call. */
function completedCall({ call, theta, family }: NegativeBinomialFit): string {
  const parsed = parseExpression(call, { ...defaultLimits, scriptLength: Infinity, nesting: Infinity }) as CallExpr;
  const given = new Map(parsed.args.map((expr, i) => [parsed.argNames?.[i] ?? "formula", expr]));
  if (theta.estimate < Infinity) given.set("init.theta", number(Number(theta.estimate.toPrecision(10))));
  if (!given.has("link")) given.set("link", name(family.parameters[0].link.name));
  return deparse({ ...parsed, args: [...given.values()], argNames: [...given.keys()] });
}

function* typedGlmNb(formula: string, options: GlmNbOptions<DataSource>): Task<NegativeBinomialModel> {
  checkOptions("glmNb", options, [...modelOptionNames, ...solverOptionNames, "link", "initTheta"]);
  const context = createContext(options);
  const shown = typeof options.link === "string" ? [`link = "${options.link}"`] : [];
  return yield* fitGlmNb(requestOf("glm.nb", formula, options, context, shown), options, context);
}

/** Fits a negative binomial GLM and its theta by maximum likelihood, as R's `glm.nb`: `glmNb("y ~ x", { data })`. */
export function glmNb(formula: string, options: GlmNbOptions): NegativeBinomialModel {
  return runSync(typedGlmNb(formula, options));
}

/** `glmNb`, for streams and databases too. */
export function glmNbAsync(formula: string, options: GlmNbOptions<DataSource>): Promise<NegativeBinomialModel> {
  return runAsync(typedGlmNb(formula, options));
}
