const bits = new DataView(new ArrayBuffer(8));

/**
 * 64 bits that change with any value in some JSON, and not with its spacing or the order of its keys, which databases
 * and formatters alter. It finds accidents; it is no signature. Its definition is part of format 1.
 */
export function checksumOf(json: unknown): string {
  let [first, second] = [0x811c9dc5, 0x1b873593];
  // Each step is one-to-one in the state and in the word, so no change of a single word goes unseen.
  const add = (word: number): void => {
    first = Math.imul(first ^ word, 0x9e3779b1);
    first ^= first >>> 15;
    second = Math.imul(second ^ word, 0x85ebca6b);
    second ^= second >>> 13;
  };
  const pending = [json];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "number") {
      // JSON has no negative zero.
      bits.setFloat64(0, value + 0);
      add(1);
      add(bits.getInt32(0));
      add(bits.getInt32(4));
    } else if (typeof value === "string") {
      add(2);
      add(value.length);
      for (let i = 0; i < value.length; i++) add(value.charCodeAt(i));
    } else if (typeof value === "object" && value !== null) {
      const items = Array.isArray(value) ? value : sortedEntries(value);
      add(Array.isArray(value) ? 3 : 4);
      add(items.length);
      for (const item of items) pending.push(item);
    } else add(typeof value === "boolean" ? 5 + Number(value) : 7);
  }
  return [first, second].map((hash) => (hash >>> 0).toString(16).padStart(8, "0")).join("");
}

/** Keys and values in turn. A field that is `undefined` or `null` counts as absent. */
function sortedEntries(object: object): unknown[] {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined && value !== null);
  return entries.sort(([a], [b]) => (a < b ? -1 : 1)).flat();
}
