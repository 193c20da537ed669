import { sidesOf } from "../../design/formula";
import { TildefitError } from "../../errors";
import { predictorOf, type Family } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import { meanOf } from "../../families/loss";
import type { ModelKind } from "../../models/kind";
import { controlOf, type OptionTable, type QuadratureOptions, type SolverOptions } from "../../models/options";
import { fitRequest, specOf } from "../../models/request";
import { loadTheta } from "../../models/saved/parts";
import { call, isCall, name, type Expr } from "../../parser/expr";
import { fiveNumbers } from "../../report/describe";
import { fitTwoPart, type TwoPartFit } from "./estimate";
import {
  countDistributions,
  countsOf,
  twoPartFamily,
  zeroDistributions,
  zeroLinks,
  type Counts,
  type TwoPart,
  type ZeroProcess,
} from "./family";
import { TwoPartModel } from "./model";
import { printTwoPart, summarizeTwoPart, type TwoPartLayout } from "./summary";

/** The settings of a two-part model. A `start` has the count's coefficients, then the zero part's, and then any theta. */
export interface TwoPartSettings extends SolverOptions, QuadratureOptions {
  /** The family of the counts. The default is `"poisson"`. */
  readonly dist?: TwoPart["dist"];
  /** The link of the zero part. The default is `"logit"`. */
  readonly link?: TwoPart["link"];
}

/** What tells one kind of two-part model from another. */
interface TwoPartDefinition<Name, Settings> extends TwoPartLayout {
  readonly name: Name;
  readonly noun: string;
  readonly options: OptionTable<Settings>;
  /** Its zeros, and what `predict` gives for the type `"zero"`. */
  process(twoPart: TwoPart, counts: Counts): ZeroProcess & { readonly prediction: Expr };
}

/** A kind whose formula is `y ~ count | zero`. With no `|`, one side serves both parts. */
export function twoPartKind<Name extends string, Settings extends TwoPartSettings & Partial<TwoPart>>(
  definition: TwoPartDefinition<Name, Settings>,
): ModelKind<Name, Settings, TwoPartModel> {
  const built = new Map<string, { family: Family; predictions: Record<string, Expr> }>();
  /** Each family is kept, so that its expressions are compiled once. */
  function build(twoPart: TwoPart): { family: Family; predictions: Record<string, Expr> } {
    const key = [twoPart.dist, twoPart.zeroDist, twoPart.link].join();
    if (!built.has(key)) {
      const counts = countsOf(twoPart.dist, "count");
      const process = definition.process(twoPart, counts);
      const family = twoPartFamily(counts, process);
      const scale = new LinkScale(family.parameters);
      const [count, zero] = [name("count"), process.prediction].map((expr) => scale.rewrite(expr));
      built.set(key, { family, predictions: { response: meanOf(family), count, zero, link: predictorOf(0) } });
    }
    return built.get(key)!;
  }
  return {
    name: definition.name,
    classes: [definition.name],
    options: definition.options,
    conventions: {
      noun: definition.noun,
      capabilities: ["terms", "profile", "sandwich", "effects"],
      predictions: (fit) => build((fit as TwoPartFit).twoPart).predictions,
      coeftestIsT: true,
    },
    sides: {
      split: ({ right }) => sidesOf(right),
      join: ({ response }, sides) => ({ response, right: sides.reduce((count, zero) => call("|", count, zero)) }),
    },
    fit(request, context) {
      const { dist = "poisson", zeroDist = "binomial", link = "logit" } = request.settings;
      const twoPart = { dist, zeroDist, link };
      const [count, zero = count] = sidesOf(request.formula.right);
      if (isCall(count, "|")) {
        const message = `The formula of ${definition.name}() has at most two parts, as in y ~ x | z.`;
        throw new TildefitError("bad-formula", message, { at: count.at });
      }
      return fitRequest(
        request,
        specOf(request, "count", { allowsRandomEffects: "in memory", sides: [count, zero] }),
        context,
        (training, labels, told) =>
          fitTwoPart(training, twoPart, build(twoPart).family, controlOf(request.settings), labels, told),
      );
    },
    model: (fitted) => new TwoPartModel(fitted),
    print: ({ fit }) => printTwoPart(fit, definition),
    summary(model) {
      const residuals = model.residualSummary()?.values.filter(Number.isFinite);
      return summarizeTwoPart(model.fit, definition, model.goodness, residuals && fiveNumbers(residuals));
    },
    plotsResiduals: true,
    showsResiduals: () => true,
    details: {
      save: ({ twoPart, theta, zeroTheta, largestCount }) => ({ ...twoPart, theta, zeroTheta, largestCount }),
      load(saved, fit) {
        const twoPart = {
          dist: saved.field("dist").choice(countDistributions),
          zeroDist: saved.field("zeroDist").choice(zeroDistributions),
          link: saved.field("link").choice(zeroLinks),
        };
        if (build(twoPart).family.parameters.length !== fit.predictors.length)
          throw saved.damaged("those of the saved family");
        const [theta, zeroTheta] = ["theta", "zeroTheta"].map(
          (key) => saved.optional(key) && loadTheta(saved.field(key)),
        );
        return { ...fit, twoPart, theta, zeroTheta, largestCount: saved.optional("largestCount")?.number() };
      },
    },
  };
}
