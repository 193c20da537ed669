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
const PAGE = "../../docs/language.md";
const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

/** A builtin that extends a function of formulas may leave the matching of arguments to it. */
function parametersOf(name: string): readonly string[] {
  const own = builtins().get(name)?.parameters;
  if (own && own.join() !== "...") return own;
  return densityNames.has(name) ? densityParameters(name) : (vectorFunctions.get(name)?.parameters ?? ["..."]);
}

const isListed = (name: string): boolean => /^[a-z][\w.]*(<-)?$/i.test(name) && name !== "if";

function section(title: string, names: readonly string[], methods?: Builtins): string {
  const signatures = names.filter(isListed).map((name) => {
    const parameters = methods?.[name]?.parameters ?? parametersOf(name);
    const isReplacement = name.endsWith("<-");
    return isReplacement ? `\`${name.slice(0, -2)}(x) <- value\`` : `\`${name}(${parameters.join(", ")})\``;
  });
  return signatures.length > 0 ? `\n### ${title}\n\n${signatures.join(",\n")}\n` : "";
}

/** Each table of builtins under the first sentence of its doc comment, in the order of the one table of all. */
async function topics(): Promise<[string, string[]][]> {
  const found: [string, string[]][] = [];
  for (const file of readdirSync(new URL(FOLDER, import.meta.url))) {
    for (const [, title, table] of read(FOLDER + file).matchAll(
      /\/\*\* ([^\n]*?)\.(?: [^\n]*)? \*\/\nexport const (\w+): Builtins/g,
    )) {
      found.push([title, Object.keys((await import(/* @vite-ignore */ FOLDER + file))[table])]);
    }
  }
  const order = [...builtins().keys()];
  return found.sort(([, a], [, b]) => order.indexOf(a[0]) - order.indexOf(b[0]));
}

test("the manual lists every function with its arguments", async () => {
  const ofFormulas = [...vectorFunctions.keys()].filter((name) => !densityNames.has(name)).sort();
  const sections: [string, string[], Builtins?][] = [
    ["In formulas and in scripts", ofFormulas],
    ["Distributions, in formulas too", [...densityNames]],
    ...(await topics()),
    ...registered.map(({ topic, functions, methods }): [string, string[], Builtins?] => [
      topic,
      Object.keys({ ...functions, ...methods }),
      methods,
    ]),
  ];
  const listed = new Set(sections.flatMap(([, names]) => names));
  expect(functionNames().filter((name) => !listed.has(name))).toEqual([]);
  const [prose] = read(PAGE).split(/(?<=manual -u -->\n)/);
  const page = prose + sections.map((parts) => section(...parts)).join("");
  await expect(await format(page, { parser: "markdown", printWidth: 120 })).toMatchFileSnapshot(PAGE);
});
