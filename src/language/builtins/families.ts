import { TildefitError } from "../../errors";
import { binomial, Gamma, gaussian, inverseGaussian, poisson, quasibinomial, quasipoisson } from "../../families";
import { Beta } from "../../families/beta";
import { betabinomial } from "../../families/betabinomial";
import type { FamilyFunction } from "../../families/define";
import { readLink } from "../../families/define-link";
import type { Family } from "../../families/family";
import { linkNamed, linkNames, powerLink, toLink, type Link, type LinkName } from "../../families/links";
import { lognormal } from "../../families/lognormal";
import { toFamily, type FamilyLike } from "../../families/named";
import { negativeBinomial } from "../../families/negative-binomial";
import { quasi, tweedie, varianceNames } from "../../families/quasi";
import { student } from "../../families/student";
import { weibull } from "../../families/weibull";
import { deparse } from "../../parser/deparse";
import { checkChoice, didYouMean } from "../../suggest";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { invoke } from "../interpreter";
import { bare, describeValue, itemsOf, type List, type Value } from "../value";

/** The link in a list such as `defineLink` gives. */
export function linkInList(list: List): Link {
  const fields = itemsOf(list).map((item, i) => {
    const value = bare(item);
    return [list.names?.[i] ?? "", value?.kind === "code" ? value.expr : value?.kind === "text" && value.values[0]];
  });
  const definition = Object.fromEntries(fields);
  return "inverse" in definition ? readLink(definition) : toLink(definition);
}

/** The `link` argument: a name with or without quotes, `power(1/3)`, or a variable that holds a name or a link. */
export function linkOf(args: Arguments, name = "link"): Link | undefined {
  const expr = args.expr(name);
  if (!expr) return undefined;
  if (expr.kind === "call" && expr.name === "power") return powerLink(args.nested(expr, "lambda").number("lambda"));
  const written = expr.kind === "name" ? expr.name : deparse(expr);
  const found = args.environment.find(written);
  const isBare =
    found?.kind !== "list" && (linkNames.includes(written as LinkName) || (expr.kind === "name" && !found));
  if (isBare) return linkNamed(written);
  const value = args.value(name);
  return value?.kind === "list" ? linkInList(value) : linkNamed(args.text(name));
}

/** A family under its name in scripts. Its other arguments fix its other parameters. */
export function familyBuiltin(family: FamilyLike): Builtin {
  const called = builtin("link, ...", (args) => {
    if (args.call.args.length === 0) return { kind: "family", family: toFamily(family) };
    if (typeof family !== "function")
      throw new TildefitError("bad-family", `The family ${toFamily(family).name} takes no arguments.`);
    const constants = args.restValues().map((value, index) => {
      const isNumber = value?.kind === "number" && value.values.length === 1;
      return [args.rest[index].name ?? "", isNumber ? value.values[0] : describeValue(value)] as const;
    });
    return {
      kind: "family",
      family: (family as FamilyFunction)({ ...Object.fromEntries(constants), link: linkOf(args) }),
    };
  });
  return { ...called, family };
}

/** The family that a value means: `poisson`, `poisson()` or `"poisson"`. */
export function familyOf(value: Value, { session, environment }: Arguments): Family {
  let given = bare(value);
  const variable = given?.kind === "text" ? environment.find(String(given.values[0])) : given;
  if (variable?.kind === "function" && variable.builtin?.family) return toFamily(variable.builtin.family);
  if (given?.kind === "text" || given?.kind === "function") {
    const name = given.kind === "text" ? String(given.values[0]) : given.name;
    const named = session.builtin(name);
    if (named?.family) return toFamily(named.family);
    if (!named) {
      throw new TildefitError("bad-family", `There is no family "${name}".${didYouMean(name, session.builtinNames())}`);
    }
    given = bare(invoke({ kind: "function", name }, [], environment));
  }
  if (given?.kind === "family") return given.family;
  throw new TildefitError("bad-family", `A family is needed, such as poisson, not ${describeValue(given)}.`);
}

/** R's `variance` of `quasi`, with or without quotes. */
function varianceOf(args: Arguments): (typeof varianceNames)[number] | undefined {
  const expr = args.expr("variance");
  if (!expr) return undefined;
  const written = deparse(expr).replaceAll(" ", "");
  return (
    varianceNames.find((known) => known === written) ?? checkChoice("variance", args.text("variance"), varianceNames)
  );
}

/** Families. */
export const families: Builtins = {
  gaussian: familyBuiltin(gaussian),
  binomial: familyBuiltin(binomial),
  poisson: familyBuiltin(poisson),
  Gamma: familyBuiltin(Gamma),
  "inverse.gaussian": familyBuiltin(inverseGaussian),
  quasibinomial: familyBuiltin(quasibinomial),
  quasipoisson: familyBuiltin(quasipoisson),
  Beta: familyBuiltin(Beta),
  betabinomial: familyBuiltin(betabinomial),
  lognormal: familyBuiltin(lognormal),
  student: familyBuiltin(student),
  weibull: familyBuiltin(weibull),
  "negative.binomial": builtin("theta, link", (args) => ({
    kind: "family",
    family: negativeBinomial(args.optional("theta", "number"), { link: linkOf(args) }),
  })),
  tweedie: builtin("var.power, link.power", (args) => ({
    kind: "family",
    family: tweedie({
      varPower: args.optional("var.power", "number"),
      linkPower: args.optional("link.power", "number"),
    }),
  })),
  quasi: builtin("link, variance", (args) => ({
    kind: "family",
    family: quasi({ link: linkOf(args), variance: varianceOf(args) }),
  })),
};
