import type { Context } from "../../context";
import type { Factor } from "../../data/column";
import { takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asTexts, textToNumber, type PlainColumn } from "../../expr/functions/coerce";
import { listOf } from "../../fitted/coefficients";
import { sparse, type Combination } from "../../likelihood/layout";
import { sumOf } from "../../numeric/sums";
import { checkChoice } from "../../suggest";
import { byColumnsOf, groupsOf, weightedSum, type Means } from "./means";
import type { Adjustment } from "./multiplicity";

/** Weights for the means of a group, by their positions in it. */
type NamedContrast = readonly [label: string, weights: Combination];

interface ContrastFamily {
  readonly adjust: Adjustment;
  /** `controls` are positions among the `levels`. */
  contrasts(levels: readonly string[], controls?: readonly number[]): NamedContrast[];
}

const between = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, i) => from + i);

/** The mean of some means less that of others. */
function difference(first: readonly number[], second: readonly number[], scale = 1): Combination {
  const weights = [...first.map(() => scale / first.length), ...second.map(() => -scale / second.length)];
  return { indices: [...first, ...second], weights };
}

const pair = (levels: readonly string[], i: number, j: number): NamedContrast => [
  `${levels[i]} - ${levels[j]}`,
  difference([i], [j]),
];

const againstControl = (standard: (count: number) => number): ContrastFamily => ({
  adjust: "dunnettx",
  contrasts(levels, controls = [standard(levels.length)]) {
    const names = controls.map((j) => levels[j]).join();
    const control = controls.length > 1 ? `avg(${names})` : names;
    const treated = [...levels.keys()].filter((i) => !controls.includes(i));
    return treated.map((i) => [`${levels[i]} - ${control}`, difference([i], controls)]);
  },
});

const DEGREES = ["linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6"];

const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? (a < 0n ? -a : a) : gcd(b, a % b));

/** Chebyshev's polynomials on equally spaced points, by their recurrence, in the smallest whole numbers. */
function polynomials(levels: readonly string[]): NamedContrast[] {
  const [count, indices] = [BigInt(levels.length), [...levels.keys()]];
  let [previous, current] = [indices.map(() => 0n), indices.map(() => 1n)];
  return DEGREES.slice(0, levels.length - 1).map((label, degree) => {
    const n = BigInt(degree);
    const next = (x: number): bigint =>
      ((2n * n + 1n) * (BigInt(2 * x + 1) - count) * current[x] - n * (count ** 2n - n ** 2n) * previous[x]) / (n + 1n);
    [previous, current] = [current, indices.map(next)];
    const divisor = current.reduce(gcd);
    const used = indices.filter((x) => current[x] !== 0n);
    return [label, { indices: used, weights: used.map((x) => Number(current[x] / divisor)) }];
  });
}

const effects = (scale: (count: number) => number): ContrastFamily => ({
  adjust: "fdr",
  contrasts: (levels) =>
    levels.map((level, i) => [`${level} effect`, difference([i], between(0, levels.length), scale(levels.length))]),
});

/** A contrast for each level but the first. */
const successive = (
  adjust: Adjustment,
  make: (levels: readonly string[], i: number) => NamedContrast,
): ContrastFamily => ({
  adjust,
  contrasts: (levels) => between(1, levels.length).map((i) => make(levels, i)),
});

const families = {
  pairwise: {
    adjust: "tukey",
    contrasts: (levels) => levels.flatMap((_, i) => between(i + 1, levels.length).map((j) => pair(levels, i, j))),
  },
  revpairwise: {
    adjust: "tukey",
    contrasts: (levels) => levels.flatMap((_, i) => between(0, i).map((j) => pair(levels, i, j))),
  },
  "trt.vs.ctrl": againstControl(() => 0),
  "trt.vs.ctrl1": againstControl(() => 0),
  "trt.vs.ctrlk": againstControl((count) => count - 1),
  dunnett: againstControl(() => 0),
  consec: successive("mvt", (levels, i) => pair(levels, i, i - 1)),
  mean_chg: successive("mvt", (levels, i) => [
    `${levels[i - 1]}|${levels[i]}`,
    difference(between(i, levels.length), between(0, i)),
  ]),
  helmert: successive("none", (levels, i) => [`${levels[i]} vs earlier`, difference([i], between(0, i), i)]),
  poly: { adjust: "none", contrasts: polynomials },
  eff: effects(() => 1),
  "del.eff": effects((count) => count / (count - 1)),
  identity: { adjust: "none", contrasts: (levels) => levels.map((level, i) => [level, difference([i], [])]) },
} satisfies Record<string, ContrastFamily>;

export type ContrastName = keyof typeof families;
export const contrastNames = Object.keys(families) as ContrastName[];

/** A family of contrasts by its name in emmeans, or weights under their labels. */
export type ContrastMethod = ContrastName | readonly (readonly [label: string, weights: ArrayLike<number>])[];

/** Which contrasts to take, beside their method. */
export interface ContrastChoice {
  /** The controls of `"trt.vs.ctrl"`, by label or by position from 0. */
  readonly ref?: string | number | readonly (string | number)[];
  /** Subtracts the other way. */
  readonly reverse?: boolean;
}

