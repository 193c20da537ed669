import { ONE } from "../expr/algebra";
import { template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { pearsonOf, PREVIOUS } from "../fitted/last-weights";
import { DIRECTION, directionOf, isSeparated, unseparated } from "../fitted/separation";
import { sums, type PredictorVariable, type Rows } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import { DenseCurvature, diagonalOf } from "../linalg/curvature";
import { stepFrom, type Step } from "../optim/scoring";
import { name, number, type Expr } from "../parser/expr";
import type { Task } from "../task";
import { isCutShort } from "./control";
import { maximise, SMALL_ROWS } from "./driver";
import { alongNullSpace, withLimits, type Information } from "./infinite";
import type { Irls } from "./irls";
import { fromStartingMeans, newtonFromConstantMean, withObservedInformation, type Strategy } from "./recovery";
import { continued, type Run } from "./run";

/** How far a step moves a row's eta, and the least move that counts. */
const DRIFT = name(".drift");
const LEAST = name(".least");
/** Towards a finite maximum IRLS's steps vanish. Towards infinity they go on moving some rows' eta by about 1. */
const DRIFTING = 0.01;
/** Once a fit is in doubt, it goes on until no row moves by more than this. */
const SETTLED = 0.002;
const MAX_ROUNDS = 30;
/**
 * What else to try in each round while rows go on moving. IRLS may be circling. Or it may have overshot onto a plateau,
 * or across the pole of the inverse link, from where only another start leads back.
 */
const SECOND_OPINIONS: readonly Strategy[][] = [
  [],
  [withObservedInformation],
  [fromStartingMeans, newtonFromConstantMean],
];

const rowTests = perFamily((family: GlmFamily) => {
  const { edge, deviance } = glmTerms(family);
  const eta = predictorOf(0);
  // A move means the same in any units: as it is under a link with a logarithm in it, and otherwise as a share of eta.
  const scale = template(family.parameters[0].link.log ? "pmax(1, 1e-4 * abs(eta))" : "abs(eta)", { eta });
  const parts = {
    edge,
    deviance,
    scale,
    drift: DRIFT,
    least: LEAST,
    drifting: DRIFTING,
    direction: DIRECTION,
    separated: isSeparated(),
  };
  const escapes = template("edge * drift > drifting * scale", parts);
  const isInterior = family.parameters[0].link.log ? "edge == 0" : "edge == 0 & y != 0";
  return {
    totals: [
      escapes,
      template(`${isInterior} & abs(drift) > least * scale`, parts),
      family.estimatesDispersion ? pearsonOf(family) : number(0),
    ],
    stays: template("!(edge * drift > drifting | (edge != 0 & deviance < 1e-6))", parts),
    proof: ["separated & edge * direction > 0", "separated & edge * direction <= 0"].map((text) =>
      template(text, parts),
    ),
  };
});

/**
 * The deviance levels off at a maximum, but also on the way to infinity, and while a few rows among very many are still
 * far from their fit. So a pass counts the rows that the last step moved. If there are any, this either proves
 * separation or goes on until they stop. Steady information spares the pass, where the weights follow the means.
 */
export function* verifyGlm(irls: Irls, end: Run): Task<Run> {
  const { family } = irls.glm;
  if (end.reason === "bad-start" || isCutShort(end, irls.control) || glmTerms(family).isLinear) return end;
  if (end.converged && end.step?.isSteady && family.parameters[0].link.log && !family.estimatesDispersion) return end;

  const again = irls.with(irls.rows, { epsilon: irls.control.epsilon });
  for (let round = 0, run = end; ; round++) {
    const step = run.step ?? stepFrom(run);
    const variables = {
      predictors: predictorsOf(run, step),
      scalars: new Map([[LEAST.name, round === 0 ? DRIFTING : SETTLED]]),
    };
    const [escaping, moving, pearson] = yield* sums(irls.rows, rowTests(family).totals, variables);
    run = Object.assign(run, { pearson });
    // One more step that moves nothing shows that R's path had arrived, and its digits stand.
    if (run.converged && escaping + moving === 0) return round === 1 && irls.rows.count <= SMALL_ROWS ? end : run;

    const separated = escaping > 0 || !run.converged ? yield* proveSeparation(irls, run, step) : undefined;
    if (separated || !run.converged || run.isOnBoundary) return separated ?? run;
    if (round === MAX_ROUNDS)
      return (yield* withObservedInformation(again, run)) ?? { ...run, converged: false, reason: "flat" };
    if (moving > 0) run = yield* bestOf(SECOND_OPINIONS[round] ?? [], again, run);
    run = continued(run, yield* again.score(run, { minIterations: round <= 2 ? 1 : 10 }, run.iterations));
  }
}

function* bestOf(strategies: readonly Strategy[], irls: Irls, run: Run): Task<Run> {
  let best = run;
  for (const strategy of strategies) {
    const other = yield* strategy(irls, run);
    if (other?.converged && other.value < best.value) best = other;
  }
  return best;
}

/** The linear predictor, that of the last weights, and the move of the last step. */
function predictorsOf({ predictors, at }: Run, { from, direction }: Step): PredictorVariable[] {
  const [eta] = predictorsAt(predictors, at);
  return [
    eta,
    { ...eta, name: PREVIOUS.name, coefficients: from },
    { name: DRIFT.name, basis: eta.basis, coefficients: direction },
  ];
}

/**
 * Looks for a direction that leaves the eta of every row alone, but for rows that it takes towards an exact fit
 * (Albert and Anderson, 1984). It lies in the null space of the rows that stay, and a pass over all rows confirms it.
 * The result is the fit of the other rows, with the limits of what they do not determine.
 */
function* proveSeparation(irls: Irls, run: Run, step: Step): Task<Run | undefined> {
  const { rows, glm } = irls;
  const { stays, proof } = rowTests(glm.family);
  const [{ basis, undetermined }] = run.predictors;
  const staying = yield* informationOf(rows, run, stays, predictorsOf(run, step));
  if (staying.curvature.singular.length === 0) return undefined;

  for (const candidate of [step.direction, run.at]) {
    const way = { basis, direction: alongNullSpace(staying, candidate) };
    const [separated, against] = yield* sums(rows, proof, { predictors: [directionOf(way)] });
    if (separated === 0 || against !== 0) continue;

    const guess = predictorsAt(run.predictors, run.at)[0];
    const finite = yield* maximise(irls.with(unseparated(rows, way), { epsilon: irls.control.epsilon, guess }));
    if (!finite.converged || finite.predictors[0].separation) continue;

    const left = yield* informationOf(rows, run, template("!separated", { separated: isSeparated() }), [
      directionOf(way),
    ]);
    const [{ separation }] = withLimits(run.predictors, glm.family, left, way.direction);
    if (!separation) continue;
    const predictors = [
      { ...finite.predictors[0], separation: { ...separation, ...way, undetermined, drift: undefined } },
    ];
    return {
      ...finite,
      predictors,
      ranks: run.ranks,
      method: run.method,
      iterations: run.iterations,
      history: run.history,
    };
  }
  return undefined;
}

/** X'X over the rows that are `counted`. IRLS's weights can be next to nothing in rows that do determine a column. */
function* informationOf(rows: Rows, run: Run, counted: Expr, predictors: PredictorVariable[]): Task<Information> {
  const [{ basis }] = run.predictors;
  const totals = [counted, ONE].map((of) => ({ of, left: basis, right: basis }));
  const [some, all] = yield* rows.total({ predictors, totals });
  // A column that is zero in these rows may have been left with rounding errors by its basis.
  const floors = diagonalOf(all).map((square) => 1e-14 * square);
  const scales = diagonalOf(some).map((square, k) => Math.max(square, floors[k]));
  return { curvature: DenseCurvature.of(some, { tolerance: 1e-10, scales }), scales };
}
