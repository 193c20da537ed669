import type { Context } from "../context";
import type { Formula } from "../design/formula";
import type { SavedPart } from "../design/saved-part";
import { TildefitError } from "../errors";
import type { LogLikelihood } from "../estimate/objective";
import type { Family } from "../families/family";
import type { Conventions } from "../fitted/conventions";
import type { Fit } from "../fitted/fit";
import type { Expr } from "../parser/expr";
import type { Figure } from "../report/plots/figure";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import type { TestTable } from "./inference/support";
import type { RobustType } from "../inference/robust";
import type { Cluster } from "./inference/clusters";
import type { Model } from "./model";
import type { OptionTable } from "./options";
import type { Fitted, ModelRequest, RowsRequest } from "./request";

/* eslint-disable @typescript-eslint/no-unused-vars -- The public declarations have only the first of two halves. */
/** All that is particular to one kind of model. `M` is the class of its models, and `Settings` its options as checked. */
export interface ModelKind<Name extends string = Fit["kind"], Settings = object, M extends Model = Model> {
  readonly name: Name;
}

/** @internal */
export interface ModelKind<Name, Settings, M> {
  /* eslint-enable @typescript-eslint/no-unused-vars */
  /** R's `class` of its models. */
  readonly classes: readonly string[];
  /** Its options beside those that choose the rows. */
  readonly options: OptionTable<Settings>;
  /** Those of the options for rows that mean nothing to it. */
  readonly without?: readonly ("weights" | "offset" | "contrasts")[];
  readonly conventions: Conventions;
  fit(request: ModelRequest<Settings>, context: Context): Task<Fitted<M["fit"]>>;
  model(fitted: Fitted<M["fit"]>): M;
  /** How its formula holds the right-hand sides of several linear predictors. The default is that it has one. */
  readonly sides?: FormulaSides;
  /** It takes a list of formulas, as in `list(y ~ x, sigma ~ z)`. */
  readonly takesParameterFormulas?: boolean;
  /** It takes `y ~ x | endogenous ~ instruments`. */
  readonly takesInstruments?: boolean;
  /** What `update` makes of its formula, if the parts of that are not all lists of terms. */
  updateFormula?(old: Formula, change: Formula, context: Context): Formula;
  /** The right side of its formula is arithmetic, and not a list of terms. */
  readonly isArithmetic?: boolean;
  /** The text of R's `print`, and that of its `summary`. */
  print(model: M): string;
  summary(model: M): string;
  /** Its own lines in the text that all models with random effects share. */
  notes?(model: M): string[];
  /** Whether its summary shows the quartiles of the residuals, which a saved model then keeps. */
  showsResiduals?(fit: M["fit"]): boolean;
  /** What `plot` draws of a model whose rows are in memory. The default is its coefficients. */
  plots?(model: M): Figure[];
  /** In place of `plots`, it has the diagnostic panels, if its family has residuals for them. */
  readonly plotsResiduals?: boolean;
  /** Its `plots` need no rows. */
  readonly plotsWithoutRows?: boolean;
  /** What its fits have beyond every fit's fields. `save` gives plain data, in which any number may stand. */
  readonly details?: { save(fit: M["fit"]): object; load(saved: SavedPart, fit: Fit): M["fit"] };
  /** For a family that is built again from its parts, which are saved beside its formulas. */
  readonly family?: { save(family: M["fit"]["family"]): object; load(saved: SavedPart): Family };
  /** The table of `anova` for several of its models, if that is not the usual one of likelihood ratios. */
  compare?(models: readonly M[], context: Context): TestTable;
  /** The table of `anova` for one model, from the usual table of its terms in order. */
  sequential?(model: M, usual: LabelledMatrix): TestTable;
  /** Why the likelihood ratio of one of its models and another does not follow chi-squared, if it does not. */
  irregularRatio?(model: M, other: Model): string | undefined;
  /** Its own `vcovHC` and `vcovCL`, where the family's scores are not those of its estimates. */
  robust?(this: void, model: M, request: RobustRequest, context: Context): Task<LabelledMatrix>;
  /** The lines of text that it adds to a table of models, by their labels. */
  tableLines?(model: M): ReadonlyMap<string, string>;
  /** What `likelihood()` gives for a family that brings this kind with it. */
  likelihood?(request: ModelRequest<Settings>, context: Context): LogLikelihood;
}

/** A robust covariance as R's sandwich package asks for it. */
export interface RobustRequest {
  readonly type: RobustType;
  readonly cluster?: Cluster;
  readonly cadjust?: boolean;
}

/** What a door needs of a kind of model, or of another function that takes a formula and rows. */
export type OptionsOwner = Pick<
  ModelKind<string>,
  "name" | "options" | "without" | "takesParameterFormulas" | "takesInstruments"
>;

/**
 * Maps a formula to right-hand sides and back. They are in the order of the frame's `sides`, which is that of the
 * linear predictors that are not constants.
 */
export interface FormulaSides {
  /** The sides that `formula` writes out, with a gap for any other. It may be a scope for `model`, with no response. */
  split(formula: Formula, model: Model): readonly (Expr | undefined)[];
  /** `formula` with these sides. */
  join(formula: Formula, sides: readonly Expr[]): Formula;
}

/** A family that `glm` hands over to another kind of model. */
export interface FamilyWithKind extends Family {
  readonly kind?: ModelKind;
}

/** Refuses a list of formulas, or instruments, for a kind that would not read them. */
export function checkFormulas({ kind, formula: { parameters, instruments } }: RowsRequest): void {
  if (instruments && !kind.takesInstruments) {
    const message = `A formula has one "~", as in y ~ x. Only feols() takes instruments after a second.`;
    throw new TildefitError("bad-formula", message, { at: instruments.at });
  }
  if (!parameters || kind.takesParameterFormulas) return;
  const [{ name, right }] = parameters;
  const message = `A formula for ${name} is not available for a model of the kind "${kind.name}". glm() takes one for each parameter of its family.`;
  throw new TildefitError("unsupported", message, { at: right.at });
}

/** Fits a model of any kind. Every door, and every refit, comes here. */
export function* fitModel(request: ModelRequest, context: Context): Task<Model> {
  checkFormulas(request);
  if (request.dataset.kind !== "frame" && typeof Reflect.get(request.settings, "method") === "function")
    throw new TildefitError("unsupported", "A method of your own cannot wait for rows, so it needs them in memory.");
  return request.kind.model(yield* request.kind.fit(request, context));
}
