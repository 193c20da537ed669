import type { SavedPart } from "../../design/saved-part";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { isByLevel, type Conventions, type Quantity } from "../../fitted/conventions";
import type { Fit } from "../../fitted/fit";
import { formulaReader, formulaWriter } from "./parts";

/** What `predict` gives for each `type`. */
export type Predictions = ReturnType<Conventions["predictions"]>;

/** Those of a fit. A likelihood with no response has none. */
export function predictionsOf(fit: Fit): Predictions {
  try {
    return fit.conventions.predictions(fit);
  } catch (error) {
    if (error instanceof TildefitError && error.code === "unsupported") return {};
    throw error;
  }
}

/** Saved as formulas, so that scoring needs no code of the model's kind. It is a list since the first is the default. */
export function savePredictions(predictions: Predictions, family: Family): object {
  const { nodes, save } = formulaWriter(family);
  const types = Object.entries(predictions).map(([type, quantity]) =>
    isByLevel(quantity)
      ? {
          type,
          levels: quantity.levels,
          formulas: quantity.exprs.map((expr) => save(expr)),
          likeliest: quantity.likeliest ?? false,
        }
      : { type, formula: save(quantity) },
  );
  return { types, nodes };
}

export function loadPredictions(saved: SavedPart): Predictions {
  const formula = formulaReader(saved.field("nodes"));
  function quantity(one: SavedPart): Quantity {
    const levels = one.optional("levels")?.texts();
    if (!levels) return formula(one.field("formula"));
    if (levels.length === 0) throw one.field("levels").damaged("a list of levels");
    const exprs = one.field("formulas").list((position) => formula(position), levels.length);
    return { levels, exprs, likeliest: one.field("likeliest").flag() };
  }
  return Object.fromEntries(saved.field("types").list((one) => [one.field("type").text(), quantity(one)]));
}
