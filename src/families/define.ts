import { TildefitError } from "../errors";
import { isDensity, isLogDensity } from "../expr/densities";
import { namesIn, substitute, template } from "../expr/substitute";
import { deparse } from "../parser/deparse";
import { isCall, name, number, type Expr } from "../parser/expr";
import { checkOptions, didYouMean } from "../suggest";
import type { Family, Parameter, Scale } from "./family";
import { expressionOf, inPrimitives, withPi } from "./formulas";
import { handWritten, type HandWritten } from "./hand-written";
import { toLink, type Link, type LinkName } from "./links";
import { withMean } from "./mean";
import { readDistribution } from "./read-distribution";
import { supportNamed, supportNames, type Support, type SupportName } from "./supports";

/** A family as formulas in R's notation. They read its parameters, and `y`, `weight`, `trials` and `dispersion`. */
export interface FamilyDefinition<Name extends string = string, Formula = string> extends Omit<
  HandWritten<Name>,
  "logDensity"
> {
  readonly name: string;
  /** Each parameter with its link. The formula drives the first; the others are constants, unless they are given formulas. */
  readonly parameters: Readonly<Record<Name, LinkName | Link>>;
  /** Further columns of the data that its formulas read, such as a limit of truncation. */
  readonly columns?: string | readonly string[];
  /**
   * If it does not read `weight`, the weight multiplies it. It may be left out given `variance` and `deviance`. A function
   * may come with its `gradient` and `hessian`; it is slower than a formula, and cannot be saved or run in a database.
   */
  readonly logDensity?: Formula | HandWritten<Name>["logDensity"];
  /** With it, standard errors use the expected information, and a family of one parameter is fitted by IRLS. */
  readonly variance?: Formula;
  readonly deviance?: Formula;
  /** The distribution function at `y`, for censoring and quantiles. It is known if `logDensity` is a call of one of R's. */
  readonly cdf?: Formula;
  /** Its inverse at `p`. Without it, quantiles are found by bisection. */
  readonly quantile?: Formula;
  /** It is known without this if the density is one of R's, or if it is the first parameter. */
  readonly mean?: Formula;
  /** A named support, or a condition on `y`. */
  readonly support?: SupportName | (Formula & {});
  /** A first guess from `y` at the first parameter, or at several by name. */
  readonly start?: Formula | Readonly<Record<string, Formula>>;
  /** What a mixture calls its `dispersion`, as in `{ name: "sigma", power: 2 }`. The default is the dispersion itself. */
  readonly scale?: Scale;
}

/** `link` replaces the first parameter's link. A number under another parameter's name fixes that parameter. */
export type FamilyOptions<Name extends string = string> = { readonly link?: LinkName | Link } & {
  readonly [Key in Name]?: string extends Name ? number | LinkName | Link : number;
};

/** Passed as it is, or called with options: `poisson`, `poisson()`, `poisson({ link: "sqrt" })`. */
export type FamilyFunction<Name extends string = string> = (options?: FamilyOptions<Name>) => Family;

const KEYS = [
  "name",
  "parameters",
  "columns",
  "logDensity",
  "gradient",
  "hessian",
  "variance",
  "deviance",
  "cdf",
  "quantile",
  "mean",
  "support",
  "start",
  "scale",
];

/** What a family's formulas may read of any row. */
export const ROW_VARIABLES = ["y", "weight", "trials", "dispersion"];

/** Makes a family that works in strings, in every solver, inside `mixture()` and on every source of rows. */
export function defineFamily<Name extends string>(definition: FamilyDefinition<Name>): FamilyFunction<Name> {
  return readFamily(definition as Definition) as FamilyFunction<Name>;
}

type Definition = FamilyDefinition<string, string | Expr>;

/** The same, from formulas that may be parsed already. */
export function readFamily(definition: Definition): FamilyFunction {
  checkOptions("defineFamily", definition, KEYS);
  const family = builtInFamily<string>(definition, false);
  family();
  return family;
}

/** The same, but read when it is first used, so that importing tildefit parses nothing. `Name` lists what may be fixed. */
export function builtInFamily<Name extends string = never>(
  definition: Definition,
  isTrusted = true,
): FamilyFunction<Name> {
  let plain: Family | undefined;
  const byLink = new WeakMap<Link, Family>();
  const configure: FamilyFunction = (options) => {
    const family = (plain ??= readDefinition(definition, isTrusted));
    if (options === undefined) return family;
    const [first, ...others] = family.parameters;
    checkOptions(family.name, options, ["link", ...others.map((parameter) => parameter.name)]);
    const { link: choice = first.link, ...constants } = options;
    const link = toLink(choice);
    if (!byLink.has(link))
      byLink.set(link, link === first.link ? family : { ...family, parameters: [{ ...first, link }, ...others] });
    return withConstants(byLink.get(link) as Family, constants);
  };
  return Object.defineProperty(configure, "name", { value: definition.name }) as FamilyFunction<Name>;
}

