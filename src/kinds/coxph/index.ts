import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { splitStrata } from "../../design/strata";
import { fold } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { modelLines } from "../../models/inference/comparison";
import { responseOf } from "../../models/inference/support";
import type { FormulaSides, ModelKind } from "../../models/kind";
import { choiceOption, solverOptions, type SolverOptions } from "../../models/options";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { call, isCall, type Expr } from "../../parser/expr";
import { runSync } from "../../task";
import type { RobustSurvivalOptions } from "../survfit";
import { robustOptions, splitCluster } from "../survfit/request";
import { fitCox, relativeTo, reopenedRiskRows, type CoxFit, type CoxSettings } from "./cox-fit";
import { estimateCox } from "./estimate";
import { CoxModel } from "./model";
import { loadCox, saveCox } from "./saved";
import { printCox, ratioTable, summarizeCox } from "./summary";

/** The options of `coxph`. */
export interface CoxphOptions<Source = Data>
  extends ModelOptions<Source>, RobustSurvivalOptions, Pick<SolverOptions, "start" | "maxit" | "trace"> {
  /** The default is `"efron"`. */
  readonly ties?: "efron" | "breslow";
}

const eta = predictorOf(0);
const PREDICTIONS = { lp: eta, risk: call("exp", eta), link: eta };

/** Strata and clusters stay in every model that a test of terms compares. */
const sides: FormulaSides = {
  split: ({ right }) => [splitStrata(splitCluster(right, {}).right).right],
  join(formula, [right]) {
    const specials = new Set<Expr>();
    fold(formula.right, (expr) => void ((isCall(expr, "strata") || isCall(expr, "cluster")) && specials.add(expr)));
    return { ...formula, right: [...specials].reduce((sum, term) => call("+", sum, term), right) };
  },
};

/** R's `coxph`. */
export const coxphKind: ModelKind<"coxph", CoxSettings, CoxModel> = {
  name: "coxph",
  classes: ["coxph"],
  options: {
    ties: choiceOption(["efron", "breslow"]),
    ...robustOptions,
    start: { ...solverOptions.start, rName: "init" },
    maxit: {
      ...solverOptions.maxit,
      rName: "iter.max",
      read: (value, ...rest) => (value === 0 ? 0 : solverOptions.maxit.read(value, ...rest)),
    },
    trace: solverOptions.trace,
  },
  conventions: {
    noun: "a Cox model",
    capabilities: ["terms", "effects"],
    predictions: () => PREDICTIONS,
    termCentres: (fit) => (fit as CoxFit).cox.means,
    forMeans: (fit) => relativeTo(fit as CoxFit, "zero"),
    likelihoodWith(fit) {
      const { strata = -1, ties } = (fit as CoxFit).cox;
      return `ties = "${ties}" and ${fit.frame.factors[strata]?.label ?? "no strata"}`;
    },
    isRobust: (fit) => (fit as CoxFit).cox.naiveCovariance !== undefined,
    *refit(fit, training, [design], context) {
      const risk = yield* reopenedRiskRows(fit as CoxFit, training, context);
      return (yield* estimateCox(risk, design, {}, context)).estimate;
    },
  },
  fit: fitCox,
  model: (fitted) => new CoxModel(fitted),
  sides,
  print: printCox,
  summary: (model) => summarizeCox(model),
  details: { save: saveCox, load: loadCox },
  compare: (models) =>
    ratioTable(
      models,
      modelLines(models),
      models.map(({ logLik }) => logLik),
      models.map(({ fit }) => fit.rank),
    ),
  sequential(model, { rows, values }) {
    const heading = `Response: ${responseOf(model)}\nTerms added sequentially (first to last)\n`;
    return ratioTable(
      [model],
      heading,
      values.map((row) => -row[3] / 2),
      values.map((row) => model.nobs - row[2]),
      rows,
    );
  },
};

/** Fits Cox's proportional hazards model: `coxph("Surv(time, status) ~ age + strata(sex)", { data })`. */
export function coxph(formula: FormulaLike, options: CoxphOptions): CoxModel {
  return runSync(fitTyped(coxphKind, formula, options));
}

/** `coxph`, for streams too. */
export function coxphAsync(formula: FormulaLike, options: CoxphOptions<DataSource>): Promise<CoxModel> {
  return runOnSource(fitTyped(coxphKind, formula, options));
}
