import type { Context } from "../context";
import { findColumn, type DataFrame } from "../data/frame";
import type { NamedExpr } from "../design/frame-spec";
import type { Dataset } from "../estimate/training";
import type { Fit } from "../fitted/fit";
import type { Expr } from "../parser/expr";
import type { Figure } from "../report/plots/figure";
import type { Builtin } from "./builtin";
import type { ScriptKind } from "./model-function";
import type { Value } from "./value";

/** A host's grant of files to a script. The host decides what each path means, and may refuse it by throwing. */
export interface Files {
  /** Text, or bytes, whose encoding is then worked out or named by the script. */
  read(path: string): string | Uint8Array;
  write?(path: string, text: string): void;
}

/** In `fit`: the rows of a model that names no other data, and the columns defined so far. */
export interface Fitting {
  readonly dataset: Dataset;
  readonly declarations: NamedExpr[];
}

/** What the statements of one `run` or `fit` share. */
export interface Session {
  readonly context: Context;
  /** The interpreter, by which a builtin reads its arguments. */
  evaluate(expr: Expr, environment: Environment): Value;
  /** The builtin that a name means. The host's families come first, and the host's functions hide builtins. */
  builtin(name: string): Builtin | undefined;
  builtinNames(): string[];
  scriptKind(name: Fit["kind"]): ScriptKind;
  /** Adds text to the output, as it is: a line needs its own newline. */
  write(text: string): void;
  readonly files?: Files;
  readonly plots: Figure[];
  readonly fitting?: Fitting;
  /** Whether the value last computed prints at the top level. */
  visible: boolean;
}

/** Where names are found: in its own variables, then in the columns of its frame, then in its parent. */
export class Environment {
  constructor(
    readonly session: Session,
    readonly parent?: Environment,
    readonly frame?: DataFrame,
    /** A function stands for a value that is made when it is first read. */
    readonly variables = new Map<string, Value | (() => Value)>(),
  ) {}

  get global(): Environment {
    return this.parent?.global ?? this;
  }

  /** The environment of `with(frame, …)`. */
  within(frame?: DataFrame): Environment {
    return new Environment(this.session, this, frame);
  }

  find(name: string): Value | undefined {
    let own = this.variables.get(name);
    if (typeof own === "function") this.variables.set(name, (own = own()));
    if (own !== undefined) return own;
    const { context } = this.session;
    const outer = this.frame?.names.includes(name) ? undefined : this.parent?.find(name);
    // A file's column in another letter case is the last resort.
    return outer !== undefined ? outer : this.frame && findColumn(this.frame, name, context);
  }

  names(): string[] {
    return [...this.variables.keys(), ...(this.frame?.names ?? []), ...(this.parent?.names() ?? [])];
  }
}

/** Where `options(contrasts = )` is kept, so that it passes from one run to the next. */
export const CODINGS_VARIABLE = ".contrasts";

/** The default contrasts that a script has asked for, if it has. */
export function chosenCodings({ global }: Environment): string[] | undefined {
  const value = global.find(CODINGS_VARIABLE);
  return value?.kind === "text" && value.values.length === 2 ? value.values.map(String) : undefined;
}
