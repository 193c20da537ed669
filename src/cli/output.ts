import { fstatSync, realpathSync, statSync, type BigIntStats } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { TildefitError } from "../errors";
import { withFile } from "../node/files";

const statOf = (path: string): BigIntStats | undefined =>
  withFile(path, () => statSync(path, { throwIfNoEntry: false, bigint: true }));

/** Whether writing `output` would replace `other` or a file in that folder, under any name. `-` is standard input. */
function replaces(output: string, other: string): boolean {
  const [old, kept] = [statOf(output), other === "-" ? fstatSync(0, { bigint: true }) : statOf(other)];
  if (!old && !kept) {
    const place = (path: string): string => join(realpathSync(dirname(path)), basename(path));
    return statOf(dirname(other)) !== undefined && place(output) === place(other);
  }
  if (!old?.isFile() || !kept) return false;
  if (kept.isDirectory()) return realpathSync(output).startsWith(realpathSync(other) + sep);
  return old.dev === kept.dev && old.ino === kept.ino;
}

/** Refuses an output that has no folder, or would replace one of `others`. */
export function checkOutput(output: string | undefined, others: readonly string[], role = "an input"): void {
  if (output === undefined) return;
  withFile(output, () => statSync(dirname(output)));
  if (others.some((other) => replaces(output, other))) {
    throw new TildefitError("bad-argument", `${output} is ${role}, and would be overwritten. Choose another name.`);
  }
}

/**
 * Keeps signals from ending the process while a temporary file stands beside `path`: Node calls a listener only after
 * the synchronous write. A pipe has no such file, and may block. The result ends the hold.
 */
export function holdSignals(path: string): () => void {
  const signals = statOf(path)?.isFile() === false ? [] : (["SIGINT", "SIGTERM", "SIGHUP"] as const);
  const exit = (signal: NodeJS.Signals): void => process.exit(128 + constants.signals[signal]);
  for (const signal of signals) process.on(signal, exit);
  return () => signals.forEach((signal) => process.off(signal, exit));
}

/** Writes `path` to its end, and only then obeys a Ctrl-C that came meanwhile. */
export async function writeUninterrupted(path: string, write: () => void): Promise<void> {
  const release = holdSignals(path);
  try {
    write();
    // Signals are read when the event loop polls, which it does between any two rounds of immediates.
    await setImmediate();
    await setImmediate();
  } finally {
    release();
  }
}
