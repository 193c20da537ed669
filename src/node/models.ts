import { describe } from "../data/cells";
import { TildefitError } from "../errors";
import { loadModel } from "../kinds/load";
import { Model } from "../models/model";
import { pathText, readText, withFile, writeAtomically, type Path } from "./files";

/** Saves a model as JSON. A file that is already there is replaced only once the new one is whole. */
export function saveModel(model: Model, path: Path): void {
  if (!(model instanceof Model)) {
    throw new TildefitError("bad-argument", `saveModel() takes a model and then a path, not ${describe(model)}.`);
  }
  writeAtomically(pathText("saveModel", path), `${JSON.stringify(model)}\n`);
}

/** Reads what `saveModel` wrote. */
export function readModel(path: Path): Model {
  const name = pathText("readModel", path);
  const text = readText(name);
  return withFile(name, () => loadModel(text));
}
