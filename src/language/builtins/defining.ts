import { TildefitError } from "../../errors";
import { namesIn, substitute } from "../../expr/substitute";
import { readFamily, ROW_VARIABLES } from "../../families/define";
import { expressionOf } from "../../families/formulas";
import { linkNamed } from "../../families/links";
import { checkLimit } from "../../limits";
import { call, isCall, number, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { code } from "../formula-values";
import { bare, itemsOf, listValue, numberValue, textValue, type Bare, type Value } from "../value";
import { familyBuiltin, linkInList } from "./families";

/** The items of a list, or the elements of a vector of text, with their names. */
function entriesIn(args: Arguments, parameter: string, wanted: string): [string, Bare][] {
  const value = args.value(parameter);
  if ((value?.kind !== "list" && value?.kind !== "text") || !value.names?.every(Boolean))
    return args.refuse(parameter, wanted);
  const { names } = value;
  if (new Set(names).size < names.length) return args.refuse(parameter, "without a repeated name");
  const items = value.kind === "list" ? itemsOf(value).map(bare) : value.values.map((text) => textValue([text]));
  return items.map((item, i) => [names[i], item]);
}

/** A one-sided formula or its text. Any name in it but the `variables` may be a number that the script has. */
function formulaIn(value: Bare, variables: readonly string[], args: Arguments, parameter: string): Expr {
  const text = value?.kind === "text" && value.values.length === 1 ? value.values[0] : undefined;
  const expr = expressionOf(text ? parseExpression(text, args.context.limits) : value?.kind === "code" && value.expr);
  if (!expr || isCall(expr, "~")) return args.refuse(parameter, "a formula with nothing before its ~");
  const constants = new Map<string, Expr>();
  for (const variable of namesIn(expr)) {
    const found = variables.includes(variable) ? null : bare(args.environment.find(variable) ?? null);
    if (found?.kind === "number" && found.values.length === 1) constants.set(variable, number(found.values[0]));
  }
  return substitute(expr, constants);
}

/** Refuses a formula that lacks its `~`, before its names are taken for the script's variables. */
function formulaArgument(args: Arguments, parameter: string): Bare {
  try {
    return args.value(parameter);
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-name")) throw error;
    const message = `${error.reason} If ${parameter} is a formula, put a ~ before it.`;
    throw new TildefitError(error.code, message, { at: args.expr(parameter)?.at });
  }
}

function defineLink(args: Arguments): Value {
  const formula = (parameter: string): Value =>
    code(call("~", formulaIn(formulaArgument(args, parameter), ["mu", "eta"], args, parameter)));
  const list = listValue({ name: textValue(args.text("name")), link: formula("link"), inverse: formula("inverse") });
  linkInList(list);
  return list;
}

function defineFamily(args: Arguments): Value {
  const wanted = 'links by the names of the parameters, such as c(mu = "log")';
  const links = entriesIn(args, "parameters", wanted).map(([parameter, link]) => {
    if (link?.kind === "list") return [parameter, linkInList(link)] as const;
    return [
      parameter,
      link?.kind === "text" ? linkNamed(String(link.values[0])) : args.refuse("parameters", wanted),
    ] as const;
  });
  checkLimit(args.context.limits, "terms", (links.length * (links.length + 1)) / 2, "second derivatives");
  const columns = args.optional("columns", "texts");
  const variables = [...links.map(([parameter]) => parameter), ...(columns ?? []), ...ROW_VARIABLES, "p"];
  const formula = (parameter: string, value = formulaArgument(args, parameter)): Expr =>
    formulaIn(value, variables, args, parameter);
  const given = (parameter: string): boolean =>
    args.expr(parameter) !== undefined && formulaArgument(args, parameter) !== null;
  const start = (): Expr | Record<string, Expr> => {
    const value = args.value("start");
    const guess = (item: Bare): Expr => (item?.kind === "number" ? number(item.values[0]) : formula("start", item));
    if (!(value && "names" in value && value.names)) return guess(value);
    const items =
      value.kind === "number"
        ? value.names.map((text, i) => [text, numberValue(value.values[i])] as const)
        : entriesIn(args, "start", "a formula, or a named list of them");
    return Object.fromEntries(items.map(([parameter, item]) => [parameter, guess(item)]));
  };
  const scale = args.has("scale") ? args.fields("scale", "name, power") : undefined;
  const name = args.text("name");
  const family = readFamily({
    name,
    parameters: Object.fromEntries(links),
    columns,
    ...Object.fromEntries(FORMULAS.filter(given).map((field) => [field, formula(field)])),
    support: given("support")
      ? args.value("support")?.kind === "text"
        ? args.text("support")
        : formula("support")
      : undefined,
    start: given("start") ? start() : undefined,
    scale: scale && { name: scale.text("name"), power: scale.number("power") },
  });
  return { kind: "function", name, builtin: familyBuiltin(family) };
}

const FORMULAS = ["logDensity", "mean", "variance", "deviance", "cdf", "quantile"];

/** Families and links of a script's own. */
export const defining: Builtins = {
  defineFamily: builtin(`name, parameters, ${FORMULAS.join(", ")}, support, columns, start, scale`, defineFamily),
  defineLink: builtin("name, link, inverse", defineLink),
};
