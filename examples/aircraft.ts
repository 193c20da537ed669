import { fit, glm, poisson } from "tildefit";
import { readCsv } from "tildefit/node";

const data = readCsv("examples/aircraft.csv");

// As in R. The declaration belongs to the model, so predict() takes raw rows.
const model = fit(
  `bomber = factor(bomber, labels = c("A4", "A6"))
   glm(damage ~ bomber + load + experience, family = poisson)`,
  data,
);
console.log(model.summary());
console.log(model.predict([{ bomber: 1, load: 10, experience: 80 }], { type: "response" }));

// The same model, typed.
console.table(glm("damage ~ bomber + load + experience", { data, family: poisson() }).tidy());
