import { TildefitError } from "../errors";

const SYSTEM_REASONS = new Map([
  ["ENOENT", "There is no such file or folder."],
  ["ENOTDIR", "There is no such file or folder."],
  ["EISDIR", "This is a folder, not a file."],
  ["EACCES", "Permission was denied."],
  ["ENOSPC", "The disk is full."],
  ["Z_DATA_ERROR", "This is not a sound gzip file."],
  ["Z_BUF_ERROR", "This gzip file is cut short."],
]);

/** Whatever went wrong with a file, as an error that names it. */
export function inFile(name: string, cause: unknown): TildefitError {
  if (cause instanceof TildefitError) return new TildefitError(cause.code, `${name}: ${cause.reason}`, { cause });
  const { code = "", message } = cause as { code?: string; message?: string };
  return new TildefitError("bad-file", `${name}: ${SYSTEM_REASONS.get(code) ?? message}`, { cause });
}
