// What Chevrotain takes from lodash, on JavaScript's own methods. lodash's would add 10 kB gzipped to every bundle that
// parses a formula. Chevrotain 12 does without them, but needs Node 22.
const isList = (x) => Array.isArray(x) || typeof x === "string";
export const keys = (x) => Object.keys(x ?? {});
export const values = (x) => Object.values(x ?? {});

/** Each value of a list or an object, with its position or key. As in lodash, a hole in a list is visited. */
const pairs = (x) => (isList(x) ? Array.from(x, (value, i) => [value, i]) : keys(x).map((key) => [x[key], key]));

export const map = (x, f) => pairs(x).map(([value, key]) => f(value, key, x));
export const filter = (x, f) => pairs(x).flatMap(([value, key]) => (f(value, key, x) ? [value] : []));
export const reject = (x, f) => filter(x, (...args) => !f(...args));
export const find = (x, f) => pairs(x).find(([value, key]) => f(value, key, x))?.[0];
export const some = (x, f) => pairs(x).some(([value, key]) => f(value, key, x));
export const every = (x, f) => !some(x, (...args) => !f(...args));
export const forEach = (x, f) => (some(x, (...args) => f(...args) === false), x);
export const reduce = (x, f, start) => pairs(x).reduce((sum, [value, key]) => f(sum, value, key, x), start);
export const flatMap = (x, f) => map(x, f).flat();
export const pickBy = (x, f) => Object.fromEntries(Object.entries(x).filter(([key, value]) => f(value, key)));
export const groupBy = (x, f) => reduce(x, (groups, value) => ((groups[f(value)] ??= []).push(value), groups), {});
export const includes = (x, wanted) => (isList(x) ? x : values(x)).includes(wanted);

export const compact = (list) => filter(list, Boolean);
export const difference = (list, others) => filter(list, (item) => !includes(others, item));
export const drop = (list, count = 1) => list?.slice(count) ?? [];
export const dropRight = (list, count = 1) => list?.slice(0, Math.max(list.length - count, 0)) ?? [];
export const first = (list) => list?.[0];
export const last = (list) => list?.at(-1);
export const flatten = (list) => list?.flat() ?? [];
export const indexOf = (list, item) => list?.indexOf(item) ?? -1;
export const uniq = (list) => [...new Set(list)];

export const { assign } = Object;
export const { isArray } = Array;
export const isFunction = (x) => typeof x === "function";
export const isObject = (x) => Object(x) === x;
export const isRegExp = (x) => x instanceof RegExp;
export const isString = (x) => typeof x === "string";
export const isUndefined = (x) => x === undefined;
export const isEmpty = (x) => (isList(x) ? x : keys(x)).length === 0;
export const has = (x, key) => Object.hasOwn(x ?? {}, key);
export const clone = (x) =>
  isArray(x) ? x.slice() : isObject(x) ? assign(Object.create(Object.getPrototypeOf(x)), x) : x;
export const defaults = (x, others) =>
  assign(
    Object(x),
    pickBy(others, (_, key) => x?.[key] === undefined),
  );
export const identity = (x) => x;
export const noop = () => {};
export const upperFirst = (text) => text.charAt(0).toUpperCase() + text.slice(1);
