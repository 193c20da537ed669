import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { template } from "../expr/substitute";
import { predictorOf, type Family, type Parameter } from "../families/family";
import { observedLoss, priorWeightOf } from "../families/loss";
import { linearPredictorOf } from "../fitted/coefficients";
import type { LinearPredictor } from "../fitted/fit";
import { constantBasis, constantDesign, type Basis } from "../likelihood/basis";
import { sums, type Rows } from "../likelihood/pass";
import type { Columns } from "../likelihood/problem";
import { reweighted } from "../likelihood/rewritten";
import { number } from "../parser/expr";
import type { Task } from "../task";
import { guessesOf, type Control } from "./control";
import type { Start } from "./run";
import {
  constantStart,
  GUESS,
  guessOf,
  linkOf,
  project,
  startingEta,
  startVariables,
  type Guess,
  type Projection,
} from "./starts";

/** A family, and what drives each of its parameters. */
export interface FamilyModel {
  readonly family: Family;
  /** A parameter with a gap here is a constant. */
  readonly designs: readonly (Design | undefined)[];
  /** What the names of each design's coefficients start with: by default nothing for the first, and `sigma_` and so on. */
  readonly prefixes?: readonly (string | undefined)[];
  /** Every column of each parameter's design, aliased or not. */
  readonly bases: readonly Basis[];
  /** Of the response. */
  readonly mean: number;
}

/** A linear predictor to start near, for some of the parameters. */
export type Guesses = readonly (Guess | undefined)[];

/** What a first parameter with no starting values of its own may be: a mean, a rate, or the mean of a logarithm. */
const ROLES = ["(y + .mean) / 2", "2 / (y + .mean)", "log(y)"];
/** The values at which the other parameters are first tried. */
const CONSTANTS = [1, 0.5, 3, 10, 100, 1e-3, 1e4, 0, -1, 1e8, 1e-8];
/** A constant is moved only while each step gains this much a row, which keeps it off the plateau of a limit. */
const WORTHWHILE = 0.01;

export const prefixOf = ({ family, prefixes }: Pick<FamilyModel, "family" | "prefixes">, k: number): string =>
  prefixes?.[k] ?? (k === 0 ? "" : `${family.parameters[k].name}_`);

const columnsOf = ({ bases, designs }: FamilyModel, k: number): Columns => ({
  basis: bases[k],
  offset: designs[k]?.offset,
});

const guessAt = (model: FamilyModel, k: number, { rank, at }: Projection): Guess => ({
  ...columnsOf(model, k),
  basis: rank.basis,
  coefficients: at,
});

/** Minus the log-likelihood, or infinity where it has no value. */
function* valueAt(rows: Rows, { family }: FamilyModel, guesses: readonly Guess[]): Task<number> {
  const predictors = guesses.map((guess, k) => ({ ...guess, name: predictorOf(k).name }));
  const [value] = yield* sums(rows, [observedLoss(family).value], { predictors });
  return Number.isFinite(value) ? value : Infinity;
}

/** The user's `start`, or a parent model's predictors, as a guess for each parameter that they reach. */
export function givenGuesses(model: FamilyModel, control: Control): Guesses {
  if (!control.start) return guessesOf(control);
  const left = [...control.start];
  const guesses = model.family.parameters.map(({ name, link }, k) => {
    const design = model.designs[k];
    if (left.length === 0 && (k > 0 || !design)) return undefined;
    if (design) return guessOf(left.splice(0, design.columns.length), design, columnsOf(model, k));
    const eta = linkOf(link, left.shift() as number);
    if (Number.isFinite(eta)) return { basis: constantBasis, coefficients: [eta] };
    throw new TildefitError("bad-argument", `The start of ${name} is outside the range of its ${link.name} link.`);
  });
  if (left.length === 0) return guesses;
  throw new TildefitError("bad-argument", `start has ${left.length} more numbers than the model has parameters.`);
}

/** The coefficients nearest to a guess, or else to the parameter's starting values, or else to an eta of zero. */
function projected(
  rows: Rows,
  model: FamilyModel,
  k: number,
  guess?: Guess,
  parameter = model.family.parameters[k],
): Task<Projection | undefined> {
  const relevant = parameter.relevance ? reweighted(rows, parameter.relevance) : rows;
  const target = guess ? GUESS : parameter.start ? startingEta(parameter) : number(0);
  return project(relevant, columnsOf(model, k), target, startVariables(model.mean, guess), priorWeightOf(model.family));
}

