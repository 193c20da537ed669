import { gaussian, glm, mixture, mle } from "tildefit";
import { readCsv } from "tildefit/node";

// The twelfth row has its weight and height swapped.
const data = readCsv("examples/davis.csv")
  .toRows()
  .map((row, index) => (index === 11 ? { ...row, weight: row.height, height: row.weight } : row));

// The likelihood written out, and maximised within bounds by Nelder-Mead.
const written = mle("~ log(p * dnorm(height, m1, s1) + (1 - p) * dnorm(height, m2, s2))", {
  data,
  start: { p: 0.5, m1: 160, s1: 1, m2: 180, s2: 1 },
  lower: { p: 0, s1: 0, s2: 0 },
  upper: { p: 1 },
  method: "nelder-mead",
});
console.log(written.toString());

// EM reaches the same maximum from a poor start.
const family = mixture(gaussian, { k: 2 });
const means = [150, 200];
const sigmas = [1, 1];
const em = glm("height ~ 1", { data, family, method: "em", start: { prior: [0.5, 0.5], parameters: [means, sigmas] } });
console.log(em.summary());

// With no start, many are tried. They find a higher maximum, with a narrow component, and list the one above.
const best = glm("height ~ 1", { data, family });
console.log(best.toString());
console.log(best.posterior([{ height: 163 }, { height: 185 }]));
