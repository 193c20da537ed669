import { TildefitError } from "./errors";

/**
 * Work that may have to wait for data. It yields only promises, so over rows in memory it never yields, and the same
 * code serves `fit` and `fitAsync`.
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

/** Runs a task that has nothing to wait for. */
export function runSync<T>(task: Task<T>): T {
  let step = task.next();
  while (!step.done) {
    step.value.catch(() => undefined);
    step = task.throw(
      new TildefitError("unsupported", "These rows are not in memory. Use the Async form of the call."),
    );
  }
  return step.value;
}

/** Runs any task. */
export async function runAsync<T>(task: Task<T>): Promise<T> {
  let step = task.next();
  while (!step.done) {
    step = await step.value.then(
      (value) => task.next(value),
      (error: unknown) => task.throw(error),
    );
  }
  return step.value;
}
