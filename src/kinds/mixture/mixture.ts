import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { toFamily, type FamilyLike } from "../../families/named";
import type { ModelKind } from "../../models/kind";
import type { Expr } from "../../parser/expr";
import { checkOptions, didYouMean } from "../../suggest";
import { mixtureKind } from ".";
import { commonTermsOf, rightSide } from "./common-terms";
import { asComponent } from "./component-family";
import { isFormula, isMixture, mixtureOf, MOST_COMPONENTS, type MixtureFamily } from "./family";

/** What `mixture` returns: the largest of the mixtures to try. */
export interface Mixture extends MixtureFamily {
  /** @internal */
  readonly kind: ModelKind;
  /** The numbers of components to choose among, in rising order. */
  readonly sizes?: readonly number[];
  /** The right side of the mixing weights' formula. */
  readonly concomitant?: Expr;
  /** What tells the groups apart. */
  readonly group?: Expr;
  readonly seed?: number;
}

/** The options of `mixture`. */
export interface MixtureOptions {
  /** The number of components of one family, by default 2. Given several, BIC chooses. */
  readonly k?: number | readonly number[];
  /** Parameters that all components have in common, such as `"sigma"`, or terms whose coefficients they do, such as `"~ x"`. */
  readonly shared?: string | readonly string[];
  /** A one-sided formula, such as `"~ id"`, for groups whose rows all come from one component. */
  readonly group?: string;
  /** A one-sided formula, such as `"~ age"`, for mixing weights that follow a multinomial logit. */
  readonly concomitant?: string;
  /** Of the random starts. The default is 1. A `seed` given to `glm` replaces it. */
  readonly seed?: number;
}

/** A finite mixture, to pass as a `family`: `mixture(gaussian, { k: 2 })`, or `mixture(gaussian, Gamma)`. */
export function mixture(families: FamilyLike | readonly FamilyLike[], options?: MixtureOptions): Mixture;
export function mixture(...families: FamilyLike[]): Mixture;
export function mixture(...familiesAndOptions: [...FamilyLike[], MixtureOptions]): Mixture;
export function mixture(...args: unknown[]): Mixture {
  const last = args.at(-1);
  const hasOptions =
    args.length > 1 &&
    typeof last !== "function" &&
    typeof last !== "string" &&
    !Object.hasOwn(Object(last), "parameters");
  const options = ((hasOptions && last) || {}) as MixtureOptions;
  checkOptions("mixture", options, ["k", "shared", "group", "concomitant", "seed"]);
  const families = (hasOptions ? args.slice(0, -1) : args).flat().map(toFamily);
  if (families.length === 0) throw new TildefitError("bad-family", "mixture() needs a family, such as gaussian.");
  if (families.some(isMixture)) throw new TildefitError("bad-family", "A mixture cannot be a component of another.");

  const sizes = sizesOf(options.k, families.length);
  const all = families.length > 1 ? families : new Array<Family>(sizes[sizes.length - 1]).fill(families[0]);
  const shared = [...new Set([options.shared ?? []].flat())];
  checkShared(
    families,
    shared.filter((one) => !isFormula(one)),
  );
  commonTermsOf({ shared });
  const { concomitant, group, seed } = options;
  return {
    ...mixtureOf(all, { shared, isGrouped: group === undefined ? undefined : true }),
    kind: mixtureKind,
    sizes,
    seed,
    concomitant: concomitant === undefined ? undefined : rightSide(concomitant, "concomitant"),
    group: group === undefined ? undefined : groupOf(group),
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
        ? `shared must name a parameter (${known.join(", ")}) or be a formula such as ~ x, not "${wanted}".${didYouMean(String(wanted), known)}`
        : `${wanted} cannot be shared by families that give it different links.`;
    throw new TildefitError("bad-argument", message);
  }
  if (new Set(families).size === 1 && shared.length === known.length) {
    throw new TildefitError("bad-argument", "Components that share every parameter cannot be told apart.");
  }
}

function groupOf(formula: unknown): Expr {
  const group = rightSide(formula, "group");
  if (group.kind === "name" || (group.kind === "call" && /^[a-z$]/i.test(group.name))) return group;
  throw new TildefitError(
    "bad-argument",
    "group must name one variable, as in ~ id. For several, write ~ interaction(a, b).",
  );
}
