import type { FamilyLike } from "../families/named";
import type { Model } from "../models/model";
import { runSync, type Task } from "../task";
import type { Arguments } from "./arguments";
import type { Value } from "./value";

/** One of R's names, bound to the code that does its work. */
export interface Builtin {
  readonly parameters: readonly string[];
  readonly run: (args: Arguments) => Value;
  /** Whether its result prints at the top level: always, never, or as that of the last thing it evaluated. */
  readonly visibility: "visible" | "invisible" | "inherited";
  /** For a function that fits a model: the same work in the form that can wait for rows. */
  readonly task?: (args: Arguments) => Task<Value>;
  /** For a generic function: what takes its place for a kind of model. */
  readonly methods?: ReadonlyMap<string, Builtin>;
  /** The same for marginal means. */
  readonly ofMeans?: Builtin;
  /** The same for a model with random effects, whatever its kind. */
  readonly ofMixed?: Builtin;
  /** For a family's name: what it means when it is not called. */
  readonly family?: FamilyLike;
}

/** The builtins of one topic, by name. */
export type Builtins = Readonly<Record<string, Builtin>>;

/** A builtin whose parameters are written as in R, such as `"x, ..., digits"`. Arguments are evaluated when read. */
export function builtin(
  parameters: string,
  run: Builtin["run"],
  visibility: Builtin["visibility"] = "visible",
): Builtin {
  return { parameters: parameters === "" ? [] : parameters.split(", "), run, visibility };
}

/** A builtin that is called for what it does, and returns an invisible `NULL`. */
export function command(parameters: string, run: (args: Arguments) => void): Builtin {
  return builtin(parameters, (args) => (run(args), null), "invisible");
}

/** A builtin that in `fitAsync` can wait for its rows. */
export function waitingBuiltin(parameters: string, task: (args: Arguments) => Task<Value>): Builtin {
  return { ...builtin(parameters, (args) => runSync(task(args))), task };
}

/** A builtin that fits a model. */
export function modelBuiltin(parameters: string, fit: (args: Arguments) => Task<Model>): Builtin {
  return waitingBuiltin(parameters, function* (args) {
    return { kind: "model", model: yield* fit(args) };
  });
}
