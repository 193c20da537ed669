import type { Script } from "./scripts";

const contents = import.meta.glob<string>("../examples/*.{R,csv}", { query: "?raw", import: "default", eager: true });
const script = (name: string): string => contents[`../examples/${name}`];

/** The examples by their titles. The page starts with the first. Each may read any CSV file in examples/. */
const texts = {
  "Aircraft damage": `${script("aircraft.R")}plot(m2, "effect", term = "load")\nplot(m2, "coefficients")\n`,
  "A mixed model": script("sleep.R"),
  Survival: script("survival.R"),
  "Your own family": script("own-family.R"),
  "A mixture": script("heights.R"),
  Diagnostics: script("diagnostics.R"),
  "A million rows": script("simulation.R"),
};

export const examples = Object.entries(texts).map(([title, text]): Script => ({
  id: title,
  origin: "example",
  title,
  text,
  fileNames: [],
}));

export const exampleFiles = Object.entries(contents)
  .filter(([path]) => path.endsWith(".csv"))
  .map(([path, content]) => new File([content], path.replace("../examples/", "")));
