import { columnOfCells } from "../../data/cells";
import type { Column } from "../../data/column";
import { isoDates } from "../../data/iso-dates";
import { runSync } from "../../task";

/** What Hive, and all who follow it, call the folder of a missing value. */
const MISSING = "__HIVE_DEFAULT_PARTITION__";

/** The columns that folders such as `year=2024` stand for, with one value for each file. */
export function partitionsOf(paths: readonly (readonly string[])[]): Map<string, Column> {
  const cells = new Map<string, (string | null)[]>();
  paths.forEach((folders, file) => {
    for (const folder of folders) {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder)?.map(unescaped) ?? [];
      if (name === undefined) continue;
      if (!cells.has(name)) cells.set(name, new Array(paths.length).fill(null));
      cells.get(name)![file] = value === MISSING || value === "NULL" ? null : value;
    }
  });
  return new Map([...cells].map(([name, texts]) => [name, typed(texts, name)]));
}

/** A percent sign that starts no escape stands for itself. */
function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    return new TextDecoder().decode(Uint8Array.from(escapes.split("%").slice(1), (hex) => parseInt(hex, 16)));
  });
}

/** A value is a number only if nothing is lost, so `01` and `1.10` are labels. */
function typed(texts: readonly (string | null)[], name: string): Column {
  const all = (test: (text: string) => boolean): boolean => texts.every((text) => text === null || test(text));
  const read = (cellOf: (text: string) => unknown): Column =>
    columnOfCells(
      texts.map((text) => (text === null ? null : cellOf(text))),
      name,
    );
  if (all((text) => `${Number(text)}` === text.replace(/\.0$/, "") && !(Math.abs(+text) >= 2 ** 53)))
    return read(Number);
  if (all((text) => /^(true|false)$/i.test(text))) return read((text) => /true/i.test(text));
  return runSync(isoDates(texts)) ?? read(String);
}