function readDefinition(definition: Definition, isTrusted: boolean): Family {
  const refuse = (reason: string): TildefitError =>
    new TildefitError("bad-family", `The family ${definition.name} ${reason}`);
  if (typeof definition.name !== "string" || !definition.name)
    throw new TildefitError("bad-family", "A family needs a name.");
  const links = Object.entries(definition.parameters ?? {});
  const names = links.map(([parameter]) => parameter);
  if (names.length === 0) throw refuse('needs parameters, such as { mu: "log" }.');
  const taken = names.find((parameter) => [...ROW_VARIABLES, "link"].includes(parameter));
  if (taken) throw refuse(`cannot call a parameter "${taken}".`);

  const columns = [...new Set([definition.columns ?? []].flat())];
  const clash = columns.findIndex(
    (column) => typeof column !== "string" || /^(\.|$)/.test(column) || [...ROW_VARIABLES, ...names].includes(column),
  );
  if (clash >= 0) throw refuse(`cannot read a column called "${columns[clash]}". Give that column another name.`);

  const ofData = ["y", "weight", "trials", ...columns];
  const all = [...names, ...ROW_VARIABLES, ...columns];
  const read = (field: string, formula: unknown, variables = all): Expr | undefined => {
    if (formula === undefined) return undefined;
    const expr = expressionOf(formula);
    if (!expr) throw refuse(`needs its ${field} as a string.`);
    const remedy = " If it is a column of the data, list it in columns.";
    return inPrimitives(expr, variables, `The ${field} of the family ${definition.name}`, remedy);
  };
  const { start = {}, support = "real" } = definition;
  const starts = expressionOf(start) ? { [names[0]]: start } : start;
  checkOptions("start", starts, names);
  const guesses = new Map(Object.entries(starts));
  const parameters = links.map(([parameter, link]): Parameter => {
    return {
      name: parameter,
      link: toLink(link),
      start: read("start", guesses.get(parameter), ofData),
    };
  });

  const { logDensity: written, gradient, hessian } = definition;
  const isFunction = typeof written === "function";
  if (![gradient, hessian].every((given) => given === undefined || (isFunction && typeof given === "function"))) {
    throw refuse(
      "may have a gradient and a hessian only as functions, beside a logDensity that is one. A formula's are exact.",
    );
  }
  const whole = expressionOf(written);
  if (whole?.kind === "call" && isDensity(whole) && !isLogDensity(whole))
    throw refuse(`needs the log of its density. Add log = TRUE to ${whole.name}().`);
  if (
    whole &&
    isCall(whole, "-") &&
    whole.args.length === 1 &&
    whole.args[0].kind === "call" &&
    isDensity(whole.args[0])
  )
    throw refuse("needs the log of its density, and this is its negative. Leave out the minus sign.");
  const ofRow = isFunction
    ? handWritten(definition.name, parameters, { logDensity: written, gradient, hessian })
    : read("logDensity", written);
  if (ofRow && !namesIn(ofRow).has("y")) throw refuse("has a logDensity that never reads the response, y.");
  const logDensity = ofRow && support === "proportion" ? countedOnce(ofRow) : ofRow;
  const variance = read("variance", definition.variance);
  const deviance = read("deviance", definition.deviance);
  const estimatesDispersion = !logDensity || namesIn(logDensity).has("dispersion");
  if (estimatesDispersion && !(variance && deviance && names.length === 1)) {
    throw refuse(
      logDensity
        ? "reads dispersion, so it needs one parameter, a variance and a deviance. Otherwise make the scale a parameter."
        : "needs a logDensity, or else one parameter, a variance and a deviance.",
    );
  }
  const unused = names.find((parameter) => !namesIn((logDensity ?? deviance) as Expr).has(parameter));
  if (unused) throw refuse(`never uses its parameter "${unused}".`);

  const text = typeof support === "string" ? support : deparse(support);
  if (/^\w+$/.test(text) && !supportNamed(text)) {
    throw refuse(
      `needs its support as a condition on y, or one of ${supportNames.join(", ")}.${didYouMean(text, supportNames)}`,
    );
  }
  const condition = (): Support => ({
    name: "custom",
    mean: "real",
    required: {
      holds: read("support", support, ofData) as Expr,
      complaint: `must satisfy ${text}`,
    },
  });
  const mean = read("mean", definition.mean) ?? name(names[0]);
  const { scale } = definition;
  if (scale && !(typeof scale.name === "string" && !names.includes(scale.name) && Number.isFinite(1 / scale.power))) {
    throw refuse("needs its scale as a new name and a power other than 0.");
  }
  const rest = { logDensity, mean, variance, deviance, scale, estimatesDispersion };
  const family: Family = {
    name: definition.name,
    parameters,
    columns: columns.length > 0 ? columns : undefined,
    support: supportNamed(text) ?? condition(),
    ...readDistribution(definition, whole, all, isTrusted ? undefined : read),
    ...rest,
  };
  // A deviance is that of a mean.
  return definition.mean !== undefined || deviance ? family : withMean(family, whole && withPi(whole, all));
}

/** The weight of a share includes its trials. A density that reads `trials` has counted those already. */
function countedOnce(logDensity: Expr): Expr {
  const names = namesIn(logDensity);
  return names.has("trials") && !names.has("weight")
    ? template("weight / trials * logDensity", { logDensity })
    : logDensity;
}

function withConstants(family: Family, constants: Readonly<Record<string, unknown>>): Family {
  const values = new Map<string, Expr>();
  for (const [parameter, value] of Object.entries(constants)) {
    if (value === undefined) continue;
    const { image } = (family.parameters.find((known) => known.name === parameter) as Parameter).link;
    const [low, high] = [image === "real" ? -Infinity : 0, image === "unit" ? 1 : Infinity];
    if (typeof value !== "number" || !(value > low && value < high)) {
      throw new TildefitError("bad-family", `${parameter} must be a number between ${low} and ${high}, not ${value}.`);
    }
    values.set(parameter, number(value));
  }
  if (values.size === 0) return family;
  const fixed = (expr: Expr | undefined): Expr | undefined => expr && substitute(expr, values);
  return {
    ...family,
    parameters: family.parameters.filter((parameter) => !values.has(parameter.name)),
    logDensity: fixed(family.logDensity),
    mean: substitute(family.mean, values),
    cdf: fixed(family.cdf),
    quantile: fixed(family.quantile),
    variance: fixed(family.variance),
    deviance: fixed(family.deviance),
  };
}
