import type { Context } from "../../context";
import { toFormula } from "../../design/formula";
import { frameOf } from "../../inference/effects/grid";
import {
  contrastNames,
  contrastsAmong,
  type ContrastChoice,
  type ContrastMethod,
  type ContrastName,
} from "../../inference/means/contrasts";
import { marginalMeans } from "../../inference/means/marginal-means";
import { onResponseScale, withInference, type Means, type MeansInference } from "../../inference/means/means";
import { adjustments, type Side } from "../../inference/means/multiplicity";
import { gridWeights } from "../../inference/means/reference-grid";
import { summariseMeans } from "../../inference/means/summary";
import { tukeyDifferences } from "../../inference/means/tukey";
import { givenCovariance } from "../../models/inference/effect-options";
import { specsIn } from "../../models/inference/marginal-means";
import { deparse } from "../../parser/deparse";
import { meansColumns, printMeans, printTukey, tukeyTables } from "../../report/marginal-means";
import { meansFigure } from "../../report/plots/means";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { itemsOf, listValue, matrixValue, numberValue, printed, type Value, type Vector } from "../value";
import { vcovOf } from "./hypotheses";
import { broomFrame } from "./methods";
import { drawing, recordPlot, titled } from "./plotting-canvas";

/** Means as a script holds them: a data frame that prints as in emmeans, and keeps what contrasts need. */
function meansValue(means: Means, context: Context): Value {
  const summary = summariseMeans(means, context);
  const figures = meansColumns(summary).map(([heading, values]) => [heading, numberValue(values)] as const);
  return printed(frameOf([...summary.labels, ...figures]), (digits) => printMeans(summary, digits), { means });
}

function meansArgument(args: Arguments, name: string): Means {
  const value = args.printable(name);
  return (value?.kind === "printed" && value.means) || args.refuse(name, "the result of emmeans()");
}

const INFERENCE = "infer, level, adjust, by, type, null, side, df";

const SIDES = new Map<string, Side>([
  ...["=", "!=", "0", "two-sided", "both"].map((sign) => [sign, "two-sided"] as const),
  ...["<", "-", "-1", "left"].map((sign) => [sign, "less"] as const),
  ...[">", "+", "1", "right"].map((sign) => [sign, "greater"] as const),
]);

/** `by = NULL` joins the groups. */
const byArgument = (args: Arguments): string[] | undefined => args.expr("by") && (args.optional("by", "texts") ?? []);

function inferenceArguments(args: Arguments): MeansInference {
  const infer = args.optional("infer", "numbers");
  const side = args.choice("side", [...SIDES.keys()]);
  const adjust = args.optional("adjust", "text");
  return {
    infer: infer && [Boolean(infer[0]), Boolean(infer[1] ?? infer[0])],
    level: args.optional("level", "number"),
    adjust:
      adjustments.find((method) => method.toLowerCase() === adjust?.toLowerCase()) ??
      args.choice("adjust", adjustments),
    by: byArgument(args),
    type: args.choice("type", ["link", "response"]),
    null: args.optional("null", "number"),
    side: side === undefined ? side : SIDES.get(side),
    df: args.optional("df", "number"),
  };
}

/** The items of a list or the columns of a data frame, by their names. */
function namedVectors(args: Arguments, name: string): [string, Vector][] {
  const value = args.value(name);
  if (value?.kind !== "list" && value?.kind !== "frame") return args.refuse(name, "a list");
  const items = value.kind === "list" ? itemsOf(value) : value.names.map((_, j) => value.columnAt(j));
  return items.map((item, i) => [value.names?.[i] ?? "", args.with(name, item).vector(name)]);
}

function emmeans(args: Arguments): Value {
  const [model, { context }] = [args.model("object"), args];
  const formula = args.value("specs")?.kind === "code" ? toFormula(args.formula("specs")) : undefined;
  const { specs, by } = formula
    ? specsIn(formula.right)
    : { specs: args.texts("specs").filter((column) => column !== "1"), by: [] };
  const inference = inferenceArguments(args);
  const isAsymptotic = args.choice("lmer.df", ["satterthwaite", "Satterthwaite", "asymptotic"]) === "asymptotic";
  const request = {
    specs,
    by: byArgument(args) ?? by,
    at: new Map(args.has("at") ? namedVectors(args, "at") : []),
    data: args.optional("data", "frame"),
    mode: args.optional("mode", "text"),
    weights: args.choice("weights", gridWeights),
    offset: args.optional("offset", "number"),
    vcov: runSync(givenCovariance(model, vcovOf(args, "vcov.", model), context)),
  };
  const found = withInference(runSync(marginalMeans(model, request, context)), {
    df: isAsymptotic ? Infinity : undefined,
  });
  const method = formula?.response ? deparse(formula.response) : args.optional("contr", "text");
  if (!method) return meansValue(withInference(found, inference), context);
  // With a method on the left, the adjustment is for its contrasts.
  const means = withInference(found, { ...inference, adjust: undefined });
  const contrasts = withInference(contrastsAmong(means, method as ContrastName, {}, context), inference);
  return listValue({ emmeans: meansValue(means, context), contrasts: meansValue(contrasts, context) });
}

