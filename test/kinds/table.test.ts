import { describe, expect, test } from "vitest";
import { checkCall, fit, fitAsync, loadModel, TildefitError, type ColumnDescription, type Model } from "../../src";
import { registered } from "../../src/kinds";
import { scorer } from "../predict/bundled";
import { rowsOf, simulate, tableOf } from "../sql/duckdb";
import { examples } from "./examples";
import { methods, quietly } from "./methods";

await simulate("every_kind", 600);
const data = await rowsOf("SELECT * FROM every_kind");

const columns = Object.entries(data).map(([name, [first]]): ColumnDescription => {
  return { name, type: typeof first === "string" ? "text" : typeof first === "boolean" ? "logical" : "number" };
});

async function* inHalves() {
  for (const part of ["LIMIT 250", "OFFSET 250"]) yield await rowsOf(`SELECT * FROM every_kind ${part}`);
}

const sources: Record<string, (call: string, inMemory: Model) => Model | Promise<Model>> = {
  stream: (call) => fitAsync(call, inHalves, quietly),
  database: (call) => fitAsync(call, tableOf("every_kind"), quietly),
  saved: (_, inMemory) => loadModel(JSON.stringify(inMemory)),
  scorer: (_, inMemory) => scorer.loadModel(JSON.stringify(inMemory)) as unknown as Model,
};

/** The scorer has only `predict` of new rows, and must give all of that which a loaded model gives. */
const isScored = (name: string): boolean => /^(predict(?!: terms)(:|$)|inputs$)/.test(name);

const REFUSED = Symbol("refused");

/** What some work gives. The only failure allowed is a refusal, which says what the model or its source lacks. */
async function attempt<T>(work: () => T | Promise<T>): Promise<T | typeof REFUSED> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TildefitError && ["unsupported", "no-rows"].includes(error.code)) return REFUSED;
    throw error;
  }
}

function numbersIn(value: unknown): number[] {
  if (typeof value === "number" || typeof value === "boolean") return [Number(value)];
  // The examples' classes are named by numerals.
  if (typeof value === "string") return /^\d$/.test(value) ? [Number(value)] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(numbersIn) : [];
}

describe.each(registered.map(({ kind }) => kind.name))("%s", (kind) => {
  test("works or refuses, and gives the same from every source of rows", async () => {
    const model = fit(examples[kind], data, quietly);
    expect(model.kind).toBe(kind);
    expect(checkCall(examples[kind], columns)).toEqual([]);
    const inMemory = new Map<string, number[]>();
    for (const [name, method] of Object.entries(methods)) {
      const result = await attempt(() => method(model, data));
      if (result === REFUSED) continue;
      inMemory.set(name, numbersIn(result));
      expect(
        inMemory.get(name)!.some((x) => Number.isFinite(x) && x !== 0),
        name,
      ).toBe(true);
    }

    const lines = [
      `memory refuses: ${Object.keys(methods)
        .filter((name) => !inMemory.has(name))
        .join(", ")}`,
    ];
    let refusedWhenSaved = new Set<string>();
    for (const [source, make] of Object.entries(sources)) {
      const other = await attempt(() => make(examples[kind], model));
      const refused: string[] = other === REFUSED ? ["the fit"] : [];
      for (const [name, wanted] of other === REFUSED ? [] : inMemory) {
        if (source === "scorer" && (!isScored(name) || refusedWhenSaved.has(name))) continue;
        const result = await attempt(() => methods[name](other as Model, data));
        if (result === REFUSED) refused.push(name);
        else {
          const isClose = (x: number, i: number) => Math.abs(x - wanted[i]) <= 1e-3 * Math.abs(wanted[i]) + 1e-6;
          expect(
            numbersIn(result).map((x, i) => (isClose(x, i) ? wanted[i] : x)),
            `${name}, ${source}`,
          ).toEqual(wanted);
        }
      }
      // What memory refuses, a stream refuses too, and not as some other error.
      if (source === "stream" && other !== REFUSED) {
        for (const name of Object.keys(methods).filter((one) => !inMemory.has(one)))
          expect(await attempt(() => methods[name](other, data)), `${name}, stream`).toBe(REFUSED);
      }
      if (source === "saved") refusedWhenSaved = new Set(refused);
      if (source === "scorer") expect(refused, "what the scorer refuses").toEqual([]);
      else lines.push(`${source} also refuses: ${refused.join(", ")}`);
    }
    // What works today goes on working.
    await expect(`${lines.map((line) => line.trim()).join("\n")}\n`).toMatchFileSnapshot(`refusals/${kind}.txt`);
  });
});
