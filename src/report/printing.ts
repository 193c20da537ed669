/** The method by which `console.log` shows an object in Node. */
export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** Plain data that `console.log` and `String` show as R would. */
export type Printed<T> = T & { toString(): string };

/** Gives `data` its printed form, hidden from JSON and from loops over its keys. */
export function printing<T extends object>(data: T, text: () => string): Printed<T> {
  return Object.defineProperties(data, { toString: { value: text }, [INSPECT]: { value: text } });
}

/** Whether a result has a printed form of its own. */
export const prints = (data: object): boolean => Object.hasOwn(data, INSPECT);
