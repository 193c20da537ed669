import type { Censoring } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { minus, plus, simplify, times, ZERO } from "../../expr/algebra";
import { substitute, template } from "../../expr/substitute";
import { underCensoring } from "../../families/censored";
import { complementOf } from "../../families/complement";
import { cdfOf } from "../../families/expansion";
import { perFamily, predictorOf, type Family, type Parameter } from "../../families/family";
import { linkNamed, type Link } from "../../families/links";
import { call, name, type Expr } from "../../parser/expr";
import { asComponent, caseWeightOf, domainOf, forOneCase, supportOfAll } from "./component-family";

/** One of a mixture's parameters, such as `Comp.2_sigma`. */
export interface MixtureParameter extends Parameter {
  /**
   * A family's first parameter follows the formula, and a further one is a constant unless it has its own. The log-odds are of a component against the first.
   * What is `common` is added to the first linear predictor of every component.
   */
  readonly kind: "formula" | "further" | "odds" | "common";
  /** Its name in its own family. */
  readonly ownName: string;
  /** The components that have it: one, unless it is shared. */
  readonly owners: readonly number[];
}

export interface Component {
  readonly family: Family;
  /** Where its parameters, with its dispersion last, are among the mixture's. */
  readonly indices: readonly number[];
  /** The index of its log-odds. The first component has none. */
  readonly odds?: number;
}

/** What the components of a mixture, and the rows of a group, have in common. */
export interface Sharing {
  /** Names of parameters, and formulas such as `"~ x"` of terms. */
  readonly shared: readonly string[];
  /** All the rows of a group come from one component. The family's own formulas are then those of a group of one. */
  readonly isGrouped?: boolean;
  /** A row is seen only if it lasts until its entry. The components' own families then have right censoring alone. */
  readonly hasLateEntry?: boolean;
}

export const isFormula = (shared: unknown): boolean => String(shared).trimStart().startsWith("~");

/** A family made of families, with a linear predictor for each of their parameters and for each mixing weight. */
export interface MixtureFamily extends Family, Sharing {
  readonly components: readonly Component[];
  /** The index of the linear predictor of the common terms. */
  readonly common?: number;
  readonly parameters: readonly MixtureParameter[];
}

export const isMixture = (family: Family): family is MixtureFamily => "components" in family;

/** `Comp.1`, `Comp.2` and so on. */
export const componentName = (index: number): string => `Comp.${index + 1}`;

/** A mixture is built before any call's limits are known, so it has a ceiling of its own. */
export const MOST_COMPONENTS = 1000;

const builtFrom = perFamily<Family, Map<string, MixtureFamily>>(() => new Map());

/** The mixture of these components. That of one family is kept, so that its expressions are compiled once. */
export function mixtureOf(families: readonly Family[], sharing: Sharing): MixtureFamily {
  if (new Set(families).size > 1) return build(families, sharing);
  const [built, key] = [
    builtFrom(families[0]),
    JSON.stringify([families.length, sharing.shared, sharing.isGrouped === true, sharing.hasLateEntry === true]),
  ];
  if (!built.has(key)) built.set(key, build(families, sharing));
  return built.get(key) as MixtureFamily;
}

/** The link of a parameter whose linear predictor has another added to it. */
function withAdded(link: Link, added: Expr): Link {
  const sum = new Map([["eta", plus(name("eta"), added)]]);
  const [inverse, log, complement, logComplement] = [link.inverse, link.log, link.complement, link.logComplement].map(
    (formula) => formula && substitute(formula, sum),
  );
  return { ...link, inverse: inverse!, log, complement, logComplement, positiveEta: undefined };
}

const AT_ENTRY = new Map<string, Expr>([
  ["y", name(".entry")],
  [".status", ZERO],
]);

/**
 * A log-likelihood, or a derivative of it, less that of a row censored at its entry. This divides the whole mixture by
 * its chance of lasting, and not each component by its own, since the short-lived are rarer among those who enter late.
 */
export const givenEntry = (expr: Expr): Expr => minus(expr, simplify(substitute(expr, AT_ENTRY)));

