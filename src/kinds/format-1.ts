import type { Design, ModelFrame } from "../design/model-frame";
import { frameFromJson, MOST_CELLS } from "../design/save";
import type { SavedPart } from "../design/saved-part";
import { minus, plus, times, ZERO } from "../expr/algebra";
import { substitute } from "../expr/substitute";
import { predictorOf, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import type { Link } from "../families/links";
import { widthOf, type ColumnLayout, type Combination } from "../likelihood/layout";
import { loadFamily, saveFamily } from "../models/saved/family";
import { loadNumbers } from "../models/saved/parts";
import { savePredictions, type Predictions } from "../models/saved/predictions";
import { productReader, saveWorkingColumns } from "../models/saved/working-columns";
import { call, name, type Expr } from "../parser/expr";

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

const IDENTITY: Link = { name: "identity", link: name("mu"), inverse: name("eta"), image: "real" };

/**
 * Enough of a mixture to predict its mean. Its linear predictors were each component's parameters and then any scale, a
 * shared one only where it first comes, and last the log-odds of each component against the first.
 */
function meanOfMixture(saved: SavedPart): Family {
  const families = saved.field("families").list(loadFamily);
  const components = saved.field("components").list((component) => families[component.index(families.length)]);
  if (components.length === 0) throw saved.field("components").damaged("a list of at least one");
  const shared = saved.field("shared").texts();
  const links = new Map<string, Link>();
  const parameter = (j: number, own: string, link = IDENTITY): Expr => {
    const full = shared.includes(own) ? own : `Comp.${j + 1}_${own}`;
    links.set(full, link);
    return name(full);
  };
  const means = components.map(({ parameters, mean, estimatesDispersion, scale }, j) => {
    const renamed = new Map(parameters.map((own) => [own.name, parameter(j, own.name, own.link)]));
    if (estimatesDispersion) parameter(j, scale?.name ?? "dispersion");
    return substitute(mean, renamed);
  });
  const odds = components.map((_, j) => (j === 0 ? ZERO : parameter(j, ".logOdds")));
  const logTotal = odds.reduce((sum, term) => call("logaddexp", sum, term));
  return {
    name: saved.field("name").text(),
    parameters: Array.from(links, ([full, link]) => ({ name: full, link })),
    mean: means.map((mean, j) => times(call("exp", minus(odds[j], logTotal)), mean)).reduce(plus),
    support: { name: "real", mean: "real" },
    estimatesDispersion: false,
  };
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
  const family = parts ? meanOfMixture(parts) : loadFamily(saved.field("family"));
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
