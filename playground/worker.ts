import { plainColumns, takeRows } from "../src/data/frame";
import {
  DataFrame,
  functionNames,
  run,
  type RunResult,
  type TildefitError,
  useWorkers,
  type Variables,
} from "../src/index";
import { importVariables } from "../src/language/host";
import { formatCells } from "../src/report/cells";
import { bytesOf, type Contents, contentsOf } from "./contents";
import type { Preview, Reply, Request } from "./messages";
import PassWorker from "./pass-worker?worker&inline";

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

function previewsOf(variables: Variables): Preview[] {
  // As the script holds them, since reading a variable would turn a long vector into an array.
  const held = new Map();
  importVariables(variables, held);
  return [...held].flatMap(([name, value]) => (value instanceof DataFrame ? [previewOf(name, value)] : []));
}

/** Runs a script, sending what it does as it goes, and returns how it ended. */
function execute(script: string, files: Contents): Reply {
  let soFar: Pick<RunResult, "plots" | "variables"> = { plots: [], variables: {} };
  let lastProgress = 0;
  /** The file that is being read, and so is at fault if the reading never returns. */
  let fileName: string | undefined;
  function read(path: string): Uint8Array {
    const bytes = bytesOf((fileName = path.replace(/.*[\\/]/, "")), files);
    fileName = undefined;
    return bytes;
  }
  try {
    run(
      script,
      {},
      {
        files: { read },
        onOutput: (output) => send({ kind: "said", output, warnings: [] }),
        onWarning: (warning) => send({ kind: "said", output: "", warnings: [warning] }),
        onStep(step, now) {
          send({ kind: "step", step, plots: now.plots.filter((figure, i) => figure !== soFar.plots[i]) });
          soFar = now;
        },
        onProgress(progress) {
          if (performance.now() < lastProgress + PROGRESS_INTERVAL_MS) return;
          lastProgress = performance.now();
          send({ kind: "progress", progress });
        },
      },
    );
    return { kind: "done" };
  } catch (error) {
    const { message, reason, line, column } = error as TildefitError;
    return { kind: "failed", failure: { message, reason, line, column, fileName } };
  } finally {
    send({ kind: "previews", previews: previewsOf(soFar.variables) });
  }
}

onmessage = async ({ data }: MessageEvent<Request>) => send(execute(data.script, await contentsOf(data.files)));

useWorkers(() => new PassWorker(), navigator.hardwareConcurrency);
send({ kind: "functions", names: functionNames() });
