/** Why a call was refused. The codes are stable; the messages may improve. */
export type ErrorCode =
  | "syntax"
  | "unsupported"
  | "unknown-name"
  | "unknown-column"
  | "unknown-function"
  | "unknown-argument"
  | "bad-argument"
  | "bad-formula"
  | "bad-data"
  | "bad-response"
  | "bad-family"
  | "bad-file"
  | "bad-model"
  | "new-level"
  | "no-rows"
  | "no-file-access"
  | "no-convergence"
  | "degenerate"
  | "limit"
  | "timeout"
  | "cancelled"
  | "source-changed"
  | "query-failed"
  | "missing-package"
  | "no-webassembly";

/** What a warning is about. The codes are stable; the messages may improve. */
export type WarningCode =
  | "aliased"
  | "collinear"
  | "separation"
  | "boundary"
  | "no-convergence"
  | "perfect-fit"
  | "not-estimable"
  | "extrapolation"
  | "response"
  | "formula"
  | "levels"
  | "column-name"
  | "coercion"
  | "file"
  | "mixture"
  | "plot"
  | "inference";

/** Something that the user should know about a result that was still computed. */
export interface Warning {
  readonly code: WarningCode;
  readonly message: string;
}

/** A place in a script or formula. */
export interface Position {
  readonly source: string;
  readonly offset: number;
}

/** What an error may carry beside its message. */
export interface ErrorDetails {
  readonly at?: Position;
  /** The row of the data that is at fault, from 1, and its column. */
  readonly row?: number;
  readonly columnName?: string;
  /** Where a solver stood when it gave up. */
  readonly lastIterate?: { readonly names: readonly string[]; readonly values: readonly number[] };
  readonly cause?: unknown;
}

/** The one error that tildefit throws. With a place in a text, the message ends in that line and a caret. */
export class TildefitError extends Error {
  override readonly name = "TildefitError";
  readonly code: ErrorCode;
  /** The message without its place. */
  readonly reason: string;
  /** The place in a formula or script, from 1. */
  readonly line?: number;
  readonly column?: number;
  /** The place in the data. Rows count from 1. */
  readonly row?: number;
  readonly columnName?: string;
  readonly lastIterate?: ErrorDetails["lastIterate"];
  readonly #details: ErrorDetails;

  constructor(code: ErrorCode, reason: string, details: ErrorDetails = {}) {
    const { at, row, columnName, lastIterate, cause } = details;
    const place = at && locate(at);
    const message = place ? `${reason} (line ${place.line}, column ${place.column})\n${place.excerpt}` : reason;
    super(printable(message), cause === undefined ? undefined : { cause });
    this.code = code;
    this.reason = reason;
    this.line = place?.line;
    this.column = place?.column;
    this.lastIterate = lastIterate;
    this.row = row;
    this.columnName = columnName;
    this.#details = details;
  }

  /** @internal A program may hold several copies of this class, as `tildefit/predict` has its own. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== TildefitError) return super[Symbol.hasInstance](value);
    return value instanceof Error && value.name === "TildefitError" && "placedAt" in value;
  }

  /** @internal The place in its text. */
  get at(): Position | undefined {
    return this.#details.at;
  }

  /** @internal This error in other words, at the same place. */
  saying(reason: string): TildefitError {
    return new TildefitError(this.code, reason, this.#details);
  }

  /** This error, placed at `at` unless it has a place already. */
  placedAt(at: Position | undefined): TildefitError {
    if (!at || this.line !== undefined) return this;
    return new TildefitError(this.code, this.reason, { ...this.#details, at });
  }
}

const EXCERPT_REACH = 60;

function locate({ source, offset }: Position): { line: number; column: number; excerpt: string } {
  const lines = source.slice(0, offset).split(/\r\n?|\n/);
  const before = [...lines[lines.length - 1]];
  const shown = before.slice(-EXCERPT_REACH);
  const [after] = source.slice(offset, offset + EXCERPT_REACH).split(/[\r\n]/);
  const text = (shown.join("") + after).replaceAll("\t", " ");
  return { line: lines.length, column: before.length + 1, excerpt: `  ${text}\n  ${" ".repeat(shown.length)}^` };
}

/** Text that is safe for a terminal: control characters other than newline and tab become escapes. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
