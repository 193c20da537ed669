import { lengthOf } from "../../data/column";
import { takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { fromOne, recycledAt } from "../../expr/functions/coerce";
import { sortedRows } from "../../numeric/ordering";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtin, type Builtins } from "../builtin";
import { positionsTo } from "../convert";
import { Twister } from "../twister";
import { integerValue, numberValue, type Value } from "../value";

/** As in R, the generator's state is a variable, so it passes from one run to the next. */
const STATE = ".Random.seed";

/** Whether the script has set a seed, or drawn a random number. */
export const hasRandomState = ({ environment }: Arguments): boolean => environment.global.find(STATE) !== undefined;

export function drawing<T>(args: Arguments, draw: (random: Twister) => T): T {
  const { global } = args.environment;
  const saved = global.find(STATE);
  const random = new Twister(saved?.kind === "number" ? saved.values : Math.random() * 2 ** 32);
  const result = draw(random);
  global.variables.set(STATE, numberValue(random.state));
  return result;
}

/** A parameter's name, its default if it has one, and what it may be. */
type Parameter = readonly [name: string, fallback: number | undefined, allowed?: "positive" | "probability"];

function distribution(
  parameters: Parameter[],
  draw: (random: Twister, first: number, second: number, third: number) => number,
  wrap = numberValue,
): Builtin {
  return builtin(["n", ...parameters.map(([name]) => name)].join(", "), (args) => {
    const length = lengthOf(args.vector("n")) === 1 ? args.count("n") : lengthOf(args.vector("n"));
    const columns = parameters.map(([name, fallback, allowed]) => {
      const values = fallback === undefined || args.has(name) ? args.numbers(name) : Float64Array.of(fallback);
      const isValid = (value: number): boolean =>
        Number.isFinite(value) && (!allowed || value >= 0) && (allowed !== "probability" || value <= 1);
      const wanted = { positive: "finite and not negative", probability: "from 0 to 1", none: "finite" }[
        allowed ?? "none"
      ];
      return values.length > 0 && values.every(isValid) ? values : args.refuse(name, wanted);
    });
    args.context.allocate(length);
    const [first, second = first, third = first] = columns;
    return drawing(args, (random) => {
      const values = new Float64Array(length);
      for (let row = 0; row < length; row++) {
        if (row % 4096 === 0) args.context.tick();
        values[row] = draw(random, recycledAt(first, row), recycledAt(second, row), recycledAt(third, row));
      }
      return wrap(values);
    });
  });
}

/** The first place at which rising sums reach `target`, or else the last. */
function firstReaching(sums: Float64Array, target: number): number {
  let low = 0;
  for (let high = sums.length - 1; low < high;) {
    const middle = (low + high) >>> 1;
    if (sums[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function plainSample(random: Twister, count: number, size: number, replace: boolean): Int32Array {
  const rows = new Int32Array(size);
  const pool = replace ? undefined : positionsTo(count);
  for (let i = 0; i < size; i++) {
    const place = random.below(count);
    rows[i] = pool ? pool[place] : place;
    if (pool) pool[place] = pool[--count];
  }
  return rows;
}

/** Draws by inversion, from the likeliest value down. */
function weightedSample(
  random: Twister,
  weights: Float64Array,
  size: number,
  replace: boolean,
  args: Arguments,
): Int32Array {
  const order = Array.from(sortedRows([weights], true)).filter((i) => weights[i] > 0);
  if (order.length < (replace ? 1 : size) || !weights.every((weight) => weight >= 0))
    args.refuse("prob", "enough weights, none negative");
  let total = weights.reduce((sum, weight) => sum + weight, 0);
  if (replace) {
    let sum = 0;
    const sums = Float64Array.from(order, (i) => (sum += weights[i]));
    return new Int32Array(size).map((_, i) => {
      if (i % 4096 === 0) args.context.tick();
      return order[firstReaching(sums, random.uniform() * total)];
    });
  }
  return new Int32Array(size).map(() => {
    args.context.tick();
    let [rest, place] = [random.uniform() * total, 0];
    while (place < order.length - 1 && (rest -= weights[order[place]]) > 0) place++;
    total -= weights[order[place]];
    return order.splice(place, 1)[0];
  });
}

function sample(args: Arguments): Value {
  const given = args.vector("x");
  const isCount = given.kind === "number" && given.values.length === 1 && given.values[0] >= 1;
  const count = isCount ? args.count("x") : lengthOf(given);
  const size = args.optional("size", "count") ?? count;
  const replace = args.optional("replace", "flag") ?? false;
  if (size > count && (!replace || count === 0)) {
    throw new TildefitError("bad-argument", `sample() cannot take ${size} of ${count} values without replace = TRUE.`);
  }
  args.context.allocate(size + count);
  const weights = args.optional("prob", "numbers");
  if (weights && weights.length !== count) args.refuse("prob", `${count} numbers`);
  const rows = drawing(args, (random) =>
    weights ? weightedSample(random, weights, size, replace, args) : plainSample(random, count, size, replace),
  );
  return isCount ? fromOne(rows) : takeRows(given, rows);
}

/** Random numbers. */
export const random: Builtins = {
  "set.seed": command("seed", (args) =>
    args.environment.global.variables.set(STATE, numberValue(new Twister(args.number("seed")).state)),
  ),
  sample: builtin("x, size, replace, prob", sample),
  runif: distribution(
    [
      ["min", 0],
      ["max", 1],
    ],
    (random, min, max) => min + (max - min) * random.uniform(),
  ),
  rnorm: distribution(
    [
      ["mean", 0],
      ["sd", 1, "positive"],
    ],
    (random, mean, sd) => mean + sd * random.normal(),
  ),
  rlnorm: distribution(
    [
      ["meanlog", 0],
      ["sdlog", 1, "positive"],
    ],
    (random, mean, sd) => Math.exp(mean + sd * random.normal()),
  ),
  rexp: distribution([["rate", 1, "positive"]], (random, rate) => random.exponential() / rate),
  rgamma: distribution(
    [
      ["shape", undefined, "positive"],
      ["rate", 1, "positive"],
      ["scale", 1, "positive"],
    ],
    (random, shape, rate, scale) => (random.gamma(shape) * scale) / rate,
  ),
  rpois: distribution([["lambda", undefined, "positive"]], (random, mean) => random.poisson(mean), integerValue),
  rbinom: distribution(
    [
      ["size", undefined, "positive"],
      ["prob", undefined, "probability"],
    ],
    (random, size, prob) => random.binomial(Math.round(size), prob),
    integerValue,
  ),
};
