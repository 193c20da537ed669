import type { Context } from "../../context";
import { parseFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import type { SmallSample } from "../../inference/absorbed/covariance";
import type { Family } from "../../families/family";
import { checkWays } from "../../models/inference/clusters";
import {
  choiceOption,
  flagOption,
  optionsIn,
  readOptions,
  solverOptions,
  type Option,
  type OptionTable,
} from "../../models/options";
import { counted } from "../../report/text";
import { checkChoice, checkOptions } from "../../suggest";
import { groupingsIn, type Grouping } from "./formula";

/** How a model's covariance is estimated. */
export interface CovarianceOptions {
  /**
   * `"iid"` is the default, and `"hetero"` allows each row its own variance. `"cluster"` clusters by the first absorbed
   * factor, and `"twoway"` by the first two. A formula such as `"~ firm"` is the same as `cluster`.
   */
  readonly vcov?: "iid" | "hetero" | "cluster" | "twoway" | `~${string}`;
  /** What to cluster by, such as `"~ firm"` or `"~ firm + year"`. */
  readonly cluster?: string;
  readonly ssc?: SmallSample;
}

/** The options of every model with absorbed factors. */
export interface AbsorbingOptions extends CovarianceOptions {
  /** With `"none"` or `"infinite_coef"`, singletons are kept. Rows whose effects are infinite never are. */
  readonly fixefRm?: "perfect_fit" | "singletons" | "infinite_coef" | "none";
  /** The most iterations of one solve for the effects. The default is 10,000. */
  readonly fixefIter?: number;
}

/** The options of IRLS beside absorbed factors. */
export interface IrlsOptions {
  /** It stops when a step would lower the deviance by less than this share of Pearson's χ², or of four times the deviance if that is less. The default is 1e-12. */
  readonly glmTol?: number;
  /** If it is given, a fit that reaches it comes back unconverged with a warning, rather than as an error. */
  readonly glmIter?: number;
  readonly trace?: boolean;
}

export interface Settings extends AbsorbingOptions, IrlsOptions {
  readonly family?: Family;
  /** As in the sandwich package, a covariance that is clustered in several ways keeps any negative eigenvalues. */
  readonly keepsIndefinite?: boolean;
}

const OTHER_NAMES = new Map([
  ...["IID", "normal", "standard"].map((other) => [other, "iid"] as const),
  ...["HC1", "hc1", "White", "white"].map((other) => [other, "hetero"] as const),
]);

const vcovOption: Option<NonNullable<CovarianceOptions["vcov"]>> = {
  form: "text",
  read(value, option) {
    if (typeof value === "string" && value.startsWith("~")) return value as `~${string}`;
    return checkChoice(option, OTHER_NAMES.get(value as string) ?? value, [
      "iid",
      "hetero",
      "cluster",
      "twoway",
    ] as const);
  },
  write: (value) => (value.startsWith("~") ? value : `"${value}"`),
};

const clusterOption: Option<string> = {
  form: "text",
  read(value, option) {
    if (typeof value === "string") return value.trimStart().startsWith("~") ? value.trim() : `~${value}`;
    throw new TildefitError("bad-argument", `${option} must be a formula in the columns, such as "~ firm".`);
  },
  write: (value) => value,
};

export const smallSampleOptions: OptionTable<SmallSample> = {
  kAdj: { ...flagOption, rName: "K.adj" },
  kFixef: { ...choiceOption(["none", "nonnested", "full"]), rName: "K.fixef" },
  kExact: { ...flagOption, rName: "K.exact" },
  gAdj: { ...flagOption, rName: "G.adj" },
  gDf: { ...choiceOption(["min", "conventional"]), rName: "G.df" },
  tDf: choiceOption(["min", "conventional"]),
};

const sscOption: Option<SmallSample> = {
  form: "text",
  read(value, option, context) {
    checkOptions(option, value as object, Object.keys(smallSampleOptions));
    return readOptions(smallSampleOptions, ({ name: key }) => Reflect.get(value as object, key), context);
  },
  write(ssc) {
    const given = optionsIn(smallSampleOptions).filter(({ name: key }) => key in ssc);
    const text = (value: unknown): string => (typeof value === "string" ? `"${value}"` : String(value).toUpperCase());
    return `ssc(${given.map(({ name: key, rName }) => `${rName} = ${text(Reflect.get(ssc, key))}`).join(", ")})`;
  },
};

export const covarianceOptions: OptionTable<CovarianceOptions> = {
  vcov: vcovOption,
  cluster: clusterOption,
  ssc: sscOption,
};

export const absorbingOptions: OptionTable<AbsorbingOptions> = {
  ...covarianceOptions,
  fixefRm: choiceOption(["perfect_fit", "singletons", "infinite_coef", "none"]),
  fixefIter: solverOptions.maxit,
};

export const irlsOptions: OptionTable<IrlsOptions> = {
  glmTol: solverOptions.epsilon,
  glmIter: solverOptions.maxit,
  trace: solverOptions.trace,
};

/** The ways in which the options ask for the rows to be clustered. */
export function clustersOf(
  { vcov, cluster }: CovarianceOptions,
  absorbed: readonly Grouping[],
  { limits }: Context,
): readonly Grouping[] {
  if (cluster && vcov && vcov !== "cluster" && vcov !== "twoway")
    throw new TildefitError("bad-argument", "Give either vcov or cluster, not both.");
  const formula = cluster ?? (vcov?.startsWith("~") ? vcov : undefined);
  if (formula) return checkWays(groupingsIn(parseFormula(formula, limits).right));
  const ways = vcov === "twoway" ? 2 : vcov === "cluster" ? 1 : 0;
  if (ways <= absorbed.length) return absorbed.slice(0, ways);
  const message = `vcov = "${vcov}" clusters by ${counted(ways, "absorbed factor")}, and the model has ${absorbed.length}. Give cluster, as in cluster = ~ firm.`;
  throw new TildefitError("bad-argument", message);
}
