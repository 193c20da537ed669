import type { Context } from "./context";
import { copyOf } from "./numeric/pool";
import { reserveColumns } from "./numeric/shared";
import { sumOf } from "./numeric/sums";
import type { Task } from "./task";

/** A glance at a column takes about this many of its values. */
const GLANCE = 500;
/** With fewer numbers than this, sharing them saves less than the workers spend on letting go of them. */
const SHARED_FROM = 2 ** 21;

function looksFinite(values: Float64Array): boolean {
  let sum = 0;
  // An odd step keeps gaps in every other row from hiding.
  for (let row = 0, step = (values.length / GLANCE) | 1; row < values.length; row += step) sum += values[row];
  return Number.isFinite(sum);
}

/**
 * The two readings of its columns that a large fit puts off, since together they take as long as least squares itself.
 * One is the search for missing values, which a finite X'v makes needless. The other is the model's own copy, which
 * only this thread can make, and so is made during the first large pass, just ahead of the workers.
 */
export class Deferral {
  #unproved = new Set<Float64Array>();
  #mayPresume = true;
  #isRefuted = false;
  #columns: Float64Array[] = [];
  #borrowed = new Set<number>();
  #newShared?: () => Float64Array;

  /** A fit that `isWatched` calls the user's code all along, which may not see a false start nor change what is fitted. */
  constructor(
    private readonly hasWorkers: boolean,
    private readonly isWatched: boolean,
  ) {}

  /** Takes these columns to be finite, unless a glance shows otherwise or it is too late. */
  presumeFinite(columns: readonly Float64Array[]): boolean {
    const isPresumed = this.#mayPresume && !this.isWatched && columns.every(looksFinite);
    this.#mayPresume = false;
    if (isPresumed) this.#unproved = new Set(columns);
    return isPresumed;
  }

  /** For a fit that could not start again, as when it has drawn random numbers. */
  presumeNothing(): void {
    this.#mayPresume = false;
  }

  get isPresuming(): boolean {
    return this.#unproved.size > 0;
  }

  proveFinite(column: Float64Array): void {
    this.#unproved.delete(column);
  }

  /** Whether all that was presumed is true. It reads what is still unproved, and presumes nothing more. */
  holds(): boolean {
    this.#mayPresume = false;
    for (const column of this.#unproved) this.#isRefuted ||= !Number.isFinite(sumOf(column));
    this.#unproved.clear();
    return !this.#isRefuted;
  }

  /** Abandons the work in hand unless it `holds`. */
  confirm(): void {
    if (!this.holds()) throw new Error("A column that was presumed finite is not.");
  }

  /** Before the fit returns, these slots of `columns` are replaced by copies. */
  copyLater(columns: Float64Array[], slots: readonly number[]): void {
    this.#copyRest();
    [this.#columns, this.#borrowed] = [columns, new Set(slots)];
    const length = columns[0]?.length ?? 0;
    const isShared = this.hasWorkers && slots.length * length >= SHARED_FROM;
    this.#newShared = isShared ? reserveColumns(slots.length, length) : undefined;
    if (this.isWatched) this.#copyRest();
  }

  /** `columns`, with room that workers can read in place of each of `slots` that is still borrowed; or else nothing. */
  emptyCopies(columns: readonly Float64Array[], slots: readonly number[]): Float64Array[] | undefined {
    const due = columns === this.#columns ? slots.filter((slot) => this.#borrowed.has(slot)) : [];
    if (due.length === 0 || !this.#newShared) return undefined;
    const copies = [...columns];
    for (const slot of due) copies[slot] = this.#newShared();
    return copies;
  }

  /** Takes back `emptyCopies` once they are filled. */
  adopt(copies: readonly Float64Array[]): void {
    for (const slot of this.#borrowed) if (copies[slot] !== this.#columns[slot]) this.#replace(slot, copies[slot]);
  }

  /** Does all that was put off. */
  finish(): void {
    this.confirm();
    this.#copyRest();
  }

  #copyRest(): void {
    for (const slot of this.#borrowed) {
      const shared = this.#newShared?.();
      shared?.set(this.#columns[slot]);
      this.#replace(slot, shared ?? copyOf(this.#columns[slot]));
    }
  }

  #replace(slot: number, copy: Float64Array): void {
    if (this.#unproved.delete(this.#columns[slot])) this.#unproved.add(copy);
    this.#columns[slot] = copy;
    this.#borrowed.delete(slot);
  }
}

/** Does `work` with a deferral, and again without if it presumed wrongly. No warning or trace comes before that is known. */
export function* deferring<T>(context: Context, hasWorkers: boolean, work: (context: Context) => Task<T>): Task<T> {
  const deferral = new Deferral(hasWorkers, context.hasProgress || context.functions.size > 0);
  try {
    const result = yield* work({
      ...context,
      deferral,
      warn: (code, message) => (deferral.finish(), context.warn(code, message)),
      trace: (line) => (deferral.finish(), context.trace(line)),
    });
    deferral.finish();
    return result;
  } catch (error) {
    if (deferral.holds()) throw error;
    return yield* work(context);
  }
}
