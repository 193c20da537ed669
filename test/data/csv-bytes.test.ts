import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, it } from "vitest";
import { blockOfLines, blockOfRecords, textsOfColumn, type Block } from "../../src/data/csv/block";
import { ColumnCells } from "../../src/data/csv/column-cells";
import type { Layout } from "../../src/data/csv/layout";
import { parseCsv } from "../../src/data/csv/parse";
import { CsvReader } from "../../src/data/csv/reader";
import { splitRecords } from "../../src/data/csv/records";

const seed = 7;
const ignore = (): void => undefined;
const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);
function rowsOf(block: Block): unknown[][] {
  const columns = Array.from({ length: block.layout.width }, (_, position) => textsOfColumn(block, position));
  return columns[0].map((_, row) => [block.lineOf(row), ...columns.map((cells) => cells[row])]);
}
const lines = (count: number, line: (row: number) => string): string =>
  Array.from({ length: count }, (_, row) => `${line(row)}\n`).join("");
const quoted = (text: string): string => `"${text.replaceAll('"', '""')}"`;
const textFrom = (units: string): fc.Arbitrary<string> => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });

it("finds the cells and lines that csv-parse finds, or leaves them to it", () => {
  const cell = fc.oneof(
    { arbitrary: textFrom("ab1.é \u00a0"), weight: 12 },
    { arbitrary: textFrom('a1,;\t" é').map(quoted), weight: 6 },
    { arbitrary: textFrom('a,;\t"\n\r '), weight: 1 },
  );
  const rows = fc.array(fc.tuple(cell, cell, cell, fc.constantFrom("\n", "\r\n", "\n\n")), { maxLength: 6 });
  let scanned = 0;
  fc.assert(
    fc.property(rows, fc.constantFrom(",", ";", "\t"), fc.boolean(), (table, sep, isEnded) => {
      const whole = table.map((row) => row.slice(0, 3).join(sep) + row[3]).join("");
      const text = isEnded ? whole : whole.replace(/[\r\n]+$/, "");
      const layout = { sep, quote: '"', comment: "", width: 3 } as Layout;
      const found = blockOfLines(bytesOf(text), layout, 0, 1);
      if (!found) return;
      scanned++;
      const { records, lineOf } = splitRecords(text.replace(/\r\n?/g, "\n"), 1, layout);
      const parsed = records.map((record, row) => [lineOf(row), ...record.slice(0, 3).map((each) => each.trim())]);
      expect(rowsOf(found.block)).toEqual(parsed);
    }),
    { seed, numRuns: 3000 },
  );
  expect(scanned).toBeGreaterThan(1500);
});

it("reads a numeral as Number does, or not at all", () => {
  const digits = (maxLength: number): fc.Arbitrary<string> => fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: 1, maxLength, size: "max" });
  const numeral = fc.oneof(
    fc.tuple(fc.constantFrom("", "-"), digits(12), digits(24)).map(([sign, whole, part]) => `${sign}${whole}.${part}`),
    fc.tuple(digits(3), digits(18), fc.integer({ min: -30, max: 30 })).map(([whole, part, power]) => `${whole}.${part}e${power}`),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((x) => x.toExponential(16)),
    // Exactly between two doubles, and just beside that.
    fc.tuple(fc.nat(), fc.constantFrom("5", "50", "500000001", "499999999")).map(([n, part]) => `${2 ** 52 + n}.${part}`),
    digits(15),
  );
  /** `NaN` for a cell that is left to be read as text. */
  const read = (texts: string[], dec: "." | ","): number[] => {
    const block = blockOfRecords(texts.map((text) => [text]), { width: 1 } as Layout, 0, Number);
    return [...new ColumnCells([block], 0, 0).numbers(() => NaN, dec)];
  };
  const numerals = fc.sample(numeral, { seed, numRuns: 20_000 });
  expect(read(numerals, ".")).toEqual(numerals.map(Number));
  expect(read(numerals.map((text) => text.replace(".", ",")), ",")).toEqual(numerals.map(Number));
  const others = fc.sample(textFrom("10.-+e/"), { seed, numRuns: 20_000 });
  const isWrong = (value: number, row: number): boolean => !Number.isNaN(value) && !Object.is(value, Number(others[row] || NaN));
  expect(read(others, ".").filter(isWrong)).toEqual([]);
});

