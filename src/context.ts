import { countSteps } from "./deadline";
import { printable, TildefitError, type Warning, type WarningCode } from "./errors";
import { checkLimit, defaultLimits, type Limits } from "./limits";
import { checkOptions } from "./suggest";

/** How far a long call has come. */
export interface Progress {
  /** `"reading"` during the first look at a source, `"fitting"` in the passes after it. */
  readonly stage: "reading" | "fitting";
  /** The pass over the rows, from 1. */
  readonly pass: number;
  /** Rows done in this pass. */
  readonly rows: number;
  /** The share of this pass that is done, where it is known. */
  readonly fraction?: number;
}

/** A function of the user's for formulas and scripts. It gets whole vectors, and returns one value per row. */
export type UserFunction = (...vectors: never[]) => unknown;

/** Options that every entry point takes. */
export interface ContextOptions {
  /** Called with each warning. The default is `console.warn`. */
  readonly onWarning?: (warning: Warning) => void;
  readonly onProgress?: (progress: Progress) => void;
  /** Called with each line that `trace` prints. The default is `console.log`. */
  readonly onTrace?: (line: string) => void;
  readonly signal?: AbortSignal;
  /** Stops the call with a `timeout` error after this many milliseconds. */
  readonly timeoutMs?: number;
  readonly limits?: Partial<Limits>;
  /** The most threads that a large pass may use. The default is one per core. */
  readonly threads?: number;
  /** Functions that formulas and scripts may call, by name. */
  readonly functions?: Readonly<Record<string, UserFunction>>;
}

export const contextOptionNames = [
  "onWarning",
  "onProgress",
  "onTrace",
  "signal",
  "timeoutMs",
  "limits",
  "threads",
  "functions",
] as const satisfies readonly (keyof ContextOptions)[];

/** What one call carries with it: its limits, its clock, and where its warnings go. */
export interface Context {
  readonly limits: Limits;
  readonly threads?: number;
  readonly functions: ReadonlyMap<string, UserFunction>;
  warn(code: WarningCode, message: string): void;
  trace(line: string): void;
  /** When the call must end, on the clock of `performance.now()`. */
  readonly deadline: number;
  /** Throws if the call is out of time or cancelled. Long loops call it about once a millisecond. */
  tick(progress?: Progress): void;
  /** Charges a vector of `length` numbers to the call's limits, before it is made. */
  allocate(length: number): void;
  readonly signal?: AbortSignal;
}

/** A limit that is not a number would compare as false, and so guard nothing. */
function checkContextOptions({ limits, timeoutMs, threads, onWarning, onProgress, onTrace }: ContextOptions): void {
  checkAmount("timeoutMs", timeoutMs);
  checkAmount("threads", threads);
  checkCallback("onWarning", onWarning);
  checkCallback("onProgress", onProgress);
  checkCallback("onTrace", onTrace);
  if (!limits) return;
  checkOptions("limits", limits, Object.keys(defaultLimits));
  for (const [name, limit] of Object.entries(limits)) checkAmount(`limits.${name}`, limit ?? NaN);
}

function checkAmount(option: string, value: unknown): void {
  if (value === undefined || (typeof value === "number" && value >= 0)) return;
  throw new TildefitError("bad-argument", `${option} must be a number from 0.`);
}

function checkCallback(option: string, value: unknown): void {
  if (value === undefined || typeof value === "function") return;
  throw new TildefitError("bad-argument", `${option} must be a function.`);
}

/** Starts the clock of one call. */
export function createContext(options: ContextOptions = {}): Context {
  const { signal, timeoutMs, threads, onProgress, onTrace = console.log } = options;
  const { onWarning = ({ message }: Warning): void => console.warn(`Warning: ${message}`) } = options;
  checkContextOptions(options);
  const limits = options.limits ? { ...defaultLimits, ...options.limits } : defaultLimits;
  const deadline = timeoutMs === undefined ? Infinity : performance.now() + timeoutMs;
  let bytes = 0;
  return {
    limits,
    threads,
    signal,
    deadline,
    functions: new Map(Object.entries(options.functions ?? {})),
    warn: (code, message) => onWarning({ code, message: printable(message) }),
    trace: (line) => onTrace(printable(line)),
    tick(progress) {
      if (progress) onProgress?.(progress);
      if (signal?.aborted) throw new TildefitError("cancelled", "The call was cancelled.", { cause: signal.reason });
      if (deadline < Infinity && performance.now() > deadline) {
        throw new TildefitError("timeout", `The call ran past its time limit of ${timeoutMs} ms.`);
      }
    },
    allocate(length) {
      countSteps(length);
      checkLimit(limits, "vectorLength", length, "elements in one vector");
      checkLimit(limits, "allocation", (bytes += 8 * length), "bytes allocated");
    },
  };
}

/** A context that also keeps its warnings in `kept`, each once. */
export function keepingWarnings(context: Context, kept: Warning[]): Context {
  return {
    ...context,
    warn(code, text) {
      const message = printable(text);
      if (kept.some((warning) => warning.message === message)) return;
      kept.push({ code, message });
      context.warn(code, message);
    },
  };
}

/** A context for inner fits, whose warnings and trace are no news to the user. */
export function quiet(context: Context): Context {
  return { ...context, warn: () => undefined, trace: () => undefined };
}
