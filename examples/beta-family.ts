// A family that tildefit does not have, added from outside: the beta regression of Ferrari and Cribari-Neto (2004).
import { defineFamily, fit, glm, mixture } from "tildefit";

const beta = defineFamily({
  name: "beta",
  parameters: { mu: "logit", phi: "log" },
  logDensity: "lgamma(phi) - lgamma(mu*phi) - lgamma((1-mu)*phi) + (mu*phi-1)*log(y) + ((1-mu)*phi-1)*log1p(-y)",
  support: "y > 0 & y < 1",
});

// Made-up shares of a field that is covered by weeds, at doses of a herbicide. Every third field resists it.
const dose = Array.from({ length: 90 }, (_, field) => (field % 10) / 3);
const cover = dose.map((amount, field) => {
  const logOdds = (field % 3 === 0 ? 1.5 - 0.1 * amount : 0.5 - amount) + 0.4 * Math.sin(field * field);
  return 1 / (1 + Math.exp(-logOdds));
});
const data = { dose, cover };

// In a string, by its name.
console.log(fit("glm(cover ~ dose, family = beta)", data, { families: [beta] }).summary());

// On every solver.
for (const method of ["newton", "bfgs", "nelder-mead"] as const) {
  const { logLik, iterations } = glm("cover ~ dose", { data, family: beta, method });
  console.log(`${method}: log-likelihood ${logLik.toFixed(6)} after ${iterations} iterations`);
}

// Inside a mixture, which EM fits, and which finds the two kinds of field.
console.log(glm("cover ~ dose", { data, family: mixture(beta, { k: 2 }) }).summary());
