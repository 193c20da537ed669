import { contextOptionNames, keepingWarnings, type Context, type ContextOptions } from "../context";
import type { Column } from "../data/column";
import { toColumn, toFrame, type ColumnData, type Data } from "../data/convert";
import { formulaText, parseFormula, type Formula } from "../design/formula";
import type { FrameSpec } from "../design/prepare";
import { TildefitError, type Warning } from "../errors";
import type { Fit } from "../fitted/fit";
import type { Labels } from "../estimate/fit-family";
import { goodnessOf, type Goodness } from "../estimate/goodness";
import { withTraining, type Dataset, type Origin, type RemoteTable, type Training } from "../estimate/training";
import { name, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import type { ResidualSummary } from "../kinds/glm/summary";
import { toStream, type StreamSource } from "../stream/to-stream";
import { checkChoice } from "../suggest";
import type { Task } from "../task";
import { readContrasts, type ContrastsOption } from "../design/contrasts-option";

/** Rows anywhere: in memory, in a stream or in a database. */
export type DataSource = Data | StreamSource | RemoteTable;

/** The options that every model takes. */
export interface ModelOptions<Source = Data> extends ContextOptions {
  readonly data: Source;
  /** An expression in the columns, such as `"1 / hp"`, or a value for each row. So are `offset` and `subset`. */
  readonly weights?: string | ColumnData;
  readonly offset?: string | ColumnData;
  readonly subset?: string | ColumnData;
  readonly contrasts?: ContrastsOption;
  /** Rows with a missing value are left out by default. With `"exclude"` they come back as NaN in per-row results. */
  readonly naAction?: "omit" | "exclude" | "fail";
}

export const modelOptionNames = ["data", "weights", "offset", "subset", "contrasts", "naAction", ...contextOptionNames];

/** A model to fit, as the typed functions and the language both put it. */
export interface ModelRequest extends Pick<
  FrameSpec,
  "weights" | "offset" | "subset" | "contrasts" | "declarations" | "naAction" | "scope"
> {
  /** The function that was called, such as `"glm"`. */
  readonly kind: string;
  /** The whole call, as R would print it. */
  readonly call: string;
  readonly formula: Formula;
  readonly dataset: Dataset;
}

export function toDataset(source: unknown): Dataset {
  const isTable =
    (source as RemoteTable | undefined)?.kind === "table" && typeof (source as RemoteTable).open === "function";
  return isTable ? (source as RemoteTable) : (toStream(source as StreamSource) ?? toFrame(source));
}

/** The request of a typed call. `shown` is any further arguments to print in its call. */
export function requestOf(
  kind: string,
  text: string,
  options: ModelOptions<DataSource>,
  context: Context,
  shown: readonly string[] = [],
): ModelRequest {
  const formula = parseFormula(text, context.limits);
  const given = new Map<string, Column>();
  const written = [`formula = ${formulaText(formula)}`, ...shown];
  const read = (option: "weights" | "offset" | "subset"): Expr | undefined => {
    const value = options[option];
    if (value === undefined) return undefined;
    written.push(`${option} = ${typeof value === "string" ? value : option}`);
    if (typeof value === "string") return parseExpression(value, context.limits);
    given.set(`(${option})`, toColumn(value, option));
    return name(`(${option})`);
  };
  const [weights, offset, subset] = [read("weights"), read("offset"), read("subset")];
  return {
    kind,
    call: `${kind}(${written.join(", ")})`,
    formula,
    dataset: toDataset(options.data),
    weights,
    offset,
    subset,
    contrasts: readContrasts(options.contrasts),
    naAction: checkChoice("naAction", options.naAction ?? "omit", ["omit", "exclude", "fail"] as const),
    scope: given.size > 0 ? { lookup: (expr) => (expr.kind === "name" ? given.get(expr.name) : undefined) } : undefined,
  };
}

/** What a `Model` is made of. A model that was loaded has no origin. */
export interface Fitted<F extends Fit = Fit> {
  readonly fit: F;
  readonly origin?: Origin;
  readonly goodness?: Goodness;
  /** What a loaded model keeps of its residuals. */
  readonly residuals?: ResidualSummary;
}

/** The frame of a request whose response is that of a family with this support. */
export function specOf(request: ModelRequest, support: string, more: Partial<FrameSpec> = {}): FrameSpec {
  const { formula, weights, offset, subset, contrasts, declarations, naAction, scope } = request;
  if (!formula.response) {
    throw new TildefitError("bad-formula", `${request.kind}() needs a response before the "~".`, {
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

/** Opens the rows, runs `work` on them with its warnings kept, and takes what cannot be had once they are closed. */
export function fitRequest<F extends Fit>(
  request: ModelRequest,
  spec: FrameSpec,
  outer: Context,
  work: (training: Training, labels: Labels, context: Context) => Task<F>,
): Task<Fitted<F>> {
  const { kind, call, formula, dataset } = request;
  const warnings: Warning[] = dataset.kind === "frame" ? [...(dataset.origin.warnings ?? [])] : [];
  const labels = { kind, call, formula: formulaText(formula), warnings };
  const context = keepingWarnings(outer, warnings);
  const origin = { dataset, spec };
  return withTraining(origin, context, (training) =>
    fittedOf(work(training, labels, context), origin, training, context),
  );
}

function* fittedOf<F extends Fit>(
  work: Task<F>,
  { dataset, spec }: Pick<Origin, "dataset" | "spec">,
  { prepared, rows }: Training,
  context: Context,
): Task<Fitted<F>> {
  const fit = yield* work;
  if (dataset.kind === "frame") return { fit, origin: { dataset, spec, terms: prepared.terms, prepared } };
  return { fit, origin: { dataset, spec, terms: prepared.terms }, goodness: yield* goodnessOf(fit, rows, context) };
}
