import { SavedPart, type SavedNumber } from "../../design/saved-part";
import { TildefitError, type Warning } from "../../errors";
import { checksumOf } from "./checksum";

export const FORMAT_VERSION = 2;

/** A model as JSON, without its rows. See docs/saved-models.md. A number that JSON lacks is a string such as `"NaN"`. */
export interface SavedModel {
  readonly formatVersion: number;
  /** The function that made it, such as `"glm"`. */
  readonly kind: string;
  readonly call: string;
  readonly formula: string;
  readonly coefficients: { readonly names: readonly string[]; readonly values: readonly SavedNumber[] };
  readonly statistics: Readonly<Record<string, SavedNumber | undefined>>;
  readonly warnings: readonly Warning[];
  readonly solver: object;
  /** What only its kind of model has. */
  readonly details: object;
  readonly family: object;
  readonly frame: object;
  readonly predictors: readonly object[];
  readonly predictions: object;
  readonly working: object;
  /** Of the fields above. */
  readonly checksum: string;
}

/** The fields that the checksum covers. Any others in a file are the user's own. */
export const SAVED_FIELDS = [
  "formatVersion",
  "kind",
  "call",
  "formula",
  "coefficients",
  "statistics",
  "warnings",
  "solver",
  "details",
  "family",
  "frame",
  "predictors",
  "predictions",
  "working",
] as const satisfies readonly (keyof SavedModel)[];

/** Plain JSON of our own, whatever was passed: text, what `toJSON` or `JSON.parse` gave, or a model. */
function parsed(source: unknown): unknown {
  try {
    return JSON.parse(typeof source === "string" ? source.replace(/^\uFEFF/, "") : JSON.stringify(source));
  } catch (cause) {
    if (cause instanceof TildefitError) throw cause;
    throw new TildefitError("bad-model", "This is not a saved model, or it is damaged: it is not complete JSON.", {
      cause,
    });
  }
}

function versionOf(json: unknown): number {
  const version = (json as { formatVersion?: unknown } | null)?.formatVersion;
  if (version === 1 || version === FORMAT_VERSION) return version;
  const message =
    typeof version === "number" && version > FORMAT_VERSION
      ? `The model was saved in format version ${version}, by a newer tildefit. This one reads up to version ${FORMAT_VERSION}: upgrade it.`
      : `This is not a saved model, or it is damaged: its formatVersion should be 1 or ${FORMAT_VERSION}.`;
  throw new TildefitError("bad-model", message);
}

/** The checksum that a file of this version should have. */
export function expectedChecksum(saved: SavedPart, version = FORMAT_VERSION): string {
  const fields = SAVED_FIELDS.filter((field) => version > 1 || field !== "predictions");
  return checksumOf(fields.map((field) => saved.field(field).value));
}

/** What `read` makes of a file, which is first brought to today's format. */
export function openSaved<T>(
  source: string | object,
  fromFormat1: (saved: SavedPart) => object,
  read: (saved: SavedPart) => T,
): T {
  const saved = new SavedPart(parsed(source));
  const version = versionOf(saved.value);
  const result = read(version === 1 ? new SavedPart(fromFormat1(saved)) : saved);
  // This comes last, since the readers can say where the damage is.
  if (saved.field("checksum").text() === expectedChecksum(saved, version)) return result;
  throw new TildefitError(
    "bad-model",
    "The saved model is damaged: it does not match its checksum, so it was changed after it was saved.",
  );
}
