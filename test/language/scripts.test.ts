import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { run } from "../../src/index";

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
const files = { read: (name: string) => read(`../data/${name}`) };
const scripts = readdirSync(new URL("scripts", import.meta.url)).filter((name) => name.endsWith(".R"));

// The text beside each script is R's own output; record.R writes it.
test.each(scripts)("%s prints what R prints", (name) => {
  const { output } = run(read(`scripts/${name}`), {}, { files });
  expect(output.replace(/[ \t]+$/gm, "")).toBe(read(`scripts/${name.replace(/R$/, "txt")}`));
});
