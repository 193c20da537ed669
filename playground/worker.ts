import { plainColumns, takeRows } from "../src/data/frame";
import { DataFrame, functionNames, parseCsv, run, TildefitError, useWorkers } from "../src/index";
import { importVariables } from "../src/language/host";
import { formatCells } from "../src/report/cells";
import { didYouMean } from "../src/suggest";
import type { Preview, Reply, Request } from "./messages";
import PassWorker from "./pass-worker?worker&inline";

/** Only workers have it, so the DOM's types lack it. */
declare const FileReaderSync: new () => { readAsArrayBuffer(file: Blob): ArrayBuffer };

const PREVIEW_ROWS = 5;
const PROGRESS_INTERVAL_MS = 50;

const send = (reply: Reply): void => postMessage(reply);

function previewOf(name: string, frame: DataFrame): Preview {
  const columns = plainColumns(frame);
  const shown = Array.from({ length: Math.min(frame.rowCount, PREVIEW_ROWS) }, (_, row) => row);
  const cells = columns.map(({ column }) => formatCells(takeRows(column, shown), { digits: 5 }));
  const rows = shown.map((row) => cells.map((column) => column[row]));
  return { name, rowCount: frame.rowCount, columns: columns.map((column) => column.name), rows };
}

/** Reads a file, and sends its column names at once, so that they complete even if the script then fails. */
function bytesOf(file: File): Uint8Array {
  const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(file));
  try {
    send({ kind: "columns", names: parseCsv(bytes, { onWarning: () => undefined }).names });
  } catch (error) {
    // The script's own reading of the whole file will say what is wrong with it, if anything is.
    if (!(error instanceof TildefitError)) throw error;
  }
  return bytes;
}

function execute({ script, files }: Request): void {
  const read = (path: string): Uint8Array => {
    const file = files.find(({ name }) => name === path.split(/[\\/]/).at(-1));
    if (file) return bytesOf(file);
    const hint = didYouMean(
      path,
      files.map(({ name }) => name),
    );
    throw new TildefitError("bad-file", `There is no file "${path}". Drop it on the page.${hint}`);
  };
  let lastProgress = 0;
  const { steps, plots, variables } = run(
    script,
    {},
    {
      files: { read },
      onOutput: (text) => send({ kind: "output", text }),
      onProgress(progress) {
        if (performance.now() < lastProgress + PROGRESS_INTERVAL_MS) return;
        lastProgress = performance.now();
        send({ kind: "progress", progress });
      },
    },
  );
  // As the script holds them, since reading a variable would turn a long vector into an array.
  const held = new Map();
  importVariables(variables, held);
  for (const [name, value] of held) {
    if (value instanceof DataFrame) send({ kind: "preview", preview: previewOf(name, value) });
  }
  send({ kind: "done", transcript: { steps, plots } });
}

onmessage = ({ data }: MessageEvent<Request>) => {
  try {
    execute(data);
  } catch (error) {
    const { message, reason, line, column } = error as TildefitError;
    send({ kind: "failed", failure: { message, reason, line, column } });
  }
};

useWorkers(() => new PassWorker(), navigator.hardwareConcurrency);
send({ kind: "functions", names: functionNames() });