function build(families: readonly Family[], { shared, isGrouped, hasLateEntry }: Sharing): MixtureFamily {
  const parameters: (MixtureParameter & { owners: number[] })[] = [];
  const indexOf = (j: number, { name: ownName, link }: Parameter, kind: MixtureParameter["kind"]): number => {
    const isShared = kind !== "odds" && shared.includes(ownName);
    const full = isShared ? ownName : `${componentName(j)}_${ownName}`;
    let index = parameters.findIndex((known) => isShared && known.name === full);
    if (index < 0) index = parameters.push({ name: full, link, kind, ownName, owners: [] }) - 1;
    parameters[index].owners.push(j);
    return index;
  };
  const placed = families.map((family, j) => {
    const indices = asComponent(family).parameters.map((own, i) => indexOf(j, own, i === 0 ? "formula" : "further"));
    return { family, indices };
  });
  const common = shared.some(isFormula) ? parameters.length : undefined;
  if (common !== undefined) {
    parameters.forEach((one, u) => {
      if (one.kind === "formula") parameters[u] = { ...one, link: withAdded(one.link, predictorOf(common)) };
    });
    parameters.push({
      name: ".common",
      ownName: ".common",
      link: linkNamed("identity"),
      kind: "common",
      owners: [...families.keys()],
    });
  }
  const components = placed.map((component, j): Component => {
    return j === 0
      ? component
      : { ...component, odds: indexOf(j, { name: "logOdds", link: linkNamed("identity") }, "odds") };
  });

  const support = supportOfAll(families);
  const variable = (index: number | undefined): Expr => (index === undefined ? ZERO : name(parameters[index].name));
  const logSum = (terms: Expr[]): Expr => terms.reduce((sum, term) => call("logaddexp", sum, term));
  const logTotal = logSum(components.map(({ odds }) => variable(odds)));
  const terms = components.map(({ family, indices, odds }) => {
    const own = asComponent(family);
    const renamed = new Map(own.parameters.map((parameter, i) => [parameter.name, variable(indices[i])]));
    const [density, domain] = [substitute(forOneCase(family, own.logDensity), renamed), domainOf(family, support)];
    const logPrior = minus(variable(odds), logTotal);
    const cdf = cdfOf(own);
    return {
      joint: plus(logPrior, domain ? template("ifelse(domain, density, -Inf)", { domain, density }) : density),
      tails:
        cdf &&
        [cdf, complementOf(cdf)].map((tail) =>
          call("*", call("exp", logPrior), substitute(forOneCase(family, tail), renamed)),
        ),
      mean: times(call("exp", logPrior), substitute(own.mean, renamed)),
    };
  });
  const columns = [...new Set(families.flatMap((family) => family.columns ?? []))];
  const tail = (side: number): Expr | undefined =>
    terms.every(({ tails }) => tails) ? terms.map(({ tails }) => (tails as Expr[])[side]).reduce(plus) : undefined;
  const names = families.map((family) => family.name);
  const logDensity = times(caseWeightOf({ support }), logSum(terms.map((term) => term.joint)));
  return {
    name: `mixture(${new Set(families).size > 1 ? names.join(", ") : `${names[0]}, k = ${names.length}`})`,
    parameters,
    logDensity: hasLateEntry ? givenEntry(logDensity) : logDensity,
    mean: terms.map((term) => term.mean).reduce(plus),
    columns: columns.length > 0 ? columns : undefined,
    cdf: tail(0),
    survival: tail(1),
    support,
    estimatesDispersion: false,
    components,
    shared,
    isGrouped,
    hasLateEntry,
    common,
  };
}

/** The mixture for a response that is censored in this way, or not at all. */
export function mixtureUnder<F extends MixtureFamily>(mixture: F, censoring: Censoring | undefined): F {
  const hasLateEntry = censoring === "counting" || undefined;
  if (hasLateEntry && mixture.isGrouped) {
    const message = "A grouped mixture cannot allow for late entry: its rows do not tell when their group entered.";
    throw new TildefitError("unsupported", message);
  }
  const families = mixture.components.map(({ family }) => underCensoring(family, hasLateEntry ? "right" : censoring));
  const isSame = families.every((family, j) => family === mixture.components[j].family);
  return isSame && hasLateEntry === mixture.hasLateEntry
    ? mixture
    : { ...mixture, ...mixtureOf(families, { ...mixture, hasLateEntry }) };
}
