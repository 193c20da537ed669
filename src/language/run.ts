import { createContext } from "../context";
import { underDeadline } from "../deadline";
import { printable, TildefitError, type Warning } from "../errors";
import { checkLimit } from "../limits";
import type { Expr } from "../parser/expr";
import { parseStatements } from "../parser/parse";
import type { Figure } from "../report/plots/figure";
import type { TextTable } from "../report/text-table";
import { checkOptions } from "../suggest";
import { exportVariables, importVariables, toPlain, type Variables } from "./host";
import { evaluate } from "./interpreter";
import { chosenDigits, printValue } from "./printing";
import type { Environment, Files } from "./session";
import { languageOptionNames, startSession, type LanguageOptions } from "./start";
import type { Value } from "./value";

/** Options of {@link run}. */
export interface RunOptions extends LanguageOptions {
  /** Lets the script read and write files. Without it, `read.csv` and its kin are errors. */
  readonly files?: Files;
  /** Called with each piece of the output as it is written, also if a later statement fails. */
  readonly onOutput?: (text: string) => void;
  /** Called after each statement, with the plots and variables so far. One that fails is reported before its error. */
  readonly onStep?: (step: Step, soFar: Pick<RunResult, "plots" | "variables">) => void;
  /** Plots of an earlier run, the last of which `lines` and `points` may add to. */
  readonly plots?: readonly Figure[];
}

/** What one top-level statement did. */
export interface Step {
  /** Its text, with the comments before and beside it. */
  readonly code: string;
  readonly output: string;
  readonly warnings: readonly Warning[];
  /** How many plots there were after it. */
  readonly plotCount: number;
  /** Present if it added to a plot that an earlier statement started. */
  readonly addsToPlot?: true;
  /** Present if its output is a table of models, which a page shows as a table. */
  readonly table?: TextTable;
}

/** What {@link run} returns. */
export interface RunResult {
  /** The last statement's value, as plain data or a model. It is made when it is first read. */
  readonly value: unknown;
  /** What R would have printed. */
  readonly output: string;
  readonly warnings: Warning[];
  /** The variables given and those assigned. They can be passed to the next run. */
  readonly variables: Variables;
  readonly plots: Figure[];
  readonly steps: Step[];
}

const optionNames = [...languageOptionNames, "files", "onOutput", "onStep", "plots"];

/** What JavaScript says when a script that is within its limits still outgrows the stack, a map, a string or memory. */
const OUTGROWN = /call stack|maximum size|string length|allocation failed/i;

function execute(statement: Expr, environment: Environment): Value {
  const { session } = environment;
  try {
    const value = evaluate(statement, environment);
    if (session.visible) session.write(`${printValue(value, { digits: chosenDigits(environment) })}\n`);
    return value;
  } catch (cause) {
    if (!(cause instanceof RangeError && OUTGROWN.test(cause.message))) throw cause;
    throw new TildefitError("limit", `This is too large or too deep: ${cause.message}.`, { at: statement.at, cause });
  }
}

/** The table that a statement gave, if that is all that it printed. */
function tableIn(value: Value, output: string): Pick<Step, "table"> {
  return value?.kind === "printed" && value.table && output === `${value.print()}\n` ? { table: value.table } : {};
}

/** Runs a script in the part of R that fits models. The caller's variables are never changed. */
export function run(script: string, variables: Variables = {}, options: RunOptions = {}): RunResult {
  checkOptions("run", options, optionNames);
  const warnings: Warning[] = [];
  const plots = [...(options.plots ?? [])];
  const steps: Step[] = [];
  let [output, written] = ["", 0];
  const write = (raw: string): void => {
    checkLimit(context.limits, "vectorLength", (written += raw.length), "characters of output");
    const text = printable(raw);
    output += text;
    options.onOutput?.(text);
  };
  const context = createContext({
    ...options,
    onWarning: (warning) => (warnings.push(warning), options.onWarning?.(warning)),
    onTrace: options.onTrace ?? ((line) => write(`${line}\n`)),
  });
  const environment = startSession(context, options.families, { write, plots, files: options.files });
  importVariables(variables, environment.variables);

  let last: Value = null;
  for (const { expr, code } of parseStatements(script, context.limits)) {
    const [warned, plotted, lastPlot] = [warnings.length, plots.length, plots.at(-1)];
    try {
      last = underDeadline(context, () => execute(expr, environment));
    } finally {
      const added = plots[plotted - 1] !== lastPlot && ({ addsToPlot: true } as const);
      steps.push({
        code,
        output,
        warnings: warnings.slice(warned),
        plotCount: plots.length,
        ...added,
        ...tableIn(last, output),
      });
      output = "";
      options.onStep?.(steps[steps.length - 1], {
        plots: [...plots],
        variables: exportVariables(environment.variables),
      });
    }
  }
  let plain: unknown;
  return {
    get value() {
      return (plain ??= toPlain(last));
    },
    output: steps.map((step) => step.output).join(""),
    warnings,
    variables: exportVariables(environment.variables),
    plots,
    steps,
  };
}