it("counts every cell under its own text, or under a numeral that is written like it", () => {
  // Labels that differ only in one late byte, or in the order of their halves, which hash alike.
  const label = fc.oneof(
    fc.tuple(fc.nat(40), textFrom("ab")).map(([length, end]) => "x".repeat(length) + end),
    fc.constantFrom("a".repeat(16) + "b".repeat(16), "b".repeat(16) + "a".repeat(16)),
  );
  const numeral = fc.stringMatching(/^-?[019]{1,3}(\.[019]{1,3})?$/);
  const formOf = (text: string): string =>
    /\d/.test(text) ? [text.replace("-", "").replace(/\d/g, "9"), /^-?0/.test(text), /0$/.test(text), +text % 1 === 0].join() : text;
  const tally = (pairs: (readonly [string, number])[]): Map<string, number> =>
    pairs.reduce((all, [text, count]) => all.set(formOf(text), (all.get(formOf(text)) ?? 0) + count), new Map());
  const texts = fc.array(fc.oneof(label, numeral), { minLength: 1, maxLength: 300, size: "max" });
  fc.assert(
    fc.property(fc.array(texts, { minLength: 1, maxLength: 3 }), fc.nat(20), (parts, spelledOut) => {
      const blocks = parts.map((part) => blockOfRecords(part.map((text) => [text]), { width: 1 } as Layout, 0, Number));
      const [all, cells] = [parts.flat(), new ColumnCells(blocks, 0, spelledOut)];
      expect(cells.specimens.map(({ row }) => all[row])).toEqual(cells.specimens.map(({ text }) => text));
      expect(tally(cells.specimens.map(({ text, count }) => [text, count]))).toEqual(tally(all.map((text) => [text, 1])));
      const { codes, levels } = cells.labels((text) => text);
      expect(Array.from(codes, (code) => levels[code])).toEqual(all);
    }),
    { seed, numRuns: 150 },
  );
});

it("gives the columns that csv-parse and Number give, where plain and unusual blocks alternate", () => {
  const cellsOf = (row: number): string[] => [
    row % 97 ? String(Math.sin(row) * 10 ** ((row % 31) - 15)) : "",
    row % 5 ? `${row % 1000}` : quoted(` ${row} `),
    quoted(row % 7000 ? `"level" ${row % 300}, é` : "two\nlines"),
  ];
  const text = `x,n,g\n${lines(20_000, (row) => cellsOf(row).join(","))}`;
  const records: string[][] = parse(text, { from: 2 });
  const frame = parseCsv(text);
  expect(frame.get("x")).toEqual(Float64Array.from(records, ([x]) => (x ? Number(x) : NaN)));
  expect(frame.get("n")).toEqual(Float64Array.from(records, ([, n]) => Number(n)));
  expect(frame.get("g")).toEqual(records.map(([, , g]) => g));
});

it("reads a late cell by all the cells of its column", () => {
  const last = (line: (row: number) => string, options = {}): unknown[] =>
    [...parseCsv(`x;y\n${lines(2000, (row) => `${line(row)};a`)}`, options).get("x").slice(-2)];
  expect(last((row) => (row % 2 ? `${row},5` : `1.${String(row % 1000).padStart(3, "0")}`))).toEqual([1998, 1999.5]);
  expect(last(String, { naStrings: ["1998"] })).toEqual([NaN, 1999]);
  expect(last((row) => (row < 1999 ? `0${row}` : "none"))).toEqual(["01998", "none"]);
});

it.each(["\r\n", "\r"])("does not depend on where the pieces of a file end, with lines that end in %j", (end) => {
  const bytes = bytesOf(`g,x\n${lines(9000, (row) => `${quoted(row % 50 ? "Köln" : "a\nb")},${row}000000`)}`.replaceAll("\n", end));
  const inPieces = (size: number): string => {
    const reader = new CsvReader({}, ignore);
    const blocks: Block[] = [];
    const piece = new Uint8Array(size);
    for (let at = 0; at < bytes.length; at += size) {
      piece.set(bytes.subarray(at, at + size));
      blocks.push(...reader.read(piece.subarray(0, bytes.length - at)));
    }
    return JSON.stringify([...blocks, ...reader.finish()].flatMap(rowsOf));
  };
  const whole = inPieces(bytes.length);
  expect(whole.slice(-40)).toContain('[9181,"Köln","8999000000"]');
  expect(inPieces(7) === whole).toBe(true);
});
