import { quote } from "../src/parser/deparse";
import { exampleFiles } from "./examples";
import type { Script } from "./scripts";

/** The files that the user has opened since the page was loaded, by name. */
export const openFiles = new Map<string, File>();

/** Whether a script has a string that is this file's name, or a path that ends in it. */
function names(text: string, fileName: string): boolean {
  const written = quote(fileName).slice(1, -1);
  return [...`"'/\\`].some((before) => [...`"'`].some((after) => text.includes(before + written + after)));
}

/** The user's files that a script names. */
export const namedFiles = ({ text, fileNames }: Script): string[] => fileNames.filter((name) => names(text, name));

/** The files that a script may read, by name. A user's file hides an example's only from a script that was given it. */
export function filesFor({ fileNames }: Script): Map<string, File> {
  const examples = exampleFiles.filter(({ name }) => !fileNames.includes(name));
  return new Map([...openFiles.values(), ...examples].map((file) => [file.name, file]));
}

/** A script with lines that read the files which it does not name yet, into variables that it does not use. */
export function withReading(text: string, fileNames: readonly string[]): string {
  const taken = new Set(text.match(/[\p{L}\p{N}._]+/gu));
  const lines = fileNames
    .filter((name) => !names(text, name))
    .map((name) => {
      let variable = "d";
      for (let number = 2; taken.has(variable); number++) variable = `d${number}`;
      taken.add(variable);
      return `${variable} = read.csv(${quote(name)})\nstr(${variable})\nsummary(${variable})\n`;
    });
  return lines.length === 0 ? text : [...(text.trim() ? [`${text.trimEnd()}\n`] : []), ...lines].join("\n");
}
