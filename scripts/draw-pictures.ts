// Draws the plots of the manual again: npx tsx scripts/draw-pictures.ts
import { readFileSync, writeFileSync } from "node:fs";
import { run } from "../src/index";
import { toSvg } from "../src/plot/node";

const files = { read: (path: string): string => readFileSync(`test/data/${path}`, "utf8") };
const { variables } = run(
  `eruptions = glm(waiting ~ 1, mixture(gaussian, k = 2), read.csv("faithful.csv"))
   d = read.csv("davis.csv"); d[12, c(2, 3)] = d[12, c(3, 2)]
   heights = glm(height ~ 1, mixture(gaussian, k = 2), d, start = list(parameters = rbind(c(165, 178), c(6, 6))))
   a = read.csv("aircraft.csv"); a$bomber = factor(a$bomber, labels = c("A4", "A6"))
   m = glm(damage ~ bomber + load + experience, poisson, a)
   cars = read.csv("mtcars.csv")`,
  {},
  { files },
);

const pictures = {
  mixture: "plot(eruptions)",
  residuals: "plot(m, 1)",
  quantiles: "plot(m, 2)",
  scale: "plot(m, 3)",
  leverage: "plot(m, 5)",
  coefficients: 'plot(m, "coefficients")',
  effect: 'plot(m, "effect", "load")',
  profile: 'plot(m, "profile", "bomberA6")',
  trace: 'plot(heights, "trace")',
  survival: 'plot(survfit(Surv(time, status) ~ sex, read.csv("lung.csv")), conf.int = TRUE, xlab = "Days")',
  paths: "plot(glmnet(mpg ~ cyl + wt + qsec + am + carb, data = cars))",
  validation: "plot(cv.glmnet(mpg ~ cyl + wt + qsec + am + carb, data = cars))",
  predictions: 'plot_predictions(lm(mpg ~ wt * hp + factor(cyl), cars), condition = list("wt", hp = c(75, 150, 225)))',
};

for (const [name, script] of Object.entries(pictures)) {
  const size = { width: name === "mixture" ? 680 : 440 };
  writeFileSync(`docs/images/${name}.svg`, `${toSvg(run(script, variables, { files }).plots[0], size)}\n`);
}
