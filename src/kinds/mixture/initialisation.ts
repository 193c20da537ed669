import type { Context } from "../../context";
import type { Chunk, Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { ONE } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import type { Family, GlmFamily } from "../../families/family";
import { WEIGHT } from "../../families/loss";
import { mixtureOf, type MixtureFamily } from "./family";
import { caseWeightOf, domainOf, scaleOf } from "./component-family";
import { glmTerms } from "../../families/scoring";
import { basisOf, constantBasis, toModel, toWorking } from "../../likelihood/basis";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { reweighted } from "../../likelihood/rewritten";
import type { Task } from "../../task";
import { variablesAt } from "../../fitted/at-estimate";
import { linearPredictorOf, warnOfRank } from "../../fitted/coefficients";
import type { LinearPredictor } from "../../fitted/fit";
import { searchGuesses, startNear } from "../../estimate/family-start";
import { project, type Projection } from "../../estimate/starts";
import { observationsOf, type Observations } from "./observations";
import { runSolver, type Run } from "./run";
import { constantPredictor, join, structureOf, type MixtureColumns } from "./structure";

/** The columns of the formula and of any concomitant formula, without those that are aliased. */
export function* columnsOf(
  rows: Rows,
  sample: Chunk,
  designs: readonly Design[],
  context: Context,
): Task<MixtureColumns> {
  function* predictorOn(design: Design): Task<{ predictor: LinearPredictor; unit: Float64Array }> {
    const columns = { basis: basisOf(design, rows.frame, sample) };
    let { rank, at } = (yield* project(rowsOfChunk(rows.frame, sample, context), columns, ONE)) as Projection;
    // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
    if (sample.length < rows.count && rank.aliases.length + rank.nearlyCollinear.length > 0) {
      ({ rank, at } = (yield* project(rows, columns, ONE)) as Projection);
    }
    warnOfRank(design, rank, context);
    return { predictor: linearPredictorOf(design, rank), unit: at };
  }
  const formula = yield* predictorOn(designs[0]);
  const odds = designs[1] ? yield* predictorOn(designs[1]) : { predictor: constantPredictor, unit: Float64Array.of(1) };
  return { formula: formula.predictor, odds: odds.predictor, unitOdds: odds.unit };
}

export function degenerate(reason: string): TildefitError {
  return new TildefitError("degenerate", `The mixture is degenerate: ${reason}`);
}

/** Initial values of a family's parameters for these rows. The scale is not finite if they are fitted exactly. */
export function* initialValues(rows: Rows, family: Family, columns: MixtureColumns): Task<Float64Array[]> {
  const [cases, weight, total] = yield* sums(rows, [caseWeightOf(family), WEIGHT, template("weight * y")]);
  if (cases === 0)
    throw new TildefitError("bad-response", `No row has a response that the ${family.name} family allows.`);
  const { design, basis } = columns.formula;
  const bases = family.parameters.map((_, i) => (i === 0 ? basis : constantBasis));
  const setup = { family, designs: [design], bases, mean: total / weight };
  const { predictors, at } = yield* startNear(rows, setup, yield* searchGuesses(rows, setup, []));
  const position = { predictors, workingCoefficients: at };
  // These rows may determine fewer columns than all of them do.
  const found = position.predictors[0].basis;
  const width = found.columns.length;
  const coefficients = toWorking(
    basis,
    toModel(found, position.workingCoefficients.subarray(0, width), design.columns.length),
  );
  const constants = [...position.workingCoefficients.subarray(width)];
  const scale = scaleOf(family);
  if (scale) {
    const [deviance] = yield* sums(rows, [glmTerms(family as GlmFamily).deviance], variablesAt(position));
    constants.push(Math.log(deviance / cases) / scale.power);
  }
  return [coefficients, ...constants.map((constant) => Float64Array.of(constant))];
}

/** The fit of one of a mixture's families to all the rows in which it has a density. */
export function* fitSingle(
  data: Observations,
  family: Family,
  mixture: MixtureFamily,
  columns: MixtureColumns,
): Task<Run> {
  const domain = domainOf(family, mixture.support);
  const own = domain ? yield* observationsOf(reweighted(data.rows, domain), family, data) : data;
  const structure = structureOf(mixtureOf([family], mixture.shared), columns);
  const values = yield* initialValues(own.rows, family, columns);
  const at = join(structure, [{ family, values, odds: columns.unitOdds }]);
  const single = yield* runSolver(own, { structure, at }, "em", { maxIterations: 20, tolerance: 1e-7 });
  if (single.score < Infinity) return single;
  throw degenerate(`one ${family.name} component fits every row exactly, so its scale collapses.`);
}
