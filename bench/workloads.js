// The raced workloads. `make` draws the data; the seed also moves the sizes by up to 10%.
// `peers` lists the fastest peers first: a quick run races only the first `quick` of them. The sides must agree on the
// slope of x1 and its standard error, unless `answer` is R code for other numbers of the model `m`.

export function random(seed) {
  let state = seed >>> 0;
  const uniform = () => {
    state = (state + 0x9e3779b9) | 0;
    let z = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
    return (((z ^ (z >>> 15)) >>> 0) + 0.5) / 2 ** 32;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const gamma2 = () => -Math.log(uniform() * uniform()) / 2;
  const poisson = (mean) => {
    let count = 0;
    for (let t = -Math.log(uniform()); t < mean; t -= Math.log(uniform())) count++;
    return count;
  };
  return { uniform, normal, gamma2, poisson, about: (size) => Math.round(size * (0.9 + 0.2 * uniform())) };
}

/** Correlated, uncentred numeric columns x1…, skewed factors f1…, and a response drawn from their linear predictor. */
function regression(r, n, numerics, factorSizes, draw) {
  const columns = {};
  const eta = new Float64Array(n);
  const common = new Float64Array(n).map(r.normal);
  for (let j = 1; j <= numerics; j++) {
    const [centre, spread, effect] = [
      10 * r.uniform(),
      0.5 + 4 * r.uniform(),
      (0.6 * r.normal()) / Math.sqrt(numerics),
    ];
    columns[`x${j}`] = common.map((c, i) => {
      const z = 0.5 * c + 0.85 * r.normal();
      eta[i] += effect * z;
      return centre + spread * z;
    });
  }
  factorSizes.forEach((size, j) => {
    const levels = Array.from({ length: size }, (_, k) => `L${String(k).padStart(4, "0")}`);
    const effects = levels.map(() => 0.25 * r.normal());
    const codes = new Float64Array(n).map((_, i) => {
      const code = Math.floor(size * r.uniform() ** 1.5);
      eta[i] += effects[code];
      return code;
    });
    columns[`f${j + 1}`] = { codes, levels };
  });
  const formula = `y ~ ${Object.keys(columns).join(" + ")}`;
  return { formula, columns: { y: eta.map(draw), ...columns } };
}

/** A column of ids for `count` groups of uneven sizes, and the effect of each row's group. */
function grouping(r, n, count, spread, placeOf = r.uniform) {
  const effects = Array.from({ length: count }, () => spread * r.normal());
  const ids = new Float64Array(n).map((_, row) => Math.floor(count * placeOf(row) ** 1.4));
  return { ids, effects: ids.map((id) => effects[id]) };
}

/** Four numeric columns, and named groupings whose effects add to the linear predictor. `terms` ends the formula. */
function withGroups(r, n, groupings, terms, draw) {
  const effectOf = (row) => Object.values(groupings).reduce((sum, { effects }) => sum + effects[row], 0);
  const { formula, columns } = regression(r, n, 4, [], (eta, row) => draw(eta + effectOf(row)));
  for (const [name, { ids }] of Object.entries(groupings)) columns[name] = ids;
  return { formula: `${formula} ${terms}`, columns };
}

function crossed(r, n, [subjects, items], draw) {
  const groupings = { subject: grouping(r, n, r.about(subjects), 0.5), item: grouping(r, n, r.about(items), 0.5) };
  return withGroups(r, n, groupings, "+ (1 | subject) + (1 | item)", draw);
}

/** Workers who mostly stay at one firm, which makes the two sets of effects hard to tell apart. */
function employment(r, n, draw) {
  const worker = grouping(r, n, Math.round(n / 10), 0.4);
  const usualFirms = Array.from({ length: Math.round(n / 10) }, r.uniform);
  const firmOf = (row) => (r.uniform() < 0.8 ? usualFirms[worker.ids[row]] : r.uniform());
  const firm = grouping(r, n, Math.round(n / 400), 0.3, firmOf);
  return withGroups(r, n, { worker, firm, year: grouping(r, n, 10, 0.1) }, "| worker + firm + year", draw);
}

/** A response with these levels. `draw` gives a row's position among them. */
function categorical(r, levels, draw) {
  const { formula, columns } = regression(r, r.about(1e5), 10, [8], draw);
  return { formula, columns: { ...columns, y: { codes: columns.y, levels } } };
}

const gumbel = (r) => -Math.log(-Math.log(r.uniform()));
const noisy = (r) => (eta) => eta + r.normal();
const callOf = (name) => (formula) => `${name}(${formula})`;
const lasso = (family, lambda) => ({
  family,
  call: () => `glmnet(y ~ ., family = "${family}", lambda = ${lambda})`,
  answer: "c(sum(abs(as.matrix(coef(m))[-1, 50])), m$dev.ratio[50])",
  peers: ["glmnet"],
});
const bernoulli = (r) => (eta) => (r.uniform() < 1 / (1 + Math.exp(0.5 - eta)) ? 1 : 0);
const count = (r) => (eta) => r.poisson(Math.exp(0.5 + eta));
const glm = (family) => (formula) => `glm(${formula}, family = ${family})`;
const glmPeers = ["glum", "fastglm", "speedglm", "fixest", "statsmodels", "R"];

export const workloads = {
  tiny: {
    about: "Poisson, 3 columns",
    family: "poisson",
    call: glm("poisson"),
    repeat: 200,
    peers: ["fastglm", "R", "speedglm", "fixest", "statsmodels", "glum"],
    quick: 2,
    make: (r) => regression(r, 30, 3, [], count(r)),
  },
  medium: {
    about: "Logistic, two factors",
    family: "binomial",
    call: glm("binomial"),
    repeat: 10,
    peers: ["fastglm", "glum", "fixest", "speedglm", "statsmodels", "R"],
    quick: 2,
    make: (r) => regression(r, r.about(1e4), 6, [5, 12], bernoulli(r)),
  },
  dense: {
    about: "Poisson, about 20 columns",
    family: "poisson",
    call: glm("poisson"),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(1e6), r.about(20), [], count(r)),
  },
  factors: {
    about: "Logistic, about 140 levels",
    family: "binomial",
    call: glm("binomial"),
    peers: glmPeers,
    quick: 1,
    make: (r) => regression(r, r.about(5e5), 5, [10, 30, r.about(100)], bernoulli(r)),
  },
  claims: {
    about: "Gamma, three factors",
    family: "gamma",
    call: glm('Gamma(link = "log")'),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(5e5), 8, [6, 11, 22], (eta) => Math.exp(6 + eta) * r.gamma2()),
  },
  wide: {
    about: "Logistic, about 200 columns",
    family: "binomial",
    call: glm("binomial"),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(1e5), r.about(200), [], bernoulli(r)),
  },
  linear: {
    about: "Least squares, about 20 columns",
    family: "gaussian",
    call: callOf("lm"),
    peers: ["glum", "fixest", "speedglm", "R", "statsmodels"],
    quick: 2,
    make: (r) => regression(r, r.about(2e6), r.about(20), [], noisy(r)),
  },
  negbin: {
    about: "Negative binomial",
    family: "negbin",
    call: callOf("glm.nb"),
    peers: ["statsmodels", "fixest", "R"],
    quick: 2,
    make: (r) => regression(r, r.about(2e5), 10, [8], (eta) => r.poisson(Math.exp(1 + eta) * r.gamma2())),
  },
  "gaussian-mixture": {
    about: "Three normals",
    family: "gaussian-mixture",
    call: glm("mixture(gaussian, k = 3)"),
    peers: ["sklearn", "mclust"],
    quick: 2,
    make(r) {
      const y = new Float64Array(r.about(1e5)).map(() => {
        const u = r.uniform();
        return u < 0.5 ? 165 + 6 * r.normal() : u < 0.85 ? 180 + 6.5 * r.normal() : 140 + 10 * r.normal();
      });
      return { formula: "y ~ 1", columns: { y } };
    },
  },
  "poisson-mixture": {
    about: "Two Poisson regressions",
    family: "poisson-mixture",
    call: glm("mixture(poisson, k = 2)"),
    peers: ["flexmix"],
    quick: 1,
    make: (r) =>
      regression(r, r.about(5e4), 4, [], (eta) => r.poisson(Math.exp(r.uniform() < 0.6 ? 0.5 + eta : 1.8 - 0.3 * eta))),
  },
  file: {
    about: "Poisson, from a CSV of 11 columns",
    family: "poisson",
    call: glm("poisson"),
    fromFile: true,
    peers: ["glum", "fastglm"],
    make: (r) => regression(r, r.about(1e6), 8, [5, 20], count(r)),
  },
  ordinal: {
    about: "`polr`, five levels",
    family: "ordinal",
    call: callOf("polr"),
    peers: ["ordinal"],
    make: (r) =>
      categorical(r, ["a", "b", "c", "d", "e"], (eta) => {
        const latent = eta + gumbel(r) - gumbel(r);
        return [-1.5, -0.5, 0.5, 1.5].filter((threshold) => latent > threshold).length;
      }),
  },
  multinomial: {
    about: "`multinom`, four levels",
    family: "multinomial",
    call: callOf("multinom"),
    answer: 'c(coef(m)[1, "x1"], summary(m)$standard.errors[1, "x1"])',
    peers: ["statsmodels", "nnet"],
    quick: 1,
    make: (r) =>
      categorical(r, ["a", "b", "c", "d"], (eta) => {
        const utilities = [0, 1, -1, 0.5].map((loading) => loading * eta + gumbel(r));
        return utilities.indexOf(Math.max(...utilities));
      }),
  },
  cox: {
    about: "`coxph`, with ties",
    family: "cox",
    call: callOf("coxph"),
    peers: ["survival"],
    make(r) {
      const lifetime = (eta) => (-Math.log(r.uniform()) * 500) / Math.exp(eta);
      const { formula, columns } = regression(r, r.about(3e5), 12, [8], lifetime);
      const days = columns.y.map((time) => Math.ceil(Math.min(time, 1500 * r.uniform())));
      const event = days.map((day, row) => Number(columns.y[row] <= day));
      return { formula: formula.replace("y", "Surv(y, event)"), columns: { ...columns, y: days, event } };
    },
  },
  "random-slopes": {
    about: "`lmer`, about 5,000 groups",
    family: "gaussian",
    call: callOf("lmer"),
    peers: ["lme4"],
    make(r) {
      const [n, subjects] = [r.about(2e5), r.about(5000)];
      const subject = grouping(r, n, subjects, 0.7);
      const { formula, columns } = withGroups(r, n, { subject }, "+ (1 + x1 | subject)", noisy(r));
      const slopes = Array.from({ length: subjects }, () => 0.1 * r.normal());
      const y = columns.y.map((value, row) => value + slopes[subject.ids[row]] * columns.x1[row]);
      return { formula, columns: { ...columns, y } };
    },
  },
  crossed: {
    about: "`lmer`, two crossed factors",
    family: "gaussian",
    call: callOf("lmer"),
    peers: ["lme4"],
    make: (r) => crossed(r, r.about(7e4), [3000, 1000], noisy(r)),
  },
  glmm: {
    about: "Logistic `glmer`, two crossed factors",
    family: "binomial",
    call: (formula) => `glmer(${formula}, family = binomial)`,
    peers: ["glmmTMB", "lme4"],
    quick: 1,
    make: (r) => crossed(r, r.about(5e4), [2000, 50], bernoulli(r)),
  },
  absorbed: {
    about: "`feols`, three factors",
    family: "gaussian",
    call: callOf("feols"),
    peers: ["fixest"],
    make: (r) => employment(r, r.about(2e6), noisy(r)),
  },
  "absorbed-poisson": {
    about: "`fepois`, three factors",
    family: "poisson",
    call: callOf("fepois"),
    peers: ["fixest"],
    make: (r) => employment(r, r.about(1e6), count(r)),
  },
  lasso: {
    about: "Logistic `glmnet`, about 200 columns",
    ...lasso("binomial", "0.05 * 0.9^(0:49)"),
    make: (r) => regression(r, r.about(5e4), r.about(200), [], bernoulli(r)),
  },
  "lasso-wide": {
    about: "`glmnet`, about 4,000 columns",
    ...lasso("gaussian", "0.3 * 0.94^(0:49)"),
    make: (r) => regression(r, r.about(1000), r.about(4000), [], (eta) => eta + 0.3 * r.normal()),
  },
  slopes: {
    about: "Logistic, and `avg_slopes`",
    family: "slopes",
    call: glm("binomial"),
    answer: 'with(as.data.frame(avg_slopes(m)), c(estimate[term == "x1"], std.error[term == "x1"]))',
    peers: ["statsmodels", "marginaleffects"],
    quick: 1,
    make: (r) => regression(r, r.about(1e5), 8, [5, 12], bernoulli(r)),
  },
};
