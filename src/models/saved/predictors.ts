import type { Design, ModelFrame } from "../../design/model-frame";
import { saveNumber, type SavedPart } from "../../design/saved-part";
import type { LinearPredictor, Separation } from "../../fitted/fit";
import type { CodedBlock } from "../../likelihood/pass";
import { loadNumbers, saveNumbers } from "./parts";
import { loadWorkingColumns, saveWorkingColumns } from "./working-columns";

function saveBlock({ factor, times, effects, unknown, undetermined }: CodedBlock): object {
  return {
    factor,
    times,
    effects: saveNumbers(effects),
    unknown: unknown === undefined ? undefined : saveNumber(unknown),
    undetermined: undetermined && saveNumbers(undetermined),
  };
}

function loadBlock(saved: SavedPart, { factors, numbers }: ModelFrame): CodedBlock {
  const factor = saved.field("factor").index(factors.length);
  const byLevel = (part: SavedPart): Float64Array =>
    Float64Array.from(loadNumbers(part, factors[factor].levels.length));
  const undetermined = saved.optional("undetermined");
  return {
    factor,
    times: saved.optional("times")?.index(numbers.length),
    effects: byLevel(saved.field("effects")),
    unknown: saved.optional("unknown")?.number(),
    undetermined: undetermined && byLevel(undetermined),
  };
}

/** One linear predictor. Its design, and the labels of its blocks' levels, are saved with the frame. */
export function savePredictor(predictor: LinearPredictor, frame: ModelFrame): object {
  const { design, names, natural, offset, blocks, separation } = predictor;
  return {
    names,
    natural,
    offset,
    ...saveWorkingColumns(predictor, design, frame),
    blocks: blocks?.map(saveBlock),
    separation: separation && {
      ...saveWorkingColumns(separation, design, frame),
      direction: saveNumbers(separation.direction),
      drift: separation.drift && saveNumbers(separation.drift),
      columns: separation.columns,
      limits: saveNumbers(separation.limits),
    },
  };
}

export function loadPredictor(saved: SavedPart, design: Design, frame: ModelFrame): LinearPredictor {
  const blocks = saved.optional("blocks")?.list((block) => loadBlock(block, frame));
  const coded = blocks?.map(({ factor }) => factor);
  const loadSeparation = (separation: SavedPart): Separation => {
    const own = loadWorkingColumns(separation, design, frame, coded);
    const columns = separation.field("columns").list((column) => column.index(design.columns.length));
    const loadWay = (way: SavedPart): Float64Array => Float64Array.from(loadNumbers(way, own.basis.columns.length));
    const [direction, drift] = [loadWay(separation.field("direction")), separation.optional("drift")];
    return {
      ...own,
      direction,
      drift: drift && loadWay(drift),
      columns,
      limits: loadNumbers(separation.field("limits"), columns.length),
    };
  };
  const [offset, separation] = [saved.optional("offset"), saved.optional("separation")];
  if (offset && offset.value !== design.offset) throw offset.damaged("the design's offset");
  return {
    design,
    names: saved.field("names").texts(design.columns.length),
    natural: saved.optional("natural")?.flag(),
    offset: offset?.number(),
    ...loadWorkingColumns(saved, design, frame, coded),
    blocks,
    separation: separation && loadSeparation(separation),
  };
}
