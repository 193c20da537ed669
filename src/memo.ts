/** `derive`, worked out once for each object, and kept as long as that object lives. Its results must not be changed. */
export function memoized<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined && !known.has(key)) known.set(key, (value = derive(key)));
    return value as V;
  };
}

interface Branch<K extends object, V> {
  readonly next: WeakMap<K, Branch<K, V>>;
  value?: V;
}

/** The same for a list of objects: it is worked out once for these very items, whichever array holds them. */
export function memoizedByItems<K extends object, V>(derive: (items: readonly K[]) => V): (items: readonly K[]) => V {
  const root: Branch<K, V> = { next: new WeakMap() };
  return (items) => {
    let branch = root;
    for (let i = 0; i < items.length; i++) {
      let next = branch.next.get(items[i]);
      if (!next) branch.next.set(items[i], (next = { next: new WeakMap() }));
      branch = next;
    }
    return (branch.value ??= derive(items));
  };
}

const retired = new Map<string, object>();

/**
 * Empties an object that is finished with, and keeps the shell. V8 discards the code that it compiled for a shape of
 * object once the last one is collected, and would compile it again for the next fit.
 */
export function retire(instance: object): void {
  for (const [key, value] of Object.entries(instance)) if (typeof value === "object") Reflect.set(instance, key, null);
  retired.set(Object.keys(instance).join(), instance);
}
