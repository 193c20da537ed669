import aircraftData from "../examples/aircraft.csv?raw";
import aircraft from "../examples/aircraft.R?raw";
import davisData from "../examples/davis.csv?raw";
import heights from "../examples/heights.R?raw";

/** The files that the examples read. */
export const exampleFiles = [new File([aircraftData], "aircraft.csv"), new File([davisData], "davis.csv")];

const diagnostics = `# One row of these data has its height and weight swapped. The plots find it.
d = read.csv("davis.csv")
m = lm(weight ~ height + sex, data = d)
plot(m)

d[12, ]
summary(update(m, data = d[-12, ]))
`;

const simulation = `# A million rows, drawn at random and fitted in this page.
set.seed(1)
n = 1000000
d = data.frame(dose = runif(n, 0, 10), age = rnorm(n, 50, 10))
d$cured = runif(n) < plogis(-1 + 0.5 * d$dose - 0.02 * d$age)

m = glm(cured ~ dose + age, data = d, family = binomial)
summary(m)
plot(m, "effect", term = "dose")
`;

/** The scripts on offer. The page starts with the first. */
export const examples = [
  { title: "Aircraft damage", script: `${aircraft}plot(m2, "effect", term = "load")\nplot(m2, "coefficients")\n` },
  { title: "A mixture", script: heights },
  { title: "Diagnostics", script: diagnostics },
  { title: "A million rows", script: simulation },
];
