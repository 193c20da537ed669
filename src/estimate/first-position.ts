import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { template } from "../expr/substitute";
import type { Family, Parameter } from "../families/family";
import { observedLoss, WEIGHT } from "../families/loss";
import { constantDesign, type Basis } from "../likelihood/basis";
import { sums, type Rows } from "../likelihood/pass";
import { problemOf, type Columns } from "../likelihood/problem";
import { reweighted } from "../likelihood/rewritten";
import { mapTask, type Task } from "../task";
import { linearPredictorOf, warnOfRank } from "../fitted/coefficients";
import { guessOf, type Control } from "./control";
import type { Estimate, LinearPredictor } from "../fitted/fit";
import {
  isValid,
  linkOf,
  projectGuess,
  projectStart,
  safeStart,
  type Guess,
  type ProblemIn,
  type Start,
} from "./starts";

/** Parts of full rank, and coefficients for them. */
export type Position = Pick<Estimate, "predictors" | "workingCoefficients">;

/** A family to fit. Parameters beyond those of `designs` are constants. */
export interface Setup {
  readonly family: Family;
  readonly designs: readonly Design[];
  /** Every column of each parameter's design, aliased or not. */
  readonly bases: readonly Basis[];
  /** Of the response. */
  readonly mean: number;
}

/** A linear predictor to start from, for some of the parameters. */
export type Guesses = readonly (Guess | undefined)[];

/** What a first parameter with no start of its own may be: a mean, a rate, or the mean of a logarithm. */
const ROLES = ["(y + .mean) / 2", "2 / (y + .mean)", "log(y)"];

/** The values at which constants are first tried. */
const CONSTANTS = [1, 0.5, 3, 10, 100, 1e-3, 1e4, 0, -1, 1e8, 1e-8];

/** A constant is moved only while each step gains this much a row, which keeps it off the plateau of a limit. */
const WORTHWHILE = 0.01;

/** Working coefficients, and the basis that they are in. */
type Placed = Pick<Start, "at"> & { readonly rank: Pick<Start["rank"], "basis"> };

const joined = (starts: readonly Placed[]): Float64Array => Float64Array.from(starts.flatMap(({ at }) => [...at]));

const columnsOf = ({ bases, designs }: Setup): Columns[] =>
  bases.map((basis, k) => ({ basis, offset: designs[k]?.offset }));

/** Minus the log-likelihood, or infinity where it has no value. */
function* valueAt(rows: Rows, setup: Setup, starts: readonly Placed[]): Task<number> {
  const columns = columnsOf(setup).map(({ offset }, k) => ({ basis: starts[k].rank.basis, offset }));
  const { value } = yield* problemOf(rows, observedLoss(setup.family), columns).evaluate(joined(starts), 0);
  return Number.isFinite(value) ? value : Infinity;
}

/** The user's `start`, or a parent model's predictor, as a guess for each parameter that it reaches. */
export function givenGuesses(setup: Setup, { start, guess }: Control): Guesses {
  if (!start) return [guess];
  const { designs, family } = setup;
  const left = [...start];
  const guesses = columnsOf(setup).map((columns, k) => {
    if (designs[k]) return guessOf({ start: left.splice(0, designs[k].columns.length) }, designs[k], columns);
    if (left.length === 0) return undefined;
    const { name, link } = family.parameters[k];
    const eta = linkOf(link, left.shift() as number);
    if (Number.isFinite(eta)) return { ...columns, coefficients: [eta] };
    throw new TildefitError("bad-argument", `The start of ${name} is outside the range of its ${link.name} link.`);
  });
  if (left.length === 0) return guesses;
  throw new TildefitError("bad-argument", `start has ${left.length} more numbers than the model has parameters.`);
}

/** The coefficients nearest to a guess, or else to the parameter's own start, or else zeros. */
function projected(
  rows: Rows,
  setup: Setup,
  k: number,
  guess?: Guess,
  parameter = setup.family.parameters[k],
): Task<Start | undefined> {
  const columns = columnsOf(setup)[k];
  const telling = parameter.relevance ? reweighted(rows, parameter.relevance) : rows;
  if (guess || !parameter.start) return projectGuess(telling, columns, guess ?? { ...columns, coefficients: [] });
  return projectStart(telling, columns, parameter, setup.mean);
}

