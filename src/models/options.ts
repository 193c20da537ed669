import type { Context } from "../context";
import { TildefitError } from "../errors";
import type { Control } from "../estimate/control";
import type { OwnSolver } from "../estimate/objective";
import type { Family } from "../families/family";
import type { Link, LinkName } from "../families/links";
import { toFamily } from "../families/named";
import { checkLimit } from "../limits";
import { memoized } from "../memo";
import { toVector } from "../optim/objective";
import { solverNames } from "../optim/solve";
import { deparse } from "../parser/deparse";
import type { Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { checkChoice } from "../suggest";

/** One option of a kind of model. The typed function and the function of scripts both read it by this. */
export interface Option<T> {
  /** What a script gives for it: a type of value, or one of some words. */
  readonly form:
    "number" | "numbers" | "named numbers" | "flag" | "text" | "link" | "family" | "expression" | readonly string[];
  /** R's name for it, if that is not its own with dots, as `zero.dist` is for `zeroDist`. */
  readonly rName?: string;
  /** Checks a value that was given. */
  read(value: unknown, name: string, context: Context): T;
  /** The value as R would write it, if the call of a typed function is to show it. */
  write?(value: T): string | undefined;
}

/** An option for each of a kind's settings. */
export type OptionTable<Settings> = { readonly [Name in keyof Settings]-?: Option<NonNullable<Settings[Name]>> };

/** An option with its name in each door. */
export interface NamedOption {
  readonly name: string;
  readonly rName: string;
  readonly option: Option<unknown>;
}

export const dotted = (name: string): string => name.replace(/[A-Z]/g, (letter) => `.${letter.toLowerCase()}`);

/** The options of a table, in its order. */
export const optionsIn = memoized((table: object): readonly NamedOption[] =>
  Object.entries(table).map(([name, option]: [string, Option<unknown>]) => ({
    name,
    rName: option.rName ?? dotted(name),
    option,
  })),
);

/** Checks each of the table's options for which `valueOf` has a value. */
export function readOptions<Settings>(
  table: OptionTable<Settings>,
  valueOf: (option: NamedOption) => unknown,
  context: Context,
): Settings {
  const settings: Record<string, unknown> = {};
  for (const named of optionsIn(table)) {
    const value = valueOf(named);
    if (value !== undefined) settings[named.name] = named.option.read(value, named.name, context);
  }
  return settings as Settings;
}

export function choiceOption<T extends string>(choices: readonly T[]): Option<T> {
  return { form: choices, read: (value, name) => checkChoice(name, value, choices), write: (value) => `"${value}"` };
}

/** A number for which `holds` is true. `wanted` says which those are. */
export function numberOption(wanted: string, holds: (value: number, context: Context) => boolean): Option<number> {
  return {
    form: "number",
    read(value, name, context) {
      if (typeof value === "number" && holds(value, context)) return value;
      throw new TildefitError("bad-argument", `${name} must be ${wanted}, not ${value}.`);
    },
  };
}

export const flagOption: Option<boolean> = {
  form: "flag",
  read: Boolean,
  write: (value) => (value ? "TRUE" : undefined),
};

export const familyOption: Option<Family> = { form: "family", read: toFamily, write: ({ name }) => name };

/** An expression in the columns. A script writes it bare, and a typed call as text. */
export const expressionOption: Option<Expr> = {
  form: "expression",
  read(value, name, { limits }) {
    if (typeof value === "string") return parseExpression(value, limits);
    if (typeof (value as Expr | null)?.kind === "string") return value as Expr;
    throw new TildefitError("bad-argument", `${name} must be an expression in the columns, such as "clinic".`);
  },
  write: (expr) => deparse(expr),
};

/** The family that takes the link checks it. */
export const linkOption: Option<LinkName | Link> = {
  form: "link",
  read: (value) => value as LinkName | Link,
  write: (link) => (typeof link === "string" ? `"${link}"` : undefined),
};

export function methodOption<T extends string>(methods: readonly T[]): Option<T | OwnSolver> {
  return {
    form: "text",
    read: (value, name) => (typeof value === "function" ? (value as OwnSolver) : checkChoice(name, value, methods)),
  };
}

/** How to maximise a likelihood. */
export interface SolverOptions {
  /** The default is IRLS for a family with a variance and a deviance, and otherwise Newton's method. It may be a function. */
  readonly method?: Control["method"];
  /** Coefficients to start from, and then the family's other parameters. */
  readonly start?: readonly number[];
  /** IRLS stops when the deviance changes by less than this share of itself. The default is 1e-8. */
  readonly epsilon?: number;
  /** If it is given, a fit that reaches it comes back unconverged with a warning, rather than as an error. */
  readonly maxit?: number;
  readonly trace?: boolean;
}

export const solverOptions: OptionTable<SolverOptions> = {
  method: methodOption(["irls", ...solverNames]),
  start: { form: "numbers", read: (value, name) => [...toVector(value as number[], name)] },
  epsilon: numberOption("a number between 0 and 1", (epsilon) => epsilon > 0 && epsilon < 1),
  maxit: numberOption("a whole number from 1", (maxit, { limits }) => {
    if (!Number.isInteger(maxit) || maxit < 1) return false;
    checkLimit(limits, "iterations", maxit, "iterations");
    return true;
  }),
  trace: { form: "flag", read: Boolean },
};

/** How to integrate over random effects. */
export interface QuadratureOptions {
  /** The points of adaptive Gauss-Hermite quadrature, for one term such as `(1 | g)`. The default, 1, is Laplace's approximation. */
  readonly nAGQ?: number;
}

export const nAGQ: Option<number> = {
  ...numberOption("a whole number from 1 to 100", (n) => Number.isInteger(n) && n >= 1 && n <= 100),
  rName: "nAGQ",
  write: String,
};

/** The settings under the solvers' names for `maxit` and `nAGQ`. */
export function controlOf<Settings extends Pick<SolverOptions, "maxit"> & QuadratureOptions>(
  settings: Settings,
): Settings & Pick<Control, "maxIterations" | "nodes"> {
  return Object.assign({ maxIterations: settings.maxit, nodes: settings.nAGQ }, settings);
}
