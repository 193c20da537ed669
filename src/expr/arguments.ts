import { TildefitError } from "../errors";
import { isEmptyArgument, type CallExpr, type Expr } from "../parser/expr";
import { didYouMean } from "../suggest";

/** An argument that `...` took. */
export interface ExtraArgument {
  readonly name?: string;
  readonly expr: Expr;
}

/** The arguments of a call, by the parameters that they fill. */
export interface MatchedArguments {
  /** A parameter that was not given, or was left empty, is absent. */
  readonly named: ReadonlyMap<string, Expr>;
  readonly rest: readonly ExtraArgument[];
}

/**
 * Matches arguments to parameters as R does: by exact name, then by a unique start of a name, then by position.
 * `"..."` takes what is left, and the parameters after it match only by their exact names.
 */
export function matchArguments(call: CallExpr, parameters: readonly string[]): MatchedArguments {
  const dots = parameters.indexOf("...");
  const leading = dots < 0 ? parameters : parameters.slice(0, dots);
  const named = new Map<string, Expr>();
  const rest: ExtraArgument[] = [];
  const targets = call.args.map((_, i) => {
    const name = call.argNames?.[i];
    return name !== undefined && name !== "..." && parameters.includes(name) ? name : undefined;
  });
  const exact = [...targets];
  call.argNames?.forEach((name, i) => {
    if (name === undefined || targets[i] !== undefined) return;
    const at = call.args[i].at ?? call.at;
    const matches = leading.filter((parameter) => parameter.startsWith(name) && !exact.includes(parameter));
    if (matches.length > 1) {
      throw new TildefitError("bad-argument", `In ${call.name}(), "${name}" could be ${matches.join(" or ")}.`, { at });
    }
    if (matches.length === 0 && dots < 0) {
      const message = `${call.name}() has no argument "${name}".${didYouMean(name, parameters)}`;
      throw new TildefitError("unknown-argument", message, { at });
    }
    targets[i] = matches[0];
  });

  const free = leading.filter((parameter) => !targets.includes(parameter));
  call.args.forEach((expr, i) => {
    const name = call.argNames?.[i];
    const parameter = name === undefined ? free.shift() : targets[i];
    if (isEmptyArgument(expr)) return;
    const at = expr.at ?? call.at;
    if (parameter === undefined) {
      if (dots >= 0) return void rest.push({ name, expr });
      const message = `${call.name}() takes at most ${parameters.length} argument${parameters.length === 1 ? "" : "s"}.`;
      throw new TildefitError("bad-argument", message, { at });
    }
    if (named.has(parameter)) {
      throw new TildefitError("bad-argument", `${call.name}() was given "${parameter}" twice.`, { at });
    }
    named.set(parameter, expr);
  });
  return { named, rest };
}
