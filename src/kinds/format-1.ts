import type { Design, ModelFrame } from "../design/model-frame";
import { frameFromJson, MOST_CELLS } from "../design/save";
import type { SavedPart } from "../design/saved-part";
import { predictorOf, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import { widthOf, type ColumnLayout, type Combination } from "../likelihood/layout";
import { loadFamily, saveFamily } from "../models/saved/family";
import { loadNumbers } from "../models/saved/parts";
import { savePredictions, type Predictions } from "../models/saved/predictions";
import { productReader, saveWorkingColumns } from "../models/saved/working-columns";
import { name } from "../parser/expr";
import { loadMixtureFamily } from "./mixture/saved";

// Format 1 held the kernels' layout of each linear predictor, and left it to each kind's code what a model predicts.

const KINDS = ["lm", "glm", "glm.nb", "zeroinfl", "hurdle", "mixture", "mle"] as const;

function loadCombination(saved: SavedPart, width: number): Combination {
  const indices = saved.field("at").list((index) => index.index(width));
  return { indices, weights: loadNumbers(saved.field("weights"), indices.length) };
}

function loadLayout(saved: SavedPart, design: Design, frame: ModelFrame): ColumnLayout {
  const loadProduct = productReader(design, frame);
  let coded = 0;
  const indicators = saved.field("coded").list((block) => {
    const product = loadProduct(block);
    if (product.factors.length === 0 || coded > MOST_CELLS) throw block.damaged("a term of the design's factors");
    return { ...product, first: (coded += product.cells) - product.cells };
  });
  const dense = saved.field("dense").list((column) => {
    const { cells, ...product } = loadProduct(column);
    const table = product.factors.length > 0 ? loadNumbers(column.field("table"), cells) : undefined;
    return { ...product, table, centre: column.field("centre").number() };
  });
  const derived = saved.field("derived").list((column) => loadCombination(column, coded + dense.length));
  return { indicators, dense, derived, firstDense: coded };
}

function workingColumnsOf(owner: SavedPart, design: Design, frame: ModelFrame): object {
  const saved = owner.field("basis");
  const layout = loadLayout(saved, design, frame);
  const width = design.columns.length;
  const columns = saved.field("columns").list((column) => loadCombination(column, widthOf(layout)));
  const inModel = saved.field("inModel").list((column) => loadCombination(column, width), columns.length);
  const kept = saved.field("kept").list((column) => column.index(width));
  const undetermined = owner.optional("undetermined") && loadCombination(owner.field("undetermined"), widthOf(layout));
  const working = saveWorkingColumns({ basis: { layout, columns, inModel, kept }, undetermined }, design, frame);
  return { ...(owner.value as object), ...working };
}

function predictionsByKind(kind: (typeof KINDS)[number], { parameters, mean }: Family): Predictions {
  const scale = new LinkScale(parameters);
  const [link, response] = [predictorOf(0), scale.rewrite(mean)];
  if (kind === "mle" && mean.kind === "number" && Number.isNaN(mean.value)) return {};
  if (kind === "mixture" || kind === "mle") return { response };
  if (kind !== "zeroinfl" && kind !== "hurdle") return { link, response };
  // A hurdle's mean is this factor times that of its counts.
  const zero = kind === "hurdle" && mean.kind === "call" ? mean.args[0] : name("zero");
  return { response, count: scale.rewrite(name("count")), zero: scale.rewrite(zero), link };
}

/** A file of format 1 as one of format 2, but for its checksum. */
export function fromFormat1(saved: SavedPart): object {
  const kind = saved.field("kind").choice(KINDS);
  const parts = kind === "mixture" ? saved.field("family") : undefined;
  const family = parts ? loadMixtureFamily(parts) : loadFamily(saved.field("family"));
  const { frame, designs } = frameFromJson(saved.field("frame"));
  const predictors = saved.field("predictors").list((predictor, k) => {
    const separation = predictor.optional("separation");
    return {
      ...workingColumnsOf(predictor, designs[k], frame),
      separation: separation && workingColumnsOf(separation, designs[k], frame),
    };
  }, designs.length);
  return {
    ...(saved.value as object),
    family: { ...saveFamily(family), parts: parts?.value, estimatedConstants: kind === "glm.nb" ? 1 : undefined },
    predictors,
    predictions: savePredictions(predictionsByKind(kind, family), family),
  };
}
