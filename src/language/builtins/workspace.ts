import { TildefitError } from "../../errors";
import { codingNames } from "../../expr/functions/coding-names";
import { asNumbers, asTexts } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import type { Expr } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtins } from "../builtin";
import { asVector } from "../convert";
import { evaluate } from "../interpreter";
import { checkPackage } from "../packages";
import { DIGITS_VARIABLE } from "../printing";
import { CODINGS_VARIABLE, Environment } from "../session";
import { logicalValue, numberValue, textValue, type Value } from "../value";
import { digitsOf } from "./text";

const wordOf = (args: Arguments, expr: Expr): string[] =>
  expr.kind === "name" ? [expr.name] : asTexts(asVector(args.evaluate(expr), "A name")).map(String);

const library = command("package, quietly, warn.conflicts", (args) =>
  wordOf(args, args.required("package")).forEach(checkPackage),
);

/** Evaluates `expr` in the caller's variables, with no warnings. */
function suppressWarnings(args: Arguments): Value {
  const { environment, session } = args;
  const hushed = { ...session, context: { ...session.context, warn: () => undefined } };
  const value = evaluate(
    args.required("expr"),
    new Environment(hushed, environment.parent, environment.frame, environment.variables),
  );
  session.visible = hushed.visible;
  return value;
}

/** Of the options that only change how things print, all but `digits` are accepted and ignored. */
function setOptions(args: Arguments): void {
  const digits = digitsOf(args);
  if (digits) args.environment.global.variables.set(DIGITS_VARIABLE, numberValue(digits));
  if (!args.has("contrasts")) return;
  const codings = args.texts("contrasts").map((coding) => checkChoice("A contrast", coding, codingNames));
  if (codings.length !== 2) args.refuse("contrasts", "two names, for unordered and for ordered factors");
  args.environment.global.variables.set(CODINGS_VARIABLE, textValue(codings));
}

const passThrough = builtin("expr", (args) => args.printable("expr"), "inherited");

/** Variables and packages. */
export const workspace: Builtins = {
  library,
  require: library,
  suppressWarnings: builtin("expr", suppressWarnings, "inherited"),
  suppressMessages: passThrough,
  suppressPackageStartupMessages: passThrough,
  invisible: builtin("x", (args) => (args.expr("x") ? args.printable("x") : null), "invisible"),
  options: command("digits, contrasts, scipen, warn, width, stringsAsFactors", setOptions),
  data: command("..., package", (args) => {
    const absent = args.rest
      .flatMap(({ expr }) => wordOf(args, expr))
      .find((name) => args.environment.find(name) === undefined);
    if (absent)
      throw new TildefitError("unknown-name", `tildefit comes with no data sets. Read "${absent}" from a file.`);
  }),
  exists: builtin("x", (args) => logicalValue(args.environment.find(args.text("x")) !== undefined)),
  ls: builtin("", ({ environment }) =>
    textValue([...environment.variables.keys()].filter((name) => name[0] !== ".").sort()),
  ),
  rm: command("..., list", (args) => {
    const names = [...args.rest.flatMap(({ expr }) => wordOf(args, expr)), ...(args.optional("list", "texts") ?? [])];
    for (const name of names) args.environment.variables.delete(name);
  }),
  attach: command("what", (args) => {
    const frame = args.frame("what");
    const { variables } = args.environment.global;
    frame.names.forEach((name, j) => variables.has(name) || variables.set(name, () => frame.columnAt(j)));
  }),
  detach: command("name", (args) => {
    const frame = args.frame("name");
    const { global } = args.environment;
    frame.names.forEach((name, j) => global.find(name) === frame.columnAt(j) && global.variables.delete(name));
  }),
  stopifnot: command("...", (args) => {
    for (const { name, expr } of args.rest) {
      const value = asVector(args.evaluate(expr), "stopifnot()");
      if (value.kind === "logical" && asNumbers(value).every((flag) => flag === 1)) continue;
      throw new TildefitError("bad-data", name ?? `${deparse(expr)} is not TRUE.`, { at: expr.at });
    }
  }),
};
