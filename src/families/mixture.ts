import { TildefitError } from "../errors";
import { minus, plus, times, ZERO } from "../expr/algebra";
import { substitute, template } from "../expr/substitute";
import { call, isCall, name, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { checkOptions, didYouMean } from "../suggest";
import { toFamily, type FamilyLike } from "./define";
import { perFamily, type Family, type Parameter } from "./family";
import { linkNamed } from "./links";
import { asComponent, caseWeightOf, domainOf, forOneCase, supportOfAll } from "./mixture-component";
import { negativeBinomial, overdispersed } from "./negative-binomial";

/** What one of a mixture's parameters is. */
export interface Role {
  /** A family's first parameter follows the formula. The log-odds are of a component against the first. */
  readonly kind: "formula" | "constant" | "odds";
  /** Its name in its own family. */
  readonly name: string;
  /** The components that have it: one, unless it is shared. */
  readonly owners: readonly number[];
}

export interface Component {
  readonly family: Family;
  /** Where its parameters, with its dispersion last, are among the mixture's. */
  readonly places: readonly number[];
  /** The place of its log-odds. The first component has none. */
  readonly odds?: number;
}

/** A family made of families, with a linear predictor for each of their parameters and for each mixing weight. */
export interface MixtureFamily extends Family {
  readonly components: readonly Component[];
  readonly shared: readonly string[];
  readonly roles: readonly Role[];
}

/** What `mixture` returns: the largest of the mixtures to try. */
export interface Mixture extends MixtureFamily {
  /** The numbers of components to choose among, in rising order. */
  readonly sizes?: readonly number[];
  /** The right side of the mixing weights' formula. */
  readonly concomitant?: Expr;
  readonly seed?: number;
}

/** The options of `mixture`. */
export interface MixtureOptions {
  /** The number of components of one family, by default 2. Given several, BIC chooses. */
  readonly k?: number | readonly number[];
  /** Parameters that all components have in common, such as `"sigma"`. */
  readonly shared?: string | readonly string[];
  /** A one-sided formula, such as `"~ age"`, for mixing weights that follow a multinomial logit. */
  readonly concomitant?: string;
  /** Of the random starts. The default is 1. A `seed` given to `glm` replaces it. */
  readonly seed?: number;
}

type ComponentLike = FamilyLike | typeof negativeBinomial;

export const isMixture = (family: Family): family is Mixture => "components" in family;

/** `Comp.1`, `Comp.2` and so on. */
export const componentName = (index: number): string => `Comp.${index + 1}`;

/** A mixture is built before any call's limits are known, so it has a ceiling of its own. */
export const MOST_COMPONENTS = 1000;

/** A finite mixture, to pass as a `family`: `mixture(gaussian, { k: 2 })`, or `mixture(gaussian, Gamma)`. */
export function mixture(families: ComponentLike | readonly ComponentLike[], options?: MixtureOptions): Mixture;
export function mixture(...families: ComponentLike[]): Mixture;
export function mixture(...familiesAndOptions: [...ComponentLike[], MixtureOptions]): Mixture;
export function mixture(...args: unknown[]): Mixture {
  const last = args.at(-1);
  const hasOptions = args.length > 1 && typeof last !== "function" && !Object.hasOwn(Object(last), "parameters");
  const options = ((hasOptions && last) || {}) as MixtureOptions;
  checkOptions("mixture", options, ["k", "shared", "concomitant", "seed"]);
  const families = (hasOptions ? args.slice(0, -1) : args)
    .flat()
    // Named without a theta, each component estimates its own.
    .map((family) => toFamily(family === negativeBinomial ? overdispersed : family));
  if (families.length === 0) throw new TildefitError("bad-family", "mixture() needs a family, such as gaussian.");
  if (families.some(isMixture)) throw new TildefitError("bad-family", "A mixture cannot be a component of another.");

  const sizes = sizesOf(options.k, families.length);
  const all = families.length > 1 ? families : new Array<Family>(sizes[sizes.length - 1]).fill(families[0]);
  const shared = [...new Set([options.shared ?? []].flat())];
  checkShared(families, shared);
  const { concomitant, seed } = options;
  return {
    ...mixtureOf(all, shared),
    sizes,
    seed,
    concomitant: concomitant === undefined ? undefined : rightSide(concomitant),
  };
}

function sizesOf(k: MixtureOptions["k"], listed: number): number[] {
  const sizes = [...new Set([k ?? Math.max(2, listed)].flat())].sort((a, b) => a - b);
  if (sizes.length === 0 || !sizes.every((size) => Number.isInteger(size) && size >= 1)) {
    throw new TildefitError("bad-argument", `k must be one or more whole numbers from 1, not ${String(k) || "none"}.`);
  }
  if (listed > 1 && sizes.some((size) => size !== listed)) {
    throw new TildefitError("bad-argument", `A mixture of ${listed} families has ${listed} components. Leave k out.`);
  }
  const most = sizes[sizes.length - 1];
  if (most <= MOST_COMPONENTS) return sizes;
  throw new TildefitError("limit", `Too many components: ${most} is past the limit of ${MOST_COMPONENTS}.`);
}

function checkShared(families: readonly Family[], shared: readonly string[]): void {
  const parameters = families.flatMap((family) => asComponent(family).parameters);
  const known = [...new Set(parameters.map((parameter) => parameter.name))];
  for (const wanted of shared) {
    const links = new Set(parameters.filter((parameter) => parameter.name === wanted).map(({ link }) => link.name));
    if (links.size === 1) continue;
    const message =
      links.size === 0
        ? `shared must name a parameter (${known.join(", ")}), not "${wanted}".${didYouMean(String(wanted), known)}`
        : `${wanted} cannot be shared by families that give it different links.`;
    throw new TildefitError("bad-argument", message);
  }
  if (new Set(families).size === 1 && shared.length === known.length) {
    throw new TildefitError("bad-argument", "Components that share every parameter cannot be told apart.");
  }
}

function rightSide(formula: unknown): Expr {
  const expr = typeof formula === "string" ? parseExpression(formula) : undefined;
  if (expr && isCall(expr, "~") && expr.args.length === 1) return expr.args[0];
  throw new TildefitError("bad-argument", "concomitant must be a one-sided formula, such as ~ x.", { at: expr?.at });
}

const builtFrom = perFamily<Family, Map<string, MixtureFamily>>(() => new Map());

/** The mixture of these components. That of one family is kept, so that its expressions are compiled once. */
export function mixtureOf(families: readonly Family[], shared: readonly string[]): MixtureFamily {
  if (new Set(families).size > 1) return build(families, shared);
  const [built, key] = [builtFrom(families[0]), JSON.stringify([families.length, shared])];
  if (!built.has(key)) built.set(key, build(families, shared));
  return built.get(key) as MixtureFamily;
}

function build(families: readonly Family[], shared: readonly string[]): MixtureFamily {
  const parameters: Parameter[] = [];
  const roles: (Role & { owners: number[] })[] = [];
  const place = (j: number, parameter: Parameter, kind: Role["kind"]): number => {
    const isShared = kind !== "odds" && shared.includes(parameter.name);
    const full = isShared ? parameter.name : `${componentName(j)}_${parameter.name}`;
    let index = isShared ? parameters.findIndex((known) => known.name === full) : -1;
    if (index < 0) {
      index = parameters.push({ name: full, link: parameter.link }) - 1;
      roles.push({ kind, name: parameter.name, owners: [] });
    }
    roles[index].owners.push(j);
    return index;
  };
  const components = families
    .map((family, j) => {
      const places = asComponent(family).parameters.map((own, i) => place(j, own, i === 0 ? "formula" : "constant"));
      return { family, places };
    })
    .map((component, j): Component => {
      return j === 0
        ? component
        : { ...component, odds: place(j, { name: "logOdds", link: linkNamed("identity") }, "odds") };
    });

  const support = supportOfAll(families);
  const variable = (index: number | undefined): Expr => (index === undefined ? ZERO : name(parameters[index].name));
  const logSum = (terms: Expr[]): Expr => terms.reduce((sum, term) => call("logaddexp", sum, term));
  const logTotal = logSum(components.map(({ odds }) => variable(odds)));
  const terms = components.map(({ family, places, odds }) => {
    const own = asComponent(family);
    const renamed = new Map(own.parameters.map((parameter, i) => [parameter.name, variable(places[i])]));
    const [density, domain] = [substitute(forOneCase(family, own.logDensity), renamed), domainOf(family, support)];
    const logPrior = minus(variable(odds), logTotal);
    return {
      joint: plus(logPrior, domain ? template("ifelse(domain, density, -Inf)", { domain, density }) : density),
      mean: times(call("exp", logPrior), substitute(own.mean, renamed)),
    };
  });
  const names = families.map((family) => family.name);
  return {
    name: `mixture(${new Set(families).size > 1 ? names.join(", ") : `${names[0]}, k = ${names.length}`})`,
    parameters,
    logDensity: times(caseWeightOf({ support }), logSum(terms.map((term) => term.joint))),
    mean: terms.map((term) => term.mean).reduce(plus),
    support,
    estimatesDispersion: false,
    components,
    shared,
    roles,
  };
}
