import { didYouMean } from "../suggest";

/** Functions that analysts look for, by their R package. Such a name is no misspelling. */
const wellKnown = {
  base: "strsplit Reduce Map Filter mapply vapply replicate tryCatch switch source setwd readRDS saveRDS qr svd sweep",
  stats:
    "acf pacf ar arima ts stl HoltWinters loess lowess smooth.spline nlm nlminb optim optimize uniroot integrate " +
    "prcomp princomp factanal kmeans hclust dist manova loglin fisher.test wilcox.test kruskal.test ks.test " +
    "shapiro.test binom.test prop.test mcnemar.test friedman.test power.t.test reshape ecdf",
  MASS: "rlm lqs lda qda boxcox fitdistr mvrnorm glmmPQL lm.ridge",
  survival: "clogit frailty pspline ridge tt tmerge survSplit finegray",
  nlme: "lme gls nlme",
  glmmTMB: "glmmTMB",
  mgcv: "gam bam gamm s te ti",
  gamlss: "gamlss",
  VGAM: "vglm",
  geepack: "geeglm",
  quantreg: "rq",
  robustbase: "lmrob glmrob",
  betareg: "betareg",
  lme4: "nlmer bootMer allFit rePCA refitML",
  lmerTest: "ranova ls_means difflsmeans contest",
  ordinal: "clm clmm",
  AER: "tobit",
  plm: "plm",
  lfe: "felm",
  fixest: "fenegbin femlm feNmlm sunab etable wald sw csw iplot",
  rms: "ols lrm cph rcs",
  survey: "svydesign svyglm",
  bbmle: "mle2",
  flexmix: "flexmix",
  mclust: "Mclust",
  brms: "brm",
  rstanarm: "stan_glm stan_glmer",
  boot: "boot cv.glm",
  emmeans: "emtrends emmip ref_grid joint_tests eff_size",
  multcomp: "glht cld",
  mice: "mice",
  forecast: "auto.arima ets",
  rpart: "rpart",
  randomForest: "randomForest",
  ggplot2: "ggplot aes qplot",
  dplyr: "mutate filter select summarise summarize group_by arrange left_join",
  tidyr: "pivot_longer pivot_wider",
  readr: "read_csv",
  readxl: "read_excel",
  "data.table": "fread data.table",
};

/** The nearest thing here. */
const alternatives = [
  ["optim nlm nlminb mle2", "To maximise a likelihood, use mle()."],
  ["flexmix Mclust", "Use glm(…, family = mixture(gaussian, k = 2))."],
  ["gam s rcs pspline", "For a smooth term, use ns() or bs()."],
  ["frailty", "To allow for groups, use cluster() or strata(), or glmer() with a Surv() response."],
  ["tt", "For an effect that changes with time, give coxph() start-stop rows."],
  ["felm plm", "To absorb fixed effects, use feols()."],
  ["lme glmmTMB clmm", "For random effects, write (1 | g) in lmer(), glmer(), zeroinfl() or polr()."],
  ["clm", "Use polr()."],
  ["betareg", "Use glm(list(y ~ x, phi ~ z), family = Beta)."],
  ["gamlss", "Give glm() a formula for each parameter, as in list(y ~ x, sigma ~ z)."],
  ["tobit", 'Use survreg(Surv(y, y > 0, type = "left") ~ x, dist = "gaussian").'],
  ["emtrends", 'For a slope in each group, use avg_slopes(m, variables = "x", by = "g").'],
  ["ranova", "Compare the models with anova(m1, m2, refit = FALSE)."],
  ["wald", "Use linearHypothesis()."],
  ["sw csw", "Fit each model, and compare them with modelsummary()."],
  ["etable", "Use modelsummary()."],
  ["read_csv fread", "Use read.csv()."],
];

/** What to add to the news that there is no function `name`: the package that has it, or the nearest of `known`. */
export function unknownFunctionHint(name: string, known: Iterable<string>): string {
  const isAmong = (names: string): boolean => names.split(" ").includes(name);
  const [owner] = Object.entries(wellKnown).find(([, names]) => isAmong(names)) ?? [];
  if (!owner) return didYouMean(name, known);
  const [, alternative] = alternatives.find(([names]) => isAmong(names)) ?? [];
  return ` It belongs to R's package ${owner}, and is not built in.${alternative ? ` ${alternative}` : ""}`;
}
