import { openSaved } from "../models/saved/format";
import { loadAmong } from "../models/saved/load";
import { useCsvFiles } from "../stream/use-csv-files";
import { registered, type AnyModel } from ".";
import { fromFormat1 } from "./format-1";

/**
 * Reads what `JSON.stringify(model)` wrote, as text or parsed. The model predicts exactly as it did, and has its tables
 * and covariance, but no rows. A file that was changed in any value is refused.
 */
export function loadModel(source: string | object): AnyModel {
  useCsvFiles();
  const kinds = registered.map(({ kind }) => kind);
  return openSaved(source, fromFormat1, (saved) => loadAmong(kinds, saved)) as AnyModel;
}