/** The starts of every parameter after the first. */
function* laterStarts(rows: Rows, setup: Setup, guesses: Guesses): Task<Start[]> {
  const starts: Start[] = [];
  for (const [k, { name }] of [...setup.family.parameters.entries()].slice(1)) {
    const start = yield* projected(rows, setup, k, guesses[k]);
    if (!start) throw new TildefitError("bad-family", `The start of ${name} is outside the range of its link.`);
    starts.push(start);
  }
  return starts;
}

/**
 * Guesses the parameters that have no start, from a few rows. The units of the response are unknown, so it tries each
 * role for the first parameter, and walks each constant to where it fits best.
 */
export function* searchGuesses(few: Rows, setup: Setup, given: Guesses): Task<Guesses> {
  const { family, designs } = setup;
  const [first] = family.parameters;
  const open = [...family.parameters.keys()].filter((k) => !given[k] && !family.parameters[k].start);
  if (open.length === 0) return given;
  const others = yield* laterStarts(few, setup, given);
  const constants = open.filter((k) => !designs[k]);
  const roles: Parameter[] =
    open[0] === 0 ? [...ROLES.map((role) => ({ ...first, start: template(role) })), first] : [first];
  let best: Candidate = { starts: [], value: Infinity };
  for (const role of roles) {
    const lead = yield* projected(few, setup, 0, given[0], role);
    const found = lead && (yield* walkConstants(few, setup, [lead, ...others], constants));
    if (found && found.value < best.value) best = found;
  }
  return family.parameters.map((_, k) => {
    const start = open.includes(k) ? best.starts[k] : undefined;
    return start ? { basis: start.rank.basis, offset: designs[k]?.offset, coefficients: start.at } : given[k];
  });
}

interface Candidate {
  readonly starts: readonly Placed[];
  readonly value: number;
}

/** Finds values of the constants at which there is a likelihood, and then scales each in turn by e while that pays. */
function* walkConstants(
  few: Rows,
  setup: Setup,
  from: readonly Placed[],
  constants: readonly number[],
): Task<Candidate> {
  const linkAt = (k: number): Parameter["link"] => setup.family.parameters[k].link;
  const moved = (starts: readonly Placed[], k: number, eta: number): readonly Placed[] =>
    Number.isFinite(eta) ? starts.with(k, { ...starts[k], at: Float64Array.of(eta) }) : starts;
  let [starts, value] = [from, Infinity];
  for (const constant of constants.length > 0 ? CONSTANTS : [0]) {
    starts = constants.reduce((all, k) => moved(all, k, linkOf(linkAt(k), constant)), from);
    value = yield* valueAt(few, setup, starts);
    if (value < Infinity) break;
  }
  const least = WORTHWHILE * (yield* sums(few, [WEIGHT]))[0];
  for (let sweep = 0, before = Infinity; sweep < 3 && before - value > least; sweep++) {
    before = value;
    for (const [k, step] of constants.flatMap((k) => [
      [k, 1],
      [k, -1],
    ])) {
      const isLogarithm = linkAt(k).image !== "real" && !linkAt(k).positiveEta;
      for (let moves = 0; moves < 700; moves++) {
        const [eta] = starts[k].at;
        const next = moved(starts, k, isLogarithm ? eta + step : eta * Math.exp(step));
        const found = yield* valueAt(few, setup, next);
        if (!(found < value - least)) break;
        [starts, value] = [next, found];
      }
    }
  }
  return { starts, value };
}

/** A position at which the likelihood has a value, as near to the guesses as may be. It warns of aliased columns. */
export function* firstPosition(rows: Rows, setup: Setup, guesses: Guesses, context: Context): Task<Position> {
  const { family, designs, mean } = setup;
  const others = yield* laterStarts(rows, setup, guesses);
  const ofFirst: ProblemIn = (basis) => ({
    order: 0,
    evaluate: (at) => mapTask(valueAt(rows, setup, [{ rank: { basis }, at }, ...others]), (value) => ({ value })),
  });
  const own = yield* projected(rows, setup, 0, guesses[0]);
  const isUsable = own && (yield* isValid(ofFirst, own));
  const starts = [isUsable ? own : yield* safeStart(rows, columnsOf(setup)[0], family, mean, ofFirst), ...others];
  const predictors = starts.map(({ rank }, k): LinearPredictor => {
    const { name } = family.parameters[k];
    if (!designs[k]) return { ...linearPredictorOf(constantDesign, rank), names: [name], natural: true };
    warnOfRank(designs[k], rank, context);
    return linearPredictorOf(designs[k], rank, designs.length > 1 ? `${name}_` : "");
  });
  return { predictors, workingCoefficients: joined(starts) };
}
