// The raced workloads. `make` draws the data; the seed also moves the sizes by up to 10%.
// `peers` lists the fastest peers first: a quick run races only the first `quick` of them.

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

const bernoulli = (r) => (eta) => (r.uniform() < 1 / (1 + Math.exp(0.5 - eta)) ? 1 : 0);
const count = (r) => (eta) => r.poisson(Math.exp(0.5 + eta));
const glm = (family) => (formula) => `glm(${formula}, family = ${family})`;
const glmPeers = ["glum", "fastglm", "speedglm", "fixest", "statsmodels", "R"];

export const workloads = {
  tiny: {
    family: "poisson",
    call: glm("poisson"),
    repeat: 200,
    peers: ["fastglm", "R", "speedglm", "fixest", "statsmodels", "glum"],
    quick: 2,
    make: (r) => regression(r, 30, 3, [], count(r)),
  },
  medium: {
    family: "binomial",
    call: glm("binomial"),
    repeat: 10,
    peers: ["fastglm", "glum", "fixest", "speedglm", "statsmodels", "R"],
    quick: 2,
    make: (r) => regression(r, r.about(1e4), 6, [5, 12], bernoulli(r)),
  },
  dense: {
    family: "poisson",
    call: glm("poisson"),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(1e6), r.about(20), [], count(r)),
  },
  factors: {
    family: "binomial",
    call: glm("binomial"),
    peers: glmPeers,
    quick: 1,
    make: (r) => regression(r, r.about(5e5), 5, [10, 30, r.about(100)], bernoulli(r)),
  },
  claims: {
    family: "gamma",
    call: glm('Gamma(link = "log")'),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(5e5), 8, [6, 11, 22], (eta) => Math.exp(6 + eta) * r.gamma2()),
  },
  wide: {
    family: "binomial",
    call: glm("binomial"),
    peers: glmPeers,
    quick: 2,
    make: (r) => regression(r, r.about(1e5), r.about(200), [], bernoulli(r)),
  },
  linear: {
    family: "gaussian",
    call: (formula) => `lm(${formula})`,
    peers: ["glum", "fixest", "speedglm", "R", "statsmodels"],
    quick: 2,
    make: (r) => regression(r, r.about(2e6), r.about(20), [], (eta) => eta + r.normal()),
  },
  negbin: {
    family: "negbin",
    call: (formula) => `glm.nb(${formula})`,
    peers: ["statsmodels", "fixest", "R"],
    quick: 2,
    make: (r) => regression(r, r.about(2e5), 10, [8], (eta) => r.poisson(Math.exp(1 + eta) * r.gamma2())),
  },
  "gaussian-mixture": {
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
    family: "poisson-mixture",
    call: glm("mixture(poisson, k = 2)"),
    peers: ["flexmix"],
    quick: 1,
    make: (r) =>
      regression(r, r.about(5e4), 4, [], (eta) => r.poisson(Math.exp(r.uniform() < 0.6 ? 0.5 + eta : 1.8 - 0.3 * eta))),
  },
};
