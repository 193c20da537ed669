// The further types that public signatures name, which `test/types.test.ts` finds. A kind exports its own in `index.ts`.
export type { ArrowField, ArrowSchema } from "./data/arrow-schema";
export type { ArrowTable } from "./data/arrow";
export type { Cell, LogicalColumn, MatrixColumn, NumberColumn, TextColumn, Zone } from "./data/column";
export type { CsvFormat } from "./data/csv/write";
export type { FrameOrigin } from "./data/frame";
export type { ArqueroTable, DuckDbResult } from "./data/tables";
export type { Contrasts, ContrastsOption } from "./design/contrasts-option";
export type { SavedNumber } from "./design/saved-part";
export type { ErrorDetails, Position } from "./errors";
export type { RemoteTable } from "./estimate/training";
export type { Parameter as FamilyParameter, Scale as FamilyScale } from "./families/family";
export type { Range as ValueRange } from "./families/links";
export type { Rule as SupportRule, Support, SupportName } from "./families/supports";
export type { Fit } from "./fitted/fit";
export type { ResidualType } from "./fitted/residuals";
export type { RobustType } from "./inference/robust";
export type { TestName } from "./inference/table";
export type { LanguageOptions } from "./language/start";
export type { Cluster } from "./models/inference/clusters";
export type { Chosen as ChosenCoefficients } from "./models/inference/coefficients";
export type { Covariance } from "./models/inference/robust";
export type { Models } from "./models/inference/support";
export type { TermScope } from "./models/inference/terms";
export type { LevelOption } from "./models/plots/shared";
export type { WithUncertainty } from "./models/predicting";
export type { RowOptions } from "./models/update";
export type { Target } from "./optim/objective";
export type { SolverName } from "./optim/solve";
export type { StopReason } from "./optim/solver";
export type { CallExpr, Expr, LogicalExpr, NameExpr, NullExpr, NumberExpr, StringExpr } from "./parser/expr";
export type { Labels as CoefficientLabels } from "./report/model-table";
export type {
  Band as BandLayer,
  Labels as LabelsLayer,
  LegendEntry,
  Line as LineLayer,
  Points as PointsLayer,
  Rules as RulesLayer,
  Shape as PointShape,
  Slope as SlopeLayer,
  Spans as SpansLayer,
} from "./report/plots/figure";
export type { Printed } from "./report/printing";
export type { TableFormat } from "./report/text-table";
export type { ChunkSource, Chunks } from "./stream/chunks";
