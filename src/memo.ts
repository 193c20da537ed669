/** `derive`, worked out once for each object, and kept as long as that object lives. Its results must not be changed. */
export function memoized<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined && !known.has(key)) known.set(key, (value = derive(key)));
    return value as V;
  };
}