function contrasts(args: Arguments, name: string, method: ContrastMethod, ref?: ContrastChoice["ref"]): Value {
  const means = withInference(meansArgument(args, name), { by: byArgument(args) });
  const result = contrastsAmong(means, method, { ref, reverse: args.optional("reverse", "flag") }, args.context);
  return meansValue(withInference(result, inferenceArguments(args)), args.context);
}

function methodArgument(args: Arguments): ContrastMethod {
  if (!args.has("method") || args.value("method")?.kind === "text")
    return args.choice("method", contrastNames) ?? "eff";
  return namedVectors(args, "method").map(([label, vector]) => {
    const weights = args.with("method", vector).numbers("method");
    return [label || `c(${weights.join(", ")})`, weights];
  });
}

function contrast(args: Arguments): Value {
  const isLabel = args.optional("ref", "vector")?.kind !== "number";
  const ref = isLabel ? args.optional("ref", "texts") : Array.from(args.numbers("ref"), (position) => position - 1);
  return contrasts(args, "object", methodArgument(args), ref);
}

/** Reports means again, by default with these of intervals and tests. */
const reporting = (parameters: string, infer?: MeansInference["infer"]): Builtin =>
  builtin(parameters, (args) => {
    const means = withInference(meansArgument(args, "object"), { infer });
    return meansValue(withInference(means, inferenceArguments(args)), args.context);
  });

function tukeyHSD(args: Arguments): Value {
  const model = args.model("x");
  const request = {
    which: args.optional("which", "texts"),
    ordered: args.optional("ordered", "flag"),
    confLevel: args.optional("conf.level", "number"),
  };
  const rows = runSync(tukeyDifferences(model, request, args.context));
  const tables = tukeyTables(rows);
  const list = { kind: "list", names: [...tables.keys()], items: [...tables.values()].map(matrixValue) } as const;
  return printed(list, (digits) => printTukey(model.fit, rows, request, digits));
}

function plot(args: Arguments): void {
  const type = args.choice("type", ["link", "response"]);
  const means = withInference(meansArgument(args, "x"), {
    type,
    level: args.optional("level", "number"),
    infer: [true, false],
  });
  recordPlot(args, titled(args, meansFigure(summariseMeans(means, args.context))));
}

/** The labels, and the numbers under broom's names. */
function tidy(args: Arguments): Value {
  const infer = [args.optional("conf.int", "flag") ?? false, true] as const;
  const means = withInference(meansArgument(args, "x"), { infer, level: args.optional("conf.level", "number") });
  const { labels, rows } = summariseMeans(means, args.context);
  const figures = broomFrame(rows);
  return frameOf([...labels, ...figures.names.map((name, j) => [name, figures.columnAt(j)] as const)]);
}

const means = builtin(`object, specs, contr, at, weights, offset, mode, data, vcov., lmer.df, ${INFERENCE}`, emmeans);

/** Marginal means and their comparisons. */
export const marginalMeanFunctions: Builtins = {
  emmeans: means,
  lsmeans: means,
  contrast: builtin(`object, method, ref, reverse, ${INFERENCE}`, contrast),
  test: reporting(`object, ${INFERENCE}`, [false, true]),
  regrid: builtin("object", (args) => meansValue(onResponseScale(meansArgument(args, "object")), args.context)),
  TukeyHSD: builtin("x, which, ordered, conf.level", tukeyHSD),
};

/** What generic functions do with marginal means. */
export const methodsOfMeans: Builtins = {
  summary: reporting(`object, ${INFERENCE}`),
  confint: reporting(`object, ${INFERENCE}`, [true, false]),
  plot: drawing("x, type, level", plot),
  tidy: builtin("x, conf.int, conf.level", tidy),
  pairs: builtin(`x, reverse, ${INFERENCE}`, (args) => contrasts(args, "x", "pairwise")),
};
