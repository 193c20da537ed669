import type { Model } from "../models/model";
import { loadAmong } from "../models/saved/load";
import { registered } from ".";

/**
 * Reads what `JSON.stringify(model)` wrote, as text or parsed. The model predicts exactly as it did, and has its tables
 * and covariance, but no rows. A file that was changed in any value is refused.
 */
export function loadModel(source: string | object): Model {
  return loadAmong(
    registered.map(({ kind }) => kind),
    source,
  );
}
