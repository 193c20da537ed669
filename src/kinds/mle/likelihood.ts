import type { Formula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { matchArguments } from "../../expr/arguments";
import { densityMean, densityNames, expandDensities, isDensity, isLogDensity } from "../../expr/densities";
import { primitiveOf, primitives } from "../../expr/primitives";
import { fold, namesIn, template, withArguments } from "../../expr/substitute";
import type { Family } from "../../families/family";
import { linkNamed } from "../../families/links";
import type { Loss } from "../../families/loss";
import { supportNamed, type Support } from "../../families/supports";
import { deparse } from "../../parser/deparse";
import { call, isCall, isEmptyArgument, name, number, type CallExpr, type Expr } from "../../parser/expr";
import { didYouMean } from "../../suggest";

/** A likelihood that the user wrote, as a family whose parameters all have the identity link. */
export interface Written {
  readonly family: Family;
  /** What it reads from the data, under the names that its expressions use. */
  readonly inputs: readonly { readonly name: string; readonly expr: Expr }[];
  /** What its standard errors take in place of the observed information. */
  readonly information?: Loss["hessian"];
}

/**
 * Splits an expression into arithmetic and what that reads from the data. The names in `parameters` hide columns, and
 * those in `fixed` stand for their values. None of the user's names is left, so none can clash with a family's.
 */
export function readArithmetic(
  written: Expr,
  parameters: readonly string[],
  fixed: ReadonlyMap<string, number>,
): { expr: Expr; inputs: Written["inputs"] } {
  const meanings = new Map<string, Expr>(parameters.map((text, k) => [text, name(`.parameter${k}`)]));
  for (const [text, value] of fixed) meanings.set(text, number(value));
  const used = namesIn(written);
  const unused = [...meanings.keys()].find((parameter) => !used.has(parameter));
  if (unused === undefined) return separateData(written, meanings);
  const others = [...used].filter((text) => !meanings.has(text));
  throw new TildefitError("bad-argument", `The formula has no parameter "${unused}".${didYouMean(unused, others)}`);
}

export function inRowWisePrimitives(expr: Expr): Expr {
  const expanded = expandDensities(expr);
  fold(expanded, (part) => part.kind === "call" && checkRowWise(part));
  return expanded;
}

/** The family of expressions that `readArithmetic` gave. */
export function writtenFamily(title: string, parameters: readonly string[], logDensity: Expr, mean?: Expr): Family {
  return {
    name: title,
    parameters: parameters.map((_, k) => ({ name: `.parameter${k}`, link: linkNamed("identity") })),
    logDensity,
    mean: mean ?? number(NaN),
    support: supportNamed("real") as Support,
    estimatesDispersion: false,
  };
}

/** Reads a row's log-likelihood, or with a response the call of its density. */
export function readLikelihood(
  { response, right }: Formula,
  parameters: readonly string[],
  fixed: ReadonlyMap<string, number>,
): Written {
  checkResponseNames(response, [...parameters, ...fixed.keys()]);
  const { expr, inputs } = readArithmetic(right, parameters, fixed);
  checkShape(right, response !== undefined);
  const density = response && withResponse(expr as CallExpr);
  const logDensity = inRowWisePrimitives(density ? call("log", density) : expr);
  const title = response ? (right as CallExpr).name : "written";
  return { family: writtenFamily(title, parameters, logDensity, density && densityMean(density)), inputs };
}

/** Whether this is minus the logarithm of a density, or minus the sum of those. */
function isNegatedDensity(expr: Expr): boolean {
  const isLog = (part: Expr): boolean =>
    part.kind === "call" &&
    (["(", "sum"].includes(part.name)
      ? part.args.some(isLog)
      : part.name === "log"
        ? part.args.some(isDensity)
        : isDensity(part) && isLogDensity(part));
  return isCall(expr, "-") && expr.args.length === 1 && isLog(expr.args[0]);
}

/** Whether a written likelihood has a response with a mean, and so predicts. */
export function hasMean({ mean }: Family): boolean {
  return !(mean.kind === "number" && Number.isNaN(mean.value));
}

function checkResponseNames(response: Expr | undefined, parameters: readonly string[]): void {
  const inResponse = response && parameters.find((parameter) => namesIn(response).has(parameter));
  if (inResponse) {
    const message = `The response cannot contain the parameter ${inResponse}. Write the log-likelihood, with its Jacobian, after a lone "~".`;
    throw new TildefitError("bad-formula", message, { at: response.at });
  }
}

function checkShape(right: Expr, isTwoSided: boolean): void {
  const refuse = (message: string): TildefitError => new TildefitError("bad-formula", message, { at: right.at });
  if (isNegatedDensity(right))
    throw refuse("mle() maximises the log-likelihood, and this is its negative. Leave out the minus sign.");
  if (isTwoSided && !isDensity(right)) {
    const known = [...densityNames].filter((text) => text.startsWith("d"));
    const hint = right.kind === "call" ? didYouMean(right.name, known) : "";
    throw refuse(
      `After a response comes one density, as in y ~ dnorm(mu, sigma). Write any other log-likelihood after a lone "~".${hint}`,
    );
  }
  if (!isTwoSided && right.kind === "call" && isDensity(right) && !isLogDensity(right)) {
    throw refuse(`mle() needs the log of each row's likelihood. Add log = TRUE to ${right.name}().`);
  }
}

/** The density at the response. A `log` that the user wrote is left out, since the caller takes the logarithm. */
function withResponse(density: CallExpr): CallExpr {
  const kept = [...density.args.keys()].filter((i) => density.argNames?.[i] !== "log");
  return {
    ...density,
    args: [name("y"), ...kept.map((i) => density.args[i])],
    argNames: ["x", ...kept.map((i) => density.argNames?.[i])],
  };
}

function checkRowWise(expr: CallExpr): void {
  if (expr.name === "sum") {
    throw new TildefitError(
      "bad-formula",
      "Leave out sum(): the formula is that of one row, and the rows are added up.",
      {
        at: expr.at,
      },
    );
  }
  if (primitives.has(expr.name)) return void primitiveOf(expr);
  const hint = didYouMean(expr.name, [...densityNames, ...primitives.keys()]);
  const message = `A parameter cannot be passed to ${expr.name}(), which is not a row-wise function with a derivative.${hint}`;
  throw new TildefitError("unknown-function", message, { at: expr.at });
}

/** R's functions that are other spellings of primitives, by their parameters and formula. */
const SPELLINGS = new Map<string, [string[], string]>([
  ["I", [["x"], "x"]],
  ["ifelse", [["test", "yes", "no"], "ifelse(test, yes, no)"]],
  ["gamma", [["x"], "exp(ifelse(x > 0, lgamma(x), NaN))"]],
  ["factorial", [["x"], "exp(ifelse(x > -1, lgamma(x + 1), NaN))"]],
  ["choose", [["n", "k"], "exp(logchoose(n, k))"]],
]);

function respell(expr: CallExpr): Expr {
  if (/^pm(in|ax)$/.test(expr.name) && !expr.argNames && expr.args.length > 0)
    return expr.args.reduce((a, b) => call(expr.name, a, b));
  const [parameters, formula] =
    (expr.name === "log" && expr.args.length === 2
      ? [["x", "base"], "log(x) / log(base)"]
      : SPELLINGS.get(expr.name)) ?? [];
  if (!parameters || !formula) return expr;
  const { named } = matchArguments(expr, parameters);
  const absent = parameters.find((parameter) => !named.has(parameter));
  if (absent)
    throw new TildefitError("bad-argument", `${expr.name}() needs the argument "${absent}".`, { at: expr.at });
  return template(formula, Object.fromEntries(named));
}

/**
 * Hands to the model frame each column, and each part such as `g == "a"` or `mean(x)` that is more than arithmetic.
 * Arithmetic stays in the likelihood, where `log(y)` may be undefined in a branch that its row never takes.
 */
function separateData(root: Expr, meanings: ReadonlyMap<string, Expr>): { expr: Expr; inputs: Written["inputs"] } {
  const needsFrame = new Set<Expr>();
  const hasParameter = new Set<Expr>();
  const testedForMissing = new Set<string>();
  fold(root, (expr) => {
    if (expr.kind === "name" && meanings.has(expr.name)) hasParameter.add(expr);
    if (expr.kind === "string") needsFrame.add(expr);
    if (expr.kind !== "call") return;
    const args = expr.name === "$" ? expr.args.slice(0, 1) : expr.args;
    if (expr.name === "is.na" && args[0]?.kind === "name") testedForMissing.add(args[0].name);
    const isArithmetic = primitives.has(expr.name) || densityNames.has(expr.name) || SPELLINGS.has(expr.name);
    if (args.some((arg) => hasParameter.has(arg))) hasParameter.add(expr);
    else if (!isArithmetic || /^[<>=!]=?$/.test(expr.name) || args.some((arg) => needsFrame.has(arg)))
      needsFrame.add(expr);
  });

  const inputs = new Map<string, Written["inputs"][number]>();
  const input = (expr: Expr): Expr => {
    const key = deparse(expr);
    if (!inputs.has(key)) inputs.set(key, { name: `.data${inputs.size}`, expr });
    return name(inputs.get(key)!.name);
  };
  const done = new Map<Expr, Expr>();
  for (const pending = [root]; pending.length > 0;) {
    const expr = pending.pop() as Expr;
    if (needsFrame.has(expr)) done.set(expr, input(expr));
    else if (expr.kind === "call") pending.push(...expr.args.toReversed());
  }
  const rewrite = (expr: Expr, args: Expr[]): Expr => {
    if (expr.kind === "call") return respell(withArguments(expr, args) as CallExpr);
    if (expr.kind !== "name" || isEmptyArgument(expr)) return expr;
    if (meanings.has(expr.name) || !testedForMissing.has(expr.name)) return meanings.get(expr.name) ?? input(expr);
    // The likelihood deals with this column's missing values itself, so they must not cost their rows.
    const missing = call("is.na", expr);
    return call("ifelse", input(missing), number(NaN), input(call("ifelse", missing, number(0), expr)));
  };
  return { expr: fold(root, rewrite, done), inputs: [...inputs.values()] };
}
