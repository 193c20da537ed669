import type { Context } from "../../context";
import type { Chunk, Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { searchGuesses, startNear } from "../../estimate/family-start";
import { project, type Projection } from "../../estimate/starts";
import { ONE } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import type { Family, GlmFamily } from "../../families/family";
import { WEIGHT } from "../../families/loss";
import { scaleOf } from "../../families/scale";
import { glmTerms } from "../../families/scoring";
import { variablesAt } from "../../fitted/at-estimate";
import { linearPredictorOf, listOf, warnOfRank } from "../../fitted/coefficients";
import type { LinearPredictor } from "../../fitted/fit";
import { centredBasisOf, constantBasis, toModel, toWorking } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { reweighted, withOffset } from "../../likelihood/rewritten";
import { rowsAt } from "../../likelihood/sample";
import type { Task } from "../../task";
import type { MixtureDesigns } from "./common-terms";
import { asComponent, caseWeightOf, domainOf } from "./component-family";
import { mixtureOf, type MixtureFamily } from "./family";
import { posteriorVariables } from "./groups";
import { mixtureTerms } from "./losses";
import { observationsOf, withWeights, type Observations, type Sample } from "./observations";
import { runFrom, type MixtureRun } from "./run";
import {
  constantPredictor,
  join,
  split,
  structureOf,
  variablesOf,
  type MixtureColumns,
  type MixturePoint,
  type WithUnit,
} from "./structure";

/** The columns of the formula and of any concomitant formula, without those that are aliased. */
export function* columnsOf(rows: Rows, sample: Chunk, designs: MixtureDesigns, context: Context): Task<MixtureColumns> {
  function* rankOf(design: Design): Task<Projection> {
    const columns = { basis: centredBasisOf(design, rows.frame, sample) };
    const found = (yield* project(rowsOfChunk(rows.frame, sample, context), columns, ONE)) as Projection;
    // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
    const isDoubtful = sample.length < rows.count && found.rank.aliases.length + found.rank.nearlyCollinear.length > 0;
    return isDoubtful ? ((yield* project(rows, columns, ONE)) as Projection) : found;
  }
  function* predictorOn(design: Design, prefix = ""): Task<WithUnit> {
    const { rank, at } = yield* rankOf(design);
    warnOfRank(design, rank, context, prefix);
    return { predictor: linearPredictorOf(design, rank), unit: at };
  }
  function* commonOn(design: Design): Task<LinearPredictor> {
    const own = designs.formula.columns;
    const { rank } = yield* rankOf({ ...designs.formula, columns: [...own, ...design.columns] });
    const aliased = rank.aliases.flatMap(({ column }) => design.columns[column - own.length]?.name ?? []);
    if (aliased.length === 0) return (yield* predictorOn(design)).predictor;
    throw new TildefitError(
      "bad-formula",
      `The other columns of the model determine ${listOf(aliased)}, so it cannot be shared.`,
    );
  }
  const formula = yield* predictorOn(designs.formula);
  const common = designs.common && (yield* commonOn(designs.common));
  const odds = designs.odds
    ? yield* predictorOn(designs.odds)
    : { predictor: constantPredictor, unit: Float64Array.of(1) };
  const further = new Map<string, WithUnit>();
  for (const [name, design] of designs.further) further.set(name, yield* predictorOn(design, `${name}_`));
  return { formula: formula.predictor, common, odds: odds.predictor, unitOdds: odds.unit, further };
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
  const units = asComponent(family)
    .parameters.slice(1)
    .map(({ name }) => columns.further.get(name)?.unit ?? Float64Array.of(1));
  return [coefficients, ...constants.map((constant, i) => units[i].map((unit) => unit * constant))];
}

/** The same rows, with the common terms at `point` as an offset of one component's own. */
export function withCommonHeld(rows: Rows, point: MixturePoint): Rows {
  const { common } = point.structure.family;
  return common === undefined ? rows : withOffset(rows, { ...variablesOf(point).predictors![common], name: ".common" });
}

/**
 * The initial values that each component would have on its own share of a sample. An estimate is infinite if it has lost
 * the information that it has there, which the starts of a search, being fits themselves, may have lost already.
 */
export function* initialValuesAt({ rows, chunk, context }: Sample, point: MixturePoint): Task<Float64Array> {
  const { posteriors } = mixtureTerms(point.structure.family);
  const [weights, ...shares] = evaluateRows(
    [WEIGHT, ...posteriors],
    yield* posteriorVariables(rows, point),
    rows.frame,
    chunk,
  );
  const components = split(point);
  for (const [j, own] of components.entries()) {
    const members = [...weights.keys()].filter((row) => shares[j][row] > 0.01);
    if (members.length === 0) continue;
    const memberWeights = Float64Array.from(members, (row) => weights[row] * shares[j][row]);
    const its = withWeights(rows.frame, rowsAt(chunk, members), memberWeights, context);
    const initial = yield* initialValues(withCommonHeld(its, point), own.family, point.structure.columns);
    // A dispersion has no limit but collapse, and a few rows tell little of it.
    components[j] = {
      ...own,
      values: own.values.map((value, i) => (i < own.family.parameters.length ? initial[i] : value)),
    };
  }
  return join(point.structure, components);
}

/** The fit of one of a mixture's families to all the rows in which it has a density. */
export function* fitSingle(
  data: Observations,
  family: Family,
  mixture: MixtureFamily,
  columns: MixtureColumns,
): Task<MixtureRun> {
  const domain = domainOf(family, mixture.support);
  const own = domain ? yield* observationsOf(reweighted(data.rows, domain), family, data) : data;
  const structure = structureOf(mixtureOf([family], { ...mixture, isGrouped: undefined }), columns);
  const values = yield* initialValues(own.rows, family, columns);
  const at = join(structure, [{ family, values, odds: columns.unitOdds }]);
  const single = yield* runFrom(own, { structure, at }, "em", { maxIterations: 20, tolerance: 1e-7 });
  if (single.score < Infinity) return single;
  throw degenerate(`one ${family.name} component fits every row exactly, so its scale collapses.`);
}
