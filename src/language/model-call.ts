import type { Column } from "../data/column";
import { DataFrame } from "../data/frame";
import type { FrameSpec } from "../design/prepare";
import type { Scope } from "../design/source";
import { TildefitError } from "../errors";
import type { Dataset } from "../estimate/training";
import type { Expr } from "../parser/expr";
import { checkChoice } from "../suggest";
import type { Arguments } from "./arguments";
import { codingOf } from "./builtins/attributes";
import { asFrame } from "./builtins/frames";
import { asColumn } from "./convert";
import { evaluate } from "./interpreter";
import { chosenCodings, type Environment } from "./session";
import { bare, isVector, itemAt } from "./value";

/** A script's variables, as a formula sees them. */
export function scopeOf(environment: Environment): Scope {
  return {
    codings: chosenCodings(environment),
    lookup(expr, columns): Column | undefined {
      if (expr.kind === "name") {
        const value = bare(environment.find(expr.name) ?? null);
        return isVector(value) || value?.kind === "matrix" ? value : undefined;
      }
      const inner = environment.within();
      columns?.forEach((column, name) => inner.variables.set(name, column));
      return asColumn(evaluate(expr, inner), "A formula") ?? undefined;
    },
  };
}

/** In `fit`, a name that means nothing else means the data, so that a call can be pasted with its `data = d`. */
export function namesTheData(expr: Expr, environment: Environment): boolean {
  const { fitting } = environment.session;
  if (!fitting || expr.kind !== "name" || environment.find(expr.name) !== undefined) return false;
  if (!fitting.declarations.some(({ name }) => name === expr.name)) return true;
  const message = `Only columns can be declared before a model's call, and "${expr.name}" is used as a data frame. To choose rows, give the model subset = .`;
  throw new TildefitError("unsupported", message, { at: expr.at });
}

/** The rows of the `data` argument. */
export function rowsOf(args: Arguments): { dataset: Dataset; declarations?: FrameSpec["declarations"] } {
  const { environment, session, context } = args;
  const expr = args.expr("data");
  if (expr && !namesTheData(expr, environment) && args.has("data")) {
    const value = args.value("data");
    return {
      dataset: value?.kind === "list" || value?.kind === "table" ? asFrame(value, "data", context) : args.frame("data"),
    };
  }
  if (session.fitting) return { dataset: session.fitting.dataset, declarations: [...session.fitting.declarations] };
  return { dataset: environment.frame ?? new DataFrame([], [], 0) };
}

export function contrastsOf(args: Arguments, name: string): FrameSpec["contrasts"] {
  if (!args.has(name)) return undefined;
  const list = args.value(name);
  if (list?.kind !== "list" || !list.names?.every(Boolean))
    return args.refuse(name, 'a named list, such as list(g = "contr.sum")');
  return new Map(list.names.map((variable, index) => [variable, codingOf(itemAt(list, index))]));
}

const naActions = { "na.omit": "omit", "na.exclude": "exclude", "na.fail": "fail" } as const;

export function naActionOf(args: Arguments): FrameSpec["naAction"] {
  if (!args.expr("na.action")) return undefined;
  return naActions[
    checkChoice("na.action", args.function("na.action").name, ["na.omit", "na.exclude", "na.fail"] as const)
  ];
}

/** An argument that is evaluated among the data's columns. */
export function perRowArgument(args: Arguments, name: string): Expr | undefined {
  const expr = args.expr(name);
  return expr?.kind === "null" ? undefined : expr;
}
