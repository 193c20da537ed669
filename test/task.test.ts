import { afterEach, beforeEach, expect, test, vi } from "vitest";
import * as tf from "../src";
import { createRandom } from "../src/numeric/random";

const random = createRandom(3);
const rows = Array.from({ length: 25_000 }, (_, row) => {
  const x = random.uniform() * 4 - 2;
  return {
    x,
    gaps: row % 17 === 0 ? null : random.uniform(),
    g: "abcd"[random.below(4)],
    k: random.below(5),
    day: `2020-01-${10 + random.below(20)}`,
    y: x + random.uniform() + (row % 3 === 0 ? 5 : 0),
    events: Math.floor(-Math.log(random.uniform()) * Math.exp(x / 2)),
  };
});
const quietly = { onWarning: () => undefined };

// A clock that moves a millisecond when it is read makes the pauses the same on any machine.
beforeEach(() => {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now++);
});
afterEach(() => void vi.restoreAllMocks());

/** The result of some work, and the turns of the event loop while it ran. */
async function counted<T>(work: () => Promise<T>, onTurn?: (turn: number) => unknown): Promise<[T, number]> {
  let [turns, isRunning] = [0, true];
  const turn = () => isRunning && (turns++, onTurn?.(turns), setImmediate(turn));
  setImmediate(turn);
  try {
    return [await work(), turns];
  } finally {
    isRunning = false;
  }
}

const calls = [
  "lm(y ~ poly(x, 2) + gaps + g + factor(k) + day, subset = x > -1.5, na.action = na.exclude)",
  "glm(g ~ scale(x) + cut(x, 3) + paste(k > 2, gaps > 0.5), binomial, weights = k)",
  "zeroinfl(events ~ x | g)",
  "glm(y ~ x, mixture(gaussian, k = 2))",
];

test.each(calls)("%s lets the event loop turn, and gives the bits of fit", async (call) => {
  const [model, turns] = await counted(() => tf.fitAsync(call, rows, quietly));
  const wanted = tf.fit(call, rows, quietly);
  expect(turns).toBeGreaterThan(5);
  expect(JSON.stringify(model)).toBe(JSON.stringify(wanted));
  expect(Buffer.from(model.fitted().buffer).equals(Buffer.from(wanted.fitted().buffer))).toBe(true);
});

test("an abort ends a fit within a turn, at any stage", async () => {
  const [, all] = await counted(() => tf.fitAsync(calls[0], rows, quietly));
  for (const at of [1, Math.round(all / 3), Math.round((2 * all) / 3)]) {
    const controller = new AbortController();
    const [error, turns] = await counted(
      () => tf.fitAsync(calls[0], rows, { signal: controller.signal }).catch((error: unknown) => error),
      (turn) => turn === at && controller.abort(),
    );
    expect(error).toMatchObject({ code: "cancelled" });
    expect(turns).toBeLessThanOrEqual(at + 1);
  }
});

test("fits that take turns keep their own results and their own deadlines", async () => {
  const options = { data: rows, family: tf.poisson };
  const [first, late, second] = await Promise.allSettled([
    tf.glmAsync("events ~ x + g", options),
    tf.glmAsync("events ~ x", { ...options, timeoutMs: 40 }),
    tf.glmAsync("events ~ gaps * g", options),
  ]);
  expect(late).toMatchObject({ reason: { code: "timeout" } });
  expect([first, second].map((result) => result.status === "fulfilled" && JSON.stringify(result.value))).toEqual([
    JSON.stringify(tf.glm("events ~ x + g", options)),
    JSON.stringify(tf.glm("events ~ gaps * g", options)),
  ]);
});

test("other Async functions pause too, and a synchronous fit inside one does not", async () => {
  const model = tf.glm("events ~ x + g", { data: rows, family: tf.poisson });
  let inner: tf.Model | undefined;
  const onProgress = () => void (inner ??= tf.lm("y ~ x", { data: rows }));
  const [table, turns] = await counted(() => tf.drop1Async(model, { onProgress }));
  expect(turns).toBeGreaterThan(1);
  expect(table.values).toEqual(tf.drop1(model).values);
  const cluster = "~ k + day";
  expect((await tf.vcovCLAsync(model, { cluster })).values).toEqual(tf.vcovCL(model, { cluster }).values);
  expect(inner?.nobs).toBe(rows.length);
});

test("a bad row in a later slice is named", async () => {
  const data = rows.with(20_000, { ...rows[0], x: Infinity });
  await expect(tf.lmAsync("y ~ x", { data })).rejects.toThrow("x is infinite in row 20001");
});
