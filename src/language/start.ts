import { contextOptionNames, type Context, type ContextOptions } from "../context";
import { TildefitError } from "../errors";
import { toFamily, type FamilyLike } from "../families/named";
import { registered } from "../kinds";
import { builtins } from "./builtins";
import { familyBuiltin } from "./builtins/families";
import { evaluate } from "./interpreter";
import type { ScriptKind } from "./model-function";
import { Environment, type Session } from "./session";

/** Options of `run`, `fit` and `fitAsync`. */
export interface LanguageOptions extends ContextOptions {
  /** Families of the host's own, which the text may call by their names. */
  readonly families?: readonly FamilyLike[];
}

export const languageOptionNames = [...contextOptionNames, "families"];

/** The global environment of a new session. */
export function startSession(
  context: Context,
  families: LanguageOptions["families"] = [],
  parts: Pick<Session, "write" | "files" | "plots" | "fitting">,
): Environment {
  if (!Array.isArray(families)) {
    throw new TildefitError("bad-family", 'The "families" option must be an array of what defineFamily() returns.');
  }
  const own = new Map(families.map((family) => [toFamily(family).name, familyBuiltin(family)]));
  const { write, files, plots, fitting } = parts;
  return new Environment({
    write,
    files,
    plots,
    fitting,
    context,
    evaluate,
    visible: true,
    builtin: (name) => own.get(name) ?? (context.functions.has(name) ? undefined : builtins().get(name)),
    scriptKind: (name) => registered.find(({ kind }) => kind.name === name) as ScriptKind,
    builtinNames: () => [...own.keys(), ...builtins().keys()],
  });
}
