import type { Data } from "../../data/convert";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { toFamily, type FamilyLike } from "../../families/named";
import type { FamilyWithKind } from "../../models/kind";
import { choiceOption, flagOption, numberOption, type Option, type OptionTable } from "../../models/options";
import type { ModelOptions } from "../../models/typed-call";
import { deparse } from "../../parser/deparse";
import { call, number, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { NamedNumbers } from "../../results";

/** One number for all of a model's columns but the intercept, a number for each, or numbers for some columns or terms by name. */
export type PerColumn = number | ArrayLike<number> | Readonly<Record<string, number>>;

/** The options of `glmnet`. */
export interface GlmnetOptions<Source = Data> extends ModelOptions<Source> {
  /** The default is `"gaussian"`. */
  readonly family?: FamilyLike;
  /** 1, the default, is the lasso, and 0 is ridge regression. */
  readonly alpha?: number;
  /** The default is `nlambda` values, down from the least at which no column is in the model. */
  readonly lambda?: number | ArrayLike<number>;
  /** The default is 100. */
  readonly nlambda?: number;
  /** The last λ over the first. The default is 0.0001, or 0.01 with more columns than rows. */
  readonly lambdaMinRatio?: number;
  /** Whether the penalty is on the coefficients of columns with a standard deviation of 1, as it is by default. */
  readonly standardize?: boolean;
  readonly intercept?: boolean;
  /** 0 leaves a column unpenalised, and infinity leaves it out. They are scaled to a mean of 1. */
  readonly penaltyFactor?: PerColumn;
  /** The positions, from 1, of columns to leave out. */
  readonly exclude?: number | ArrayLike<number>;
  readonly lowerLimits?: PerColumn;
  readonly upperLimits?: PerColumn;
  /** The path ends once more columns than this are in the model. */
  readonly dfmax?: number;
  /** Coordinate descent stops when no step changes the deviance by this share of the null deviance. */
  readonly thresh?: number;
}

/** The options of `cvGlmnet`. */
export interface CvGlmnetOptions extends GlmnetOptions {
  /** The default is the deviance. `"class"` and `"auc"` are for binomial responses. */
  readonly typeMeasure?: "default" | "deviance" | "mse" | "mae" | "class" | "auc";
  /** The default is 10. */
  readonly nfolds?: number;
  /** The fold of each row, as numbers or as an expression in the columns. */
  readonly foldid?: string | ArrayLike<number>;
  /** For drawing the folds. The default is 1. */
  readonly seed?: number;
}

/** glmnet has conventions of its own for a family that is given as text. */
export interface ChosenFamily {
  readonly family: Family;
  readonly isText: boolean;
}

export type ColumnOption = "penaltyFactor" | "lowerLimits" | "upperLimits";

/** A `PerColumn`, as checked. */
interface ColumnNumbers {
  readonly values: readonly number[];
  readonly names?: readonly string[];
}

/** The options of a path, as checked. */
export interface PathSettings
  extends
    Omit<GlmnetOptions, keyof ModelOptions | ColumnOption | "family" | "lambda" | "exclude">,
    Partial<Record<ColumnOption, ColumnNumbers>> {
  readonly family?: ChosenFamily;
  readonly lambda?: readonly number[];
  readonly exclude?: readonly number[];
}

/** Those of cross-validation. */
export interface CvSettings extends PathSettings, Pick<CvGlmnetOptions, "typeMeasure" | "nfolds" | "seed"> {
  readonly foldid?: Expr | readonly number[];
}

function numbersOption(wanted: string, holds: (value: number) => boolean): Option<readonly number[]> {
  return {
    form: "numbers",
    read(value, name) {
      const list: unknown[] = typeof value === "object" && value ? Array.from(value as ArrayLike<unknown>) : [value];
      const bad = list.findIndex((entry) => typeof entry !== "number" || !holds(entry));
      if (bad < 0 && (list.length > 0 || name === "exclude")) return list as number[];
      throw new TildefitError("bad-argument", `${name} must be ${wanted}, not ${bad < 0 ? "empty" : list[bad]}.`);
    },
    write: (values) => `c(${values.map((value) => deparse(number(value))).join(", ")})`,
  };
}

function perColumnOption(wanted: string, holds: (value: number) => boolean): Option<ColumnNumbers> {
  const numbers = numbersOption(wanted, holds);
  return {
    form: "named numbers",
    read(value, name, context) {
      if (typeof value !== "object" || !value || "length" in value)
        return { values: numbers.read(value, name, context) };
      const isOfScript = "names" in value && Array.isArray(value.names);
      const { names, values } = isOfScript
        ? (value as NamedNumbers)
        : { names: Object.keys(value), values: Object.values(value) };
      return { names, values: numbers.read(values, name, context) };
    },
    write: ({ names, values }) =>
      deparse({ ...call("c"), args: values.map((value) => number(value)), argNames: names }),
  };
}

const written = (option: Option<number>): Option<number> => ({ ...option, write: (value) => deparse(number(value)) });

const countOption = (least: number, most = Infinity): Option<number> =>
  written(
    numberOption(
      `a whole number from ${least}${most < Infinity ? ` to ${most}` : ""}`,
      (count) => Number.isInteger(count) && count >= least && count <= most,
    ),
  );

const onByDefault: Option<boolean> = { ...flagOption, write: (value) => (value ? undefined : "FALSE") };

const MOST_LAMBDAS = 10_000;

function readFamily(value: unknown): ChosenFamily {
  if (value === "cox")
    throw new TildefitError(
      "unsupported",
      "There is no penalised Cox model. A Surv() response takes a family such as weibull.",
    );
  const isText = typeof value === "string";
  const family: FamilyWithKind | undefined =
    isText && ["multinomial", "mgaussian"].includes(value) ? undefined : toFamily(value);
  if (family && !family.kind) return { family, isText };
  const message = `A penalised fit needs a family with one linear predictor, which ${family?.name ?? value} is not.`;
  throw new TildefitError("unsupported", message);
}

export const pathOptions: OptionTable<PathSettings> = {
  family: {
    form: "family",
    read: readFamily,
    write: ({ family, isText }) => (isText ? `"${family.name}"` : family.name),
  },
  alpha: written(numberOption("a number from 0 to 1", (alpha) => alpha >= 0 && alpha <= 1)),
  nlambda: countOption(1, MOST_LAMBDAS),
  lambdaMinRatio: written(numberOption("a number between 0 and 1", (ratio) => ratio > 0 && ratio < 1)),
  lambda: numbersOption("finite numbers from 0", (lambda) => lambda >= 0 && lambda < Infinity),
  standardize: onByDefault,
  intercept: onByDefault,
  thresh: written(numberOption("a number between 0 and 1", (thresh) => thresh > 0 && thresh < 1)),
  dfmax: countOption(0),
  exclude: numbersOption("positions of columns, from 1", (position) => Number.isInteger(position) && position >= 1),
  penaltyFactor: perColumnOption("numbers from 0", (factor) => factor >= 0),
  lowerLimits: perColumnOption("numbers up to 0", (limit) => limit <= 0),
  upperLimits: perColumnOption("numbers from 0", (limit) => limit >= 0),
};

const foldNumbers = numbersOption("a finite number for each row", Number.isFinite);

export const cvOptions: OptionTable<CvSettings> = {
  ...pathOptions,
  typeMeasure: choiceOption(["default", "deviance", "mse", "mae", "class", "auc"]),
  nfolds: countOption(3),
  foldid: {
    form: "expression",
    read: (value, name, context) =>
      typeof value === "string" ? parseExpression(value, context.limits) : foldNumbers.read(value, name, context),
    write: (value) => ("kind" in value ? deparse(value) : "foldid"),
  },
  seed: written(numberOption("a whole number", Number.isInteger)),
};