function familyOf(method: ContrastMethod, reverse = false): ContrastFamily {
  if (typeof method !== "string") return { adjust: "none", contrasts: (levels) => method.map(checked(levels)) };
  const name = checkChoice("method", method, contrastNames);
  const family: ContrastFamily = families[name];
  if (!reverse) return family;
  if (family.adjust === "tukey") return name === "pairwise" ? families.revpairwise : families.pairwise;
  if (family.adjust !== "dunnettx" && family.adjust !== "mvt") {
    throw new TildefitError("bad-argument", `The contrasts "${name}" have no reverse.`);
  }
  const turned = ([label, { indices, weights }]: NamedContrast): NamedContrast => [
    label.split(" - ").reverse().join(" - "),
    { indices, weights: Array.from(weights, (weight) => -weight) },
  ];
  return { ...family, contrasts: (...given) => family.contrasts(...given).map(turned) };
}

const checked =
  (levels: readonly string[]) =>
  ([label, given]: readonly [string, ArrayLike<number>]): NamedContrast => {
    const weights = Array.from(given);
    if (weights.length === levels.length && weights.every(Number.isFinite))
      return [label, sparse(Float64Array.from(weights))];
    const message = `The contrast "${label}" needs ${levels.length} finite weights, one for each of: ${listOf(levels)}.`;
    throw new TildefitError("bad-argument", message);
  };

/** As in emmeans, a number gets its column's name, and a level with a sign of arithmetic gets brackets. */
function levelLabels(columns: readonly (readonly [string, PlainColumn])[], count: number): string[] {
  const parts = columns.map(([column, values]) => {
    const texts = asTexts(values).map(String);
    return texts.every((text) => Number.isFinite(textToNumber(text))) ? texts.map((text) => column + text) : texts;
  });
  const labels = Array.from({ length: count }, (_, row) => parts.map((texts) => texts[row]).join(" "));
  return labels.map((label) => (/[-+*/]/.test(label) ? `(${label})` : label));
}

function controlsOf(ref: ContrastChoice["ref"], levels: readonly string[]): number[] | undefined {
  return ref === undefined
    ? ref
    : [ref].flat().map((control) => {
        if (typeof control !== "number")
          return levels.indexOf(levels.includes(`(${control})`) ? `(${control})` : checkChoice("ref", control, levels));
        if (control in levels) return control;
        throw new TildefitError("bad-argument", `ref is outside the ${levels.length} means.`);
      });
}

/** A factor whose levels are in the order that they come. */
export function inOrder(labels: readonly string[]): Factor {
  const codes = new Map([...new Set(labels)].map((label, code) => [label, code]));
  return {
    kind: "factor",
    codes: Int32Array.from(labels, (label) => codes.get(label)!),
    levels: [...codes.keys()],
    ordered: false,
  };
}

/** Contrasts among the means of each group of `by`. */
export function contrastsAmong(means: Means, method: ContrastMethod, choice: ContrastChoice, context: Context): Means {
  const { estimands, labels, scale, inference } = means;
  const [by, family] = [byColumnsOf(means), familyOf(method, choice.reverse)];
  if (choice.ref !== undefined && family.adjust !== "dunnettx") {
    throw new TildefitError("bad-argument", 'ref names the control of the method "trt.vs.ctrl".');
  }
  const names = levelLabels(
    [...labels].filter(([column]) => !by.includes(column)),
    estimands.length,
  );
  const made = groupsOf(means, by).flatMap((rows) => {
    const [levels, own] = [rows.map((row) => names[row]), rows.map((row) => estimands[row])];
    const count = family.adjust === "tukey" ? (rows.length * (rows.length - 1)) / 2 : rows.length;
    context.allocate(count * (2 * own[0].gradient.length + 64));
    return family.contrasts(levels, controlsOf(choice.ref, levels)).map(([label, weights]) => {
      const amounts = Array.from(weights.weights);
      const isDifference =
        Math.abs(sumOf(Float64Array.from(amounts))) <= 1e-8 * sumOf(Float64Array.from(amounts, Math.abs));
      return { label, row: rows[0], estimand: weightedSum(own, weights), isDifference };
    });
  });
  if (made.length === 0) throw new TildefitError("bad-argument", "A contrast needs two means or more in each group.");
  const rows = made.map(({ row }) => row);
  const ratios = made.every(({ isDifference }) => isDifference) ? scale?.ratios : undefined;
  const column = by.includes("contrast") ? "contrast1" : "contrast";
  return {
    ...means,
    estimands: made.map(({ estimand }) => estimand),
    labels: new Map<string, PlainColumn>([
      [column, inOrder(made.map(({ label }) => label))],
      ...by.map((name) => [name, takeRows(labels.get(name)!, rows)] as const),
    ]),
    heading: "estimate",
    scale: scale && (ratios ? { ...ratios, ratios, ofContrasts: column } : { name: scale.name, heading: "estimate" }),
    pairedWithin: family.adjust === "tukey" ? by : undefined,
    inference: { ...inference, infer: [false, true], adjust: family.adjust, null: 0 },
  };
}
