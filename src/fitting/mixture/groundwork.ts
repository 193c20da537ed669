import { quiet, type Context } from "../../context";
import type { Chunk, Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { ONE } from "../../expr/algebra";
import type { Family, GlmFamily } from "../../families/family";
import { WEIGHT } from "../../families/loss";
import { mixtureOf, type MixtureFamily } from "../../families/mixture";
import { domainOf, scaleOf } from "../../families/mixture-component";
import { mixtureTerms } from "../../families/mixture-terms";
import { glmTerms } from "../../families/scoring";
import { basisOf, constantBasis, toModel, toWorking } from "../../likelihood/basis";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { reweighted } from "../../likelihood/rewritten";
import { template } from "../../expr/substitute";
import type { Task } from "../../task";
import { variablesAt } from "../at-fit";
import { partOf, warnOfRank } from "../coefficients";
import type { Part } from "../fit";
import { firstPosition, searchGuesses } from "../first-position";
import { project, type Start } from "../starts";
import { climb, type Climber } from "./climb";
import { constantPart, shapeOf, type Sides } from "./shape";

/** The columns of the formula and of any concomitant formula, without those that are aliased. */
export function* sidesOf(rows: Rows, sample: Chunk, designs: readonly Design[], context: Context): Task<Sides> {
  function* sideOf(design: Design): Task<{ part: Part; unit: Float64Array }> {
    const columns = { basis: basisOf(design, rows.frame, sample) };
    let { rank, at } = (yield* project(rowsOfChunk(rows.frame, sample, context), columns, ONE)) as Start;
    // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
    if (sample.length < rows.count && rank.aliases.length + rank.nearlyCollinear.length > 0) {
      ({ rank, at } = (yield* project(rows, columns, ONE)) as Start);
    }
    warnOfRank(design, rank, context);
    return { part: partOf(design, rank), unit: at };
  }
  const formula = yield* sideOf(designs[0]);
  const odds = designs[1] ? yield* sideOf(designs[1]) : { part: constantPart, unit: Float64Array.of(1) };
  return { formula: formula.part, odds: odds.part, unitOdds: odds.unit };
}

export function degenerate(reason: string): TildefitError {
  return new TildefitError("degenerate", `The mixture is degenerate: ${reason}`);
}

/** The fit of one of a mixture's families to all the rows in which it has a density. */
export function* fitSingle(
  all: Rows,
  own: Family,
  mixture: MixtureFamily,
  sides: Sides,
  context: Context,
): Task<Climber> {
  const domain = domainOf(own, mixture.support);
  const rows = domain ? reweighted(all, domain) : all;
  const shape = shapeOf(mixtureOf([own], mixture.shared), sides);
  const [cases, weight, total] = yield* sums(rows, [
    mixtureTerms(shape.family).caseWeight,
    WEIGHT,
    template("weight * y"),
  ]);
  if (cases === 0) throw new TildefitError("bad-response", `No row has a response that the ${own.name} family allows.`);

  const { design, basis } = sides.formula;
  const bases = own.parameters.map((_, i) => (i === 0 ? basis : constantBasis));
  const setup = { family: own, designs: [design], bases, mean: total / weight };
  const position = yield* firstPosition(rows, setup, yield* searchGuesses(rows, setup, []), quiet(context));
  // These rows may determine fewer columns than all of them do.
  const found = position.parts[0].basis;
  const width = found.columns.length;
  const coefficients = toWorking(basis, toModel(found, position.at.subarray(0, width), design.columns.length));
  const start = [...coefficients, ...position.at.subarray(width)];
  const scale = scaleOf(own);
  if (scale) {
    const [deviance] = yield* sums(rows, [glmTerms(own as GlmFamily).deviance], variablesAt(position));
    start.push(Math.log(deviance / cases) / scale.power);
  }
  const ground = { rows, cases, logWidth: -Infinity, context };
  const single = yield* climb(ground, { shape, at: Float64Array.from(start) }, "em", {
    maxIterations: 20,
    tolerance: 1e-7,
  });
  if (single.score < Infinity) return single;
  throw degenerate(`one ${own.name} component fits every row exactly, so its scale collapses.`);
}
