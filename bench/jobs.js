// Everyday jobs. `r` is run by R and, unless there is an `ours`, by tildefit's `run` too. `setup` is not timed.
import { defineFamily, fit, glm } from "tildefit";

const MAIN = "y ~ x1 + x2 + x3 + g";
const MANY = Array.from({ length: 50 }, (_, j) => `z${j + 1}`);
const POISSON = `m <- glm(${MAIN}, poisson, d)`;
const LINEAR = `m <- lm(${MAIN}, d)`;
const summarised = (call) => `coef(summary(${call}))`;
const model = (rows, call, more) => ({ rows, r: summarised(call), ...more });
const after = (rows, r, setup = POISSON) => ({ rows, setup, r });

const toObjects = (data) =>
  Array.from(data.y, (_, row) => Object.fromEntries(Object.entries(data).map(([name, values]) => [name, values[row]])));

const ownPoisson = defineFamily({
  name: "counts",
  parameters: { mu: "log" },
  logDensity: "y * log(mu) - mu - lgamma(y + 1)",
});

export const jobs = {
  "columns, one of text": model(1e6, `glm(${MAIN}, poisson, d)`, {
    ours: (d) => fit(`glm(${MAIN}, poisson)`, d).tidy(),
  }),
  "rows as objects": model(1e6, `glm(${MAIN}, poisson, d)`, {
    prepare: toObjects,
    ours: (rows) => fit(`glm(${MAIN}, poisson)`, rows).tidy(),
  }),
  "a user's family": model(1e6, `glm(${MAIN}, poisson, d)`, {
    ours: (data) => glm(MAIN, { data, family: ownPoisson }).tidy(),
  }),
  "1,000 rows": model(1e3, `glm(${MAIN}, poisson, d)`),
  "missing values": model(1e6, "glm(y ~ x1 + x2 + gappy + g, poisson, d)"),
  "weights and offsets": model(1e6, `glm(${MAIN} + offset(log(w)), poisson, d, weights = w)`),
  "sorted rows, rare levels": model(3e5, "glm(y ~ x1 + sorted + rare, poisson, d)"),
  "factor by factor": model(1e5, "glm(y ~ x1 + g * h, poisson, d)"),
  "factor by number": model(3e5, "glm(y ~ g * (x1 + x2), poisson, d)"),
  splines: model(3e5, "glm(y ~ ns(x1, 5) + bs(x2, 6) + poly(x3, 3), poisson, d)"),
  "2,000 levels, lm": model(2e4, "lm(y ~ x1 + many, d)"),
  "50 columns, lm": {
    rows: 3e3,
    setup: MANY.map((name) => `d$${name} <- rnorm(nrow(d))`).join("; "),
    r: summarised(`lm(y ~ ${MANY.join(" + ")}, d)`),
  },
  "zero-inflated": { rows: 1e5, r: "vcov(zeroinfl(zeros ~ x1 + x2 + g | x3, data = d))" },
  mle: {
    rows: 1e5,
    r: "optim(c(0, 0, 0), function(p) -sum(dnorm(d$x2, p[1] + p[2] * d$x1, exp(p[3]), TRUE)), method = 'BFGS', hessian = TRUE)",
    ours: (d) => fit("mle(x2 ~ dnorm(a + b * x1, exp(s)), start = c(a = 0, b = 0, s = 0))", d).tidy(),
  },
  "predict, a million rows": after(1e6, 'p <- predict(m, d, type = "response")'),
  "predict with standard errors": after(1e6, "p <- predict(m, d, se.fit = TRUE)"),
  "predict, one row 10,000 times": {
    rows: 1e3,
    setup: `${POISSON}; row <- d[1, ]`,
    r: "for (i in 1:10000) predict(m, row)",
    prepare: (d) => ({ m: fit(`glm(${MAIN}, poisson)`, d), row: toObjects(d).slice(0, 1) }),
    ours({ m, row }) {
      for (let i = 0; i < 1e4; i++) m.predict(row);
    },
  },
  anova: after(2e5, 'anova(m, test = "Chisq")'),
  drop1: after(2e5, 'drop1(m, test = "Chisq")'),
  step: after(1e5, "s <- step(m, trace = 0)", `m <- glm(${MAIN} + h + w, poisson, d)`),
  "step, 1,000 rows": after(1e3, "s <- step(m, trace = 0)", `m <- glm(${MAIN} + h + w, poisson, d)`),
  "profile intervals": after(2e4, "confint(m)"),
  "hat values": after(1e6, "h <- hatvalues(m)"),
  "robust covariance": after(3e5, "v <- vcovHC(m)"),
  "clustered covariance": after(3e5, "v <- vcovCL(m, cluster = ~ many)"),
  "summary of lm": after(3e5, "print(summary(m))", LINEAR),
  "anova of lm": after(3e5, "a <- anova(m)", LINEAR),
  "model matrix": { rows: 3e5, r: `X <- model.matrix(${MAIN}, d)` },
  "fitted values": after(3e5, "f <- fitted(m)"),
  "script: merge": after(3e5, "e <- merge(d, codes)", 'codes <- data.frame(h = sprintf("L%04d", 0:7), k = 1:8)'),
  "script: order": { rows: 3e5, r: "o <- order(d$x1)" },
  "script: rnorm": { rows: 3e5, r: "z <- rnorm(nrow(d))" },
  "script: pt": { rows: 3e5, r: "p <- pt(d$x1, 5)" },
};

/** The columns of the jobs. The seed moves them, and none is shaped for a particular code path. */
export function jobColumns(random, rows) {
  const column = (draw) => new Float64Array(rows).map((_, row) => draw(row));
  const factor = (size, draw = () => Math.floor(size * random.uniform())) => ({
    codes: column(draw),
    levels: Array.from({ length: size }, (_, code) => `L${String(code).padStart(4, "0")}`),
  });
  const [x1, x2, x3] = [0, 5, 50].map((centre) => column(() => centre + random.normal()));
  const g = factor(12);
  const y = column((row) => random.poisson(Math.exp(1 + 0.3 * x1[row] - 0.1 * (x2[row] - 5) + 0.05 * g.codes[row])));
  return {
    ...{ y, x1, x2, x3, g },
    h: factor(8),
    many: factor(2000, (row) => row % 2000),
    rare: factor(20, (row) => (row < 50 ? 10 + (row % 10) : Math.floor((10 * row) / rows))),
    sorted: column((row) => (row + random.uniform()) / rows + 0.1 * random.normal()),
    w: column(() => 1 + Math.floor(3 * random.uniform())),
    gappy: x3.map((x) => (random.uniform() < 0.05 ? NaN : x)),
    zeros: y.map((count) => (random.uniform() < 0.3 ? 0 : count)),
  };
}
