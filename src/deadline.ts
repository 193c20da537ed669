// A loop deep in sorting or formatting has no context to ask for the time. Such loops never wait, so the call whose
// code is running lends them its clock, and its limit on threads.

import { RESUMED, type Task } from "./task";

interface Call {
  readonly threads?: number;
  tick(): void;
}

/** A step is the work on one element of a vector: from a few nanoseconds to a microsecond. */
const STEPS_PER_TICK = 4096;

let running: Call | undefined;
let steps = 0;

/** Does synchronous `work`, during which `countSteps` answers to this call's `timeoutMs` and `signal`. */
export function underDeadline<T>(call: Call, work: () => T): T {
  const outer = running;
  running = call;
  try {
    return work();
  } finally {
    running = outer;
  }
}

/** The same for a task, between its waits. */
export function* taskUnderDeadline<T>(call: Call, task: Task<T>): Task<T> {
  let resume = (): ReturnType<Task<T>["next"]> => task.next();
  for (;;) {
    const step = underDeadline(call, resume);
    if (step.done) return step.value;
    try {
      const value = yield step.value;
      if (value === RESUMED) call.tick();
      resume = () => task.next(value);
    } catch (error) {
      resume = () => task.throw(error);
    }
  }
}

/** The `threads` that the running call may use. Outside a call nobody has allowed any. */
export const threadsOfCall = (): number | undefined => (running ? running.threads : 1);

/** Throws if the running call is out of time or cancelled. */
export function checkDeadline(): void {
  steps = 0;
  running?.tick();
}

/** The same for inner loops: it looks at the clock only once in some thousands of steps. */
export function countSteps(count = 1): void {
  if ((steps += count) >= STEPS_PER_TICK) checkDeadline();
}
