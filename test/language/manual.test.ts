import { readdirSync, readFileSync } from "node:fs";
import { format } from "prettier";
import { expect, test } from "vitest";
import { densityNames, densityParameters } from "../../src/expr/densities";
import { vectorFunctions } from "../../src/expr/evaluate";
import { functionNames } from "../../src/index";
import { registered } from "../../src/kinds";
import { builtins } from "../../src/language/builtins";
import type { Builtins } from "../../src/language/builtin";

const FOLDER = "../../src/language/builtins/";
const PARTS = ["Models", "Results and tests", "Plots", "Data", "Numbers and text", "Scripts"] as const;
type Part = (typeof PARTS)[number];

/** The files of builtins in each part of the manual. Any other holds results and tests. */
const FILES: [Part, RegExp][] = [
  ["Models", /^(families|censoring|defining|formulas|updating)\./],
  ["Plots", /^plotting/],
  ["Data", /^(files|frames|rows|joining|tables|applying|attributes)\./],
  ["Numbers and text", /^(vectors|matrices|random|text)\./],
  ["Scripts", /^(syntax|workspace|lists|output)\./],
];

interface Topic {
  part: Part;
  title: string;
  names: string[];
  methods?: Builtins;
}

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

/** A builtin that extends a function of formulas may leave the matching of arguments to it. */
function parametersOf(name: string): readonly string[] {
  const own = builtins().get(name)?.parameters;
  if (own && own.join() !== "...") return own;
  return densityNames.has(name) ? densityParameters(name) : (vectorFunctions.get(name)?.parameters ?? ["..."]);
}

const isListed = (name: string): boolean => /^[a-z][\w.]*(<-)?$/i.test(name) && name !== "if";

/** Each table of builtins under the first sentence of its doc comment, in the order of the one table of all. */
async function topicsOfBuiltins(): Promise<Topic[]> {
  const found: Topic[] = [];
  for (const file of readdirSync(new URL(FOLDER, import.meta.url))) {
    const part = FILES.find(([, pattern]) => pattern.test(file))?.[0] ?? "Results and tests";
    for (const [, title, table] of read(FOLDER + file).matchAll(
      /\/\*\* ([^\n]*?)\.(?: [^\n]*)? \*\/\nexport const (?!methodsOf)(\w+): Builtins/g,
    )) {
      found.push({ part, title, names: Object.keys((await import(/* @vite-ignore */ FOLDER + file))[table]) });
    }
  }
  const order = [...builtins().keys()];
  return found.sort((a, b) => order.indexOf(a.names[0]) - order.indexOf(b.names[0]));
}

const ofFormulas = [...vectorFunctions.keys()].filter((name) => !densityNames.has(name));
const topics: Topic[] = [
  ...registered.map(({ topic, functions, methods }): Topic => {
    return { part: "Models", title: topic, names: Object.keys(functions), methods };
  }),
  { part: "Numbers and text", title: "In formulas too", names: ofFormulas.sort((a, b) => a.localeCompare(b, "en")) },
  { part: "Numbers and text", title: "Distributions, in formulas too", names: [...densityNames] },
  ...(await topicsOfBuiltins()),
];

/** A topic's own names, and those of its methods that no topic has as a function. */
function namesOf({ names, methods = {} }: Topic): string[] {
  const isOnlyMethod = (name: string): boolean => !topics.some((topic) => topic.names.includes(name));
  return [...names, ...Object.keys(methods).filter(isOnlyMethod)].filter(isListed);
}

const code = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");

function indexEntry(topic: Topic): string {
  const anchor = topic.title.toLowerCase().replace(/[^\w -]/g, "");
  return `- [${topic.title}](arguments.md#${anchor.replaceAll(" ", "-")}): ${code(namesOf(topic))}\n`;
}

/** A line for each list of arguments, with all the functions that have it. A method is left out if it adds nothing. */
function argumentsEntry(topic: Topic): string {
  const { title, methods = {} } = topic;
  const particular = Object.keys(methods).filter((name) => `${methods[name].parameters}` !== `${parametersOf(name)}`);
  const sharing = new Map<string, string[]>();
  for (const name of new Set([...namesOf(topic), ...particular])) {
    const parameters = (methods[name]?.parameters ?? parametersOf(name)).join(", ") || "none";
    sharing.set(parameters, [...(sharing.get(parameters) ?? []), name]);
  }
  const lines = [...sharing].map(([parameters, names]) => `- ${code(names)}: ${parameters.replaceAll("_", "\\_")}\n`);
  return `\n### ${title}\n\n${lines.join("")}`;
}

/** Holds the end of a page to an entry for each topic, under a heading for each part. */
async function expectPage(name: string, heading: string, entry: (topic: Topic) => string): Promise<void> {
  const path = `../../docs/${name}.md`;
  const [prose] = read(path).split(/(?<=manual -u -->\n)/);
  const parts = PARTS.map((part) => {
    const entries = topics.filter((topic) => topic.part === part && namesOf(topic).length > 0).map(entry);
    return `\n${heading} ${part}\n\n${entries.join("")}`;
  });
  await expect(await format(prose + parts.join(""), { parser: "markdown" })).toMatchFileSnapshot(path);
}

test("the manual lists every function", async () => {
  const listed = new Set(topics.flatMap(namesOf));
  expect(functionNames().filter((name) => !listed.has(name))).toEqual([]);
  await expectPage("language", "###", indexEntry);
});

test("the manual lists every function's arguments", () => expectPage("arguments", "##", argumentsEntry));
