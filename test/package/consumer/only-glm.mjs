import { glm, poisson } from "tildefit";

const data = { x: [0, 0, 1, 1], y: [1, 3, 5, 7] };
console.log(Math.exp(glm("y ~ x", { data, family: poisson }).coefficients.values[1]).toFixed(6));
