import { glmAsync, poisson } from "tildefit";

const data = new globalThis.Blob(["x,y\n0,1\n0,3\n1,5\n1,7\n"]);
glmAsync("y ~ x", { data, family: poisson }).then((model) =>
  console.log(Math.exp(model.coefficients.values[1]).toFixed(6)),
);
