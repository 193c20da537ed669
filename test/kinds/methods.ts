import * as tf from "../../src";
import { toSql } from "../../src/sql";

export const quietly = { onWarning: () => undefined };
export const newRows = { x: [-1, 0.5], z: [0.2, 0.7], g: ["b", "c"], h: ["no", "yes"], w: [1, 3], k: [2, 7] };

const inScript = (text: string) => (m: tf.Model, d: tf.Data) => tf.run(text, { m, d }, quietly).value;

/** Everything that can be asked of a model. Each gives numbers, text or figures. */
export const methods: Record<string, (model: tf.Model, data: tf.Data) => unknown> = {
  print: (m) => String(m).length > 0,
  summary: (m) => m.summary().length > 0,
  tidy: (m) => m.tidy(),
  glance: (m) => m.glance(),
  vcov: (m) => m.vcov(),
  predict: (m) => m.predict(newRows),
  "predict: link": (m) => m.predict(newRows, { type: "link" }),
  "predict: confidence": (m) => m.predict(newRows, { type: "response", interval: "confidence" }),
  "predict: prediction": (m) => m.predict(newRows, { type: "response", interval: "prediction" }),
  "predict: terms": inScript('predict(m, type = "terms")'),
  toSql: (m) => toSql(m).length > 0,
  fitted: (m) => m.fitted(),
  residuals: (m) => m.residuals(),
  sigma: inScript("sigma(m)"),
  "model.frame": inScript("nrow(model.frame(m))"),
  update: inScript("coef(update(m, data = d))"),
  "update: typed": async (m) => (await tf.updateAsync(m, ". ~ .", { subset: "x > -1", ...quietly })).coefficients,
  formula: (m) => tf.formulaText(tf.parseFormula(m.formula)) === m.formula,
  family: (m) => m.family.parameters.length,
  terms: (m) => m.terms.every((term) => m.coefficientTerms.some((coefficient) => coefficient.term === term)),
  coefficientTerms: (m) => m.coefficientTerms.map(({ name }) => name).join() === m.coefficients.names.join(),
  inputs: (m) => m.predict(Object.fromEntries(m.inputs.map(({ name }) => [name, Reflect.get(newRows, name)]))),
  "predict: new level": (m) =>
    m.predict({ ...newRows, h: ["no", "new"] }, { newLevels: "missing" })[0] === m.predict(newRows)[0],
  confint: (m) => tf.confintAsync(m, { parm: 1, ...quietly }),
  "confint: profile": (m) => tf.confintAsync(m, { parm: 1, method: "profile", ...quietly }),
  coeftest: (m) => tf.coeftest(m),
  linearHypothesis: (m) => tf.linearHypothesis(m, `${m.coefficients.names[1]} = 0`),
  AIC: (m) => tf.AIC(m),
  anova: (m) => tf.anovaAsync(m, quietly),
  Anova: (m) => tf.AnovaAsync(m, quietly),
  drop1: (m) => tf.drop1Async(m, quietly),
  add1: (m) => tf.add1Async(m, { scope: "~ . + k", ...quietly }),
  step: async (m) => (await tf.stepAsync(m, { steps: 1, ...quietly })).coefficients,
  lrtest: (m) => tf.lrtest(m, quietly),
  waldtest: (m) => tf.waldtest(m, quietly),
  vif: (m) => tf.vif(m, quietly),
  vcovHC: (m) => tf.vcovHCAsync(m, quietly),
  vcovCL: (m) => tf.vcovCLAsync(m, { cluster: "~ k", ...quietly }),
  emmeans: async (m) =>
    tf.pairs(await tf.emmeansAsync(m, "~ x", { at: { x: [0, 1] }, type: "response", ...quietly }), quietly),
  "emmeans: weights": (m, data) =>
    tf.emmeansAsync(m, "~ 1", { weights: "cells", ...(!m.origin && { data }), ...quietly }),
  modelsummary: (m) =>
    tf
      .modelsummary(m, { fmt: 6, statistic: ["std.error", "conf.int"] })
      .rows.map(({ cells }) => parseFloat(cells[0].replace(/^[([]/, ""))),
  hatvalues: (m) => tf.hatvalues(m),
  cooksDistance: (m) => tf.cooksDistance(m),
  predictions: (m) => tf.predictionsAsync(m, { newdata: newRows, ...quietly }),
  avgPredictions: (m) => tf.avgPredictionsAsync(m, { by: "k", wts: "w", ...quietly }),
  avgComparisons: (m) => tf.avgComparisonsAsync(m, { comparison: "ratio", ...quietly }),
  avgSlopes: (m) => tf.avgSlopesAsync(m, quietly),
  slopes: (m) => tf.slopesAsync(m, { newdata: newRows, variables: "x", ...quietly }),
  hypotheses: (m) => tf.hypotheses(m, "exp(b2) = 1"),
  predictionPlot: (m) => tf.predictionPlotAsync(m, { condition: "x", ...quietly }),
  plot: (m) => tf.modelPlots(m).length > 0,
  diagnosticPlots: (m) => tf.diagnosticPlots(m).length > 0,
  effectPlot: (m) => tf.effectPlot(m, "x").layers.length > 0,
};
