import { keepingWarnings, type Context } from "../context";
import { formulaText, type Formula } from "../design/formula";
import type { FrameSpec } from "../design/frame-spec";
import { TildefitError, type Warning } from "../errors";
import type { Labels } from "../estimate/fit-family";
import { goodnessOf, type Goodness } from "../estimate/goodness";
import { withTraining, type Dataset, type Origin, type Training } from "../estimate/training";
import type { Family } from "../families/family";
import type { Fit } from "../fitted/fit";
import { name } from "../parser/expr";
import type { ResidualSummary } from "../report/model-summary";
import { needsSlices, type Task } from "../task";
import type { ModelKind, OptionsOwner } from "./kind";

/** A model to fit, as the typed functions and the language both put it. */
export interface ModelRequest<Settings = object> extends Pick<
  FrameSpec,
  "weights" | "offset" | "subset" | "contrasts" | "declarations" | "naAction" | "scope"
> {
  readonly kind: ModelKind;
  /** The kind's own options, as checked. */
  readonly settings: Settings;
  /** The whole call, as R would print it. */
  readonly call: string;
  readonly formula: Formula;
  readonly dataset: Dataset;
}

/** The same for any function that takes a formula and rows. */
export type RowsRequest<Settings = object, Owner = OptionsOwner> = Omit<ModelRequest<Settings>, "kind"> & {
  readonly kind: Owner;
};

/** What a `Model` is made of. A model that was loaded has no request and no origin. */
export interface Fitted<F extends Fit = Fit> {
  readonly kind: ModelKind;
  readonly fit: F;
  readonly request?: ModelRequest;
  readonly origin?: Origin;
  readonly goodness?: Goodness;
  /** What a loaded model keeps of its residuals. */
  readonly residuals?: ResidualSummary;
}

/** The frame of a request whose response is that of a family with this support. */
export function specOf(request: RowsRequest, support: string, more: Partial<FrameSpec> = {}): FrameSpec {
  const { formula, weights, offset, subset, contrasts, declarations, naAction, scope } = request;
  if (!formula.response) {
    throw new TildefitError("bad-formula", `${request.kind.name}() needs a response before the "~".`, {
      at: formula.right.at,
    });
  }
  const responseKind = support === "proportion" ? "binomial" : "numeric";
  return {
    response: formula.response,
    responseKind,
    sides: [formula.right],
    weights,
    offset,
    subset,
    contrasts,
    declarations,
    naAction,
    scope,
    ...more,
  };
}

/** The further columns that a family reads, as inputs of its frame. */
export const columnsReadBy = ({ columns }: Pick<Family, "columns">): FrameSpec["inputs"] =>
  columns?.map((column) => ({ name: column, expr: name(column) }));

/** A fit that left out some of the rows it was given, with those that it kept. */
export interface Narrowed<F extends Fit> {
  readonly fit: F;
  readonly training: Training;
}

/** Opens the rows, runs `work` on them with its warnings kept, and takes what cannot be had once they are closed. */
export function fitRequest<F extends Fit>(
  request: ModelRequest,
  spec: FrameSpec,
  outer: Context,
  work: (training: Training, labels: Labels, context: Context) => Task<F | Narrowed<F>>,
): Task<Fitted<F>> {
  const { kind, call, formula, dataset } = request;
  const warnings: Warning[] = dataset.kind === "frame" ? [...(dataset.origin.warnings ?? [])] : [];
  const labels = { kind: kind.name, conventions: kind.conventions, call, formula: formulaText(formula), warnings };
  const context = keepingWarnings(outer, warnings);
  return withTraining({ dataset, spec }, context, (training) =>
    fittedOf(work(training, labels, context), request, spec, training, context),
  );
}

function* fittedOf<F extends Fit>(
  work: Task<F | Narrowed<F>>,
  request: ModelRequest,
  spec: FrameSpec,
  given: Training,
  context: Context,
): Task<Fitted<F>> {
  const result = yield* work;
  const { fit, training } = "training" in result ? result : { fit: result, training: given };
  const [{ kind, dataset }, { prepared, rows }, { terms }] = [request, training, training.prepared];
  const origin = dataset.kind === "frame" ? { dataset, spec, terms, prepared } : { dataset, spec, terms };
  // Rows in memory can be read when `logLik` is, but that could not pause.
  if (origin.prepared && !needsSlices(rows.count)) return { kind, fit, request, origin };
  return { kind, fit, request, origin, goodness: yield* goodnessOf(fit, rows, context) };
}
