import type { Context } from "../../context";
import { toColumn } from "../../data/to-column";
import { parseFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { originOf } from "../../inference/fitted-model";
import { columnsOfCluster, isClusterFormula } from "../../models/inference/clusters";
import { fitModel, type RobustRequest } from "../../models/kind";
import type { ModelRequest } from "../../models/request";
import { scopeWith } from "../../models/typed-call";
import { deparse } from "../../parser/deparse";
import type { LabelledMatrix } from "../../results";
import type { Task } from "../../task";
import type { AbsorbedModel } from "./model";
import type { Settings } from "./options";

/** The model fitted again under other options for its covariance. It keeps no absorbed columns to take one from. */
export function* withCovariance(
  model: AbsorbedModel,
  options: Settings,
  context: Context,
  scope = model.request?.scope,
): Task<AbsorbedModel> {
  originOf(model, "Another covariance");
  const request = model.request as ModelRequest;
  const cleared = options.vcov || options.cluster ? { vcov: undefined, cluster: undefined } : {};
  const settings = { ...request.settings, ...cleared, ...options };
  const warn: Context["warn"] = (code, message) => {
    if (code === "inference") context.warn(code, message);
  };
  const functions = new Map([...(model.fit.frame.functions ?? []), ...context.functions]);
  const other = yield* fitModel({ ...request, settings, scope }, { ...context, functions, warn });
  if (other.nobs === model.nobs) return other as AbsorbedModel;
  const message =
    "Missing clusters, of this covariance or of the fit's own, would change the rows that are fitted. Give the fit itself this covariance.";
  throw new TildefitError("bad-data", message);
}

/** That of the sandwich package, whose corrections count every parameter. */
export function* robustCovariance(
  model: AbsorbedModel,
  { type, cluster, cadjust = true }: RobustRequest,
  context: Context,
): Task<LabelledMatrix> {
  if (type !== "HC0" && type !== "HC1") {
    const message = `Type "${type}" needs leverages, which ${model.fit.conventions.noun} does not have. Use "HC1" or "HC0".`;
    throw new TildefitError("unsupported", message);
  }
  const ssc = { kAdj: type === "HC1", kFixef: "full", gAdj: cadjust, gDf: "conventional" } as const;
  if (cluster === undefined) return (yield* withCovariance(model, { ssc, vcov: "hetero" }, context)).vcov();

  const columns = isClusterFormula(cluster) ? [] : columnsOfCluster(cluster);
  const given = new Map(columns.map((values, k) => [`.cluster${k + 1}`, toColumn(values, "cluster")]));
  const ways = isClusterFormula(cluster)
    ? deparse((typeof cluster === "string" ? parseFormula(cluster, context.limits) : cluster).right)
    : [...given.keys()].join(" + ");
  const scope = scopeWith(given, model.request?.scope);
  return (yield* withCovariance(model, { ssc, cluster: `~${ways}`, keepsIndefinite: true }, context, scope)).vcov();
}