/** The same for every parameter but the first, whose range the response decides, so that its start may well fail. */
function* projectedOthers(rows: Rows, model: FamilyModel, guesses: Guesses): Task<Projection[]> {
  const projections: Projection[] = [];
  for (const [k, { name }] of [...model.family.parameters.entries()].slice(1)) {
    const projection = yield* projected(rows, model, k, guesses[k]);
    if (!projection) throw new TildefitError("bad-family", `The start of ${name} is outside the range of its link.`);
    projections.push(projection);
  }
  return projections;
}

/**
 * Guesses the parameters that have no starting values, from a few rows. The units of the response are unknown, so it
 * tries each role for the first parameter, and moves each of the others, as a constant, to where it fits best.
 */
export function* searchGuesses(few: Rows, model: FamilyModel, given: Guesses): Task<Guesses> {
  const { parameters } = model.family;
  const open = [...parameters.keys()].filter((k) => !given[k] && !parameters[k].start);
  if (open.length === 0) return given;
  const others = (yield* projectedOthers(few, model, given)).map((projection, k) => guessAt(model, k + 1, projection));
  const constants = open.filter((k) => k > 0 || !model.designs[k]);
  const [first] = parameters;
  const roles: Parameter[] =
    open[0] === 0 ? [...ROLES.map((role) => ({ ...first, start: template(role) })), first] : [first];
  let best = { guesses: given, value: Infinity };
  for (const role of roles) {
    const projection = yield* projected(few, model, 0, given[0], role);
    const found =
      projection && (yield* searchConstants(few, model, [guessAt(model, 0, projection), ...others], constants));
    if (found && found.value < best.value) best = found;
  }
  return parameters.map((_, k) => (open.includes(k) ? best.guesses[k] : given[k]));
}

/** Finds values of the constants at which there is a likelihood, and then scales each in turn by e while that pays. */
function* searchConstants(
  few: Rows,
  model: FamilyModel,
  from: readonly Guess[],
  constants: readonly number[],
): Task<{ guesses: Guesses; value: number }> {
  const { parameters } = model.family;
  const moved = (guesses: readonly Guess[], k: number, eta: number): readonly Guess[] =>
    Number.isFinite(eta) ? guesses.with(k, { ...guesses[k], basis: constantBasis, coefficients: [eta] }) : guesses;
  let [guesses, value] = [from, Infinity];
  for (const constant of constants.length > 0 ? CONSTANTS : [0]) {
    guesses = constants.reduce((all, k) => moved(all, k, linkOf(parameters[k].link, constant)), from);
    value = yield* valueAt(few, model, guesses);
    if (value < Infinity) break;
  }
  const least = WORTHWHILE * (yield* sums(few, [priorWeightOf(model.family)]))[0];
  for (let sweep = 0, before = Infinity; sweep < 3 && before - value > least; sweep++) {
    before = value;
    for (const k of constants) {
      const isLogarithm = parameters[k].link.image !== "real" && !parameters[k].link.positiveEta;
      for (const step of [1, -1]) {
        for (let moves = 0; moves < 700; moves++) {
          const eta = guesses[k].coefficients[0];
          const next = moved(guesses, k, isLogarithm ? eta + step : eta * Math.exp(step));
          const found = yield* valueAt(few, model, next);
          if (!(found < value - least)) break;
          [guesses, value] = [next, found];
        }
      }
    }
  }
  return { guesses, value };
}

/** Starting values at which the likelihood has a value, as near to the guesses as may be. */
export function* startNear(rows: Rows, model: FamilyModel, guesses: Guesses): Task<Start> {
  const { family, designs, mean } = model;
  const others = yield* projectedOthers(rows, model, guesses);
  const valueWith = (first: Projection): Task<number> =>
    valueAt(
      rows,
      model,
      [first, ...others].map((one, k) => guessAt(model, k, one)),
    );
  const own = yield* projected(rows, model, 0, guesses[0]);
  const isValid = own && (yield* valueWith(own)) < Infinity;
  const projections = [
    isValid ? own : yield* constantStart(rows, columnsOf(model, 0), family, mean, valueWith),
    ...others,
  ];
  const predictors = projections.map(({ rank }, k): LinearPredictor => {
    const design = designs[k];
    if (design) return linearPredictorOf(design, rank, prefixOf(model, k));
    return { ...linearPredictorOf(constantDesign, rank), names: [family.parameters[k].name], natural: true };
  });
  return {
    predictors,
    ranks: projections.map(({ rank }) => rank),
    at: Float64Array.from(projections.flatMap(({ at }) => [...at])),
  };
}
