import type { ContextOptions, Progress } from "../context";
import { printable, TildefitError, type Warning } from "../errors";

const BAR_WIDTH = 24;
const REDRAW_MS = 100;
const ERASE_LINE = "\r\x1b[K";

let barShown = false;

function eraseBar(): void {
  if (barShown) process.stderr.write(ERASE_LINE);
  barShown = false;
}

/** Writes a line that is not part of the result. */
export function note(text: string): void {
  eraseBar();
  process.stderr.write(`${printable(text)}\n`);
}

export function showWarning({ message }: Warning): void {
  note(`Warning: ${message}`);
}

export function isInterruption(error: unknown): boolean {
  return error instanceof TildefitError && error.code === "cancelled";
}

export function showError(error: unknown): void {
  if (isInterruption(error)) return note("Interrupted.");
  note(`Error: ${error instanceof Error ? error.message : String(error)}`);
}

export function print(text: string): void {
  eraseBar();
  process.stdout.write(text);
}

/** JSON in which no character can act on a terminal. */
export function jsonLine(value: unknown): string {
  return `${printable(JSON.stringify(value ?? null))}\n`;
}

export function progressLine({ stage, pass, rows, fraction }: Progress): string {
  const share = fraction ?? 0;
  const bar = `[${"#".repeat(Math.floor(BAR_WIDTH * share)).padEnd(BAR_WIDTH, "-")}] ${Math.floor(100 * share)}% `;
  const title = stage === "reading" ? "Reading" : `Pass ${pass}`;
  return `${title} ${fraction === undefined ? "" : bar}${rows.toLocaleString("en")} rows`;
}

/** Does streamed work with a progress bar on a terminal, and cancels it on Ctrl-C. A second Ctrl-C ends the process. */
export async function watched<T>(work: (options: ContextOptions) => Promise<T>): Promise<T> {
  const control = new AbortController();
  const cancel = (): void => control.abort();
  let nextDraw = 0;
  const onProgress = (progress: Progress): void => {
    if (!process.stderr.isTTY || performance.now() < nextDraw) return;
    process.stderr.write(ERASE_LINE + progressLine(progress).slice(0, (process.stderr.columns || 80) - 1));
    barShown = true;
    nextDraw = performance.now() + REDRAW_MS;
  };
  process.once("SIGINT", cancel);
  try {
    return await work({ signal: control.signal, onProgress });
  } finally {
    process.off("SIGINT", cancel);
    eraseBar();
  }
}

/** Makes `print` wait for a slow pipe, whose backlog Node would otherwise keep in memory. */
export function waitForReader(): void {
  (process.stdout as { _handle?: { setBlocking(blocking: boolean): void } })._handle?.setBlocking(true);
}
