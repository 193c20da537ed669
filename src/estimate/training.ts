import type { Context } from "../context";
import type { Stream } from "../data/chunked";
import type { DataFrame } from "../data/frame";
import { taskUnderDeadline } from "../deadline";
import type { FrameSpec } from "../design/frame-spec";
import type { ModelFrame } from "../design/model-frame";
import { prepare, type Prepared } from "../design/prepare";
import { sourceOf, type Source } from "../design/source";
import { copyIfFinite } from "../likelihood/copy";
import { localRows } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import type { Task } from "../task";

/** Rows that stay where they are, and are asked for totals. */
export interface RemoteTable {
  readonly kind: "table";
  /** @internal */
  open(context: Context): Task<{ readonly source: Source; rows(prepared: Prepared): Rows }>;
}

/** Everything that a model can be fitted to. */
export type Dataset = DataFrame | Stream | RemoteTable;

/** What a model keeps of where it came from. Rows in memory are its own copy; others are read again when needed. */
export interface Origin {
  readonly dataset: Dataset;
  readonly spec: FrameSpec;
  readonly terms: Prepared["terms"];
  readonly prepared?: Prepared;
}

/** The rows of a model, ready for passes. */
export interface Training {
  readonly prepared: Prepared;
  readonly rows: Rows;
  /** In a database: the same rows under another frame of the same raw columns. */
  reframed?(frame: ModelFrame): Rows;
}

/** Thrown in place of a fit to made-up rows, with all that it would take from real ones. */
export class DryRun {
  constructor(readonly spec: FrameSpec) {}
}

/** Opens the rows, does some work on them, and closes them whatever happens. */
export function withTraining<T>(
  origin: Omit<Origin, "terms">,
  context: Context,
  work: (training: Training) => Task<T>,
): Task<T> {
  return taskUnderDeadline(context, withRowsOpen(origin, context, work));
}

function* withRowsOpen<T>(
  origin: Omit<Origin, "terms">,
  context: Context,
  work: (training: Training) => Task<T>,
): Task<T> {
  const { dataset, spec } = origin;
  if (dataset.kind === "frame" && dataset.origin.isStandIn) throw new DryRun(spec);
  const locally = (prepared: Prepared): Task<T> => work({ prepared, rows: localRows(prepared, context) });
  if (dataset.kind === "frame")
    return yield* locally(origin.prepared ?? (yield* prepare(spec, sourceOf(dataset), context, copyIfFinite)));
  if (dataset.kind === "table") {
    const table = yield* dataset.open(context);
    const prepared = yield* prepare(spec, table.source, context);
    return yield* work({
      prepared,
      rows: table.rows(prepared),
      reframed: (frame) => table.rows({ ...prepared, frame }),
    });
  }
  const stream = yield* dataset.open(context);
  try {
    return yield* locally(yield* prepare(spec, sourceOf(stream), context));
  } finally {
    yield* stream.close();
  }
}
