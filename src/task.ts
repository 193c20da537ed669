import { TildefitError } from "./errors";

/**
 * Work that may have to wait: for data, or for the event loop to have a turn. It yields only promises, and under
 * `runSync` over rows in memory it never yields, so the same code serves `fit` and `fitAsync`.
 */
export type Task<T> = Generator<Promise<unknown>, T, unknown>;

/** Inside a task, `yield* wait(promise)` is `await promise`. */
export function* wait<T>(promise: Promise<T>): Task<T> {
  return (yield promise) as T;
}

/**
 * A task whose result is `change` of another's. Use it in place of a generator made inside a function that runs often:
 * each of those has a prototype of its own, which takes V8 some 20 µs.
 */
export function* mapTask<T, U>(task: Task<T>, change: (result: T) => U): Task<U> {
  return change(yield* task);
}

/** A task whose result is already known. */
export function* done<T>(result: T): Task<T> {
  return result;
}

/** How long an asynchronous task runs before the event loop has a turn. */
const TIME_SLICE_MS = 8;
/** Rows between two looks at the clock, outside passes. */
export const SLICE_ROWS = 4096;

/** When the code that is running should pause. Synchronous code never does. */
let pauseAt = Infinity;
let lastTurn: Promise<unknown> = Promise.resolve();

/** What a task is sent when it resumes from a pause. */
export const RESUMED = Symbol("resumed");

/** Whether work on so many rows should be cut up, so that it can pause. */
export const needsSlices = (rows: number): boolean => pauseAt < Infinity && rows > SLICE_ROWS;

/** A long loop in a task has `if (isPauseDue()) yield pause()`, at a point where it holds nothing that others need. */
export const isPauseDue = (): boolean => pauseAt < Infinity && performance.now() > pauseAt;

function onNextTurn(resolve: (value: typeof RESUMED) => void): void {
  // A timer waits a second in a hidden tab, and a message does not. Jest's jsdom has only timers.
  if (typeof MessageChannel !== "function") return void setTimeout(resolve, 0, RESUMED);
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => (port1.close(), resolve(RESUMED)));
  port1.start();
  port2.postMessage(0);
}

/** Lets the event loop turn. Paused tasks resume one to a turn, so that many together hold it no longer than one. */
export const pause = (): Promise<unknown> => (lastTurn = lastTurn.then(() => new Promise(onNextTurn)));

/** Does `work` on rows `from` up to `to`: on all at once, or in order on slices with pauses between them. */
export function* inSlices(length: number, work: (from: number, to: number) => void): Task<void> {
  if (!needsSlices(length)) return work(0, length);
  for (let from = 0; from < length; from += SLICE_ROWS) {
    work(from, Math.min(from + SLICE_ROWS, length));
    if (isPauseDue()) yield pause();
  }
}

/** Runs a task that has nothing to wait for. */
export function runSync<T>(task: Task<T>): T {
  const outer = pauseAt;
  pauseAt = Infinity;
  try {
    let step = task.next();
    while (!step.done) {
      step.value.catch(() => undefined);
      step = task.throw(
        new TildefitError("unsupported", "These rows are not in memory. Use the Async form of the call."),
      );
    }
    return step.value;
  } finally {
    pauseAt = outer;
  }
}

function pausingAt<T>(time: number, work: () => T): T {
  const outer = pauseAt;
  pauseAt = time;
  try {
    return work();
  } finally {
    pauseAt = outer;
  }
}

/** Runs any task. */
export async function runAsync<T>(task: Task<T>): Promise<T> {
  let sliceEnd = performance.now() + TIME_SLICE_MS;
  let resume = (): ReturnType<Task<T>["next"]> => task.next();
  for (;;) {
    const step = pausingAt(sliceEnd, resume);
    if (step.done) return step.value;
    let hasPaused = false;
    try {
      const value = await step.value;
      [resume, hasPaused] = [() => task.next(value), value === RESUMED];
    } catch (error) {
      resume = () => task.throw(error);
    }
    if (!hasPaused && performance.now() <= sliceEnd) continue;
    // A stream whose chunks are ready settles its promises without a turn of the event loop.
    if (!hasPaused) await pause();
    sliceEnd = performance.now() + TIME_SLICE_MS;
  }
}
