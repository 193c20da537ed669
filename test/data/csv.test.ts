import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createContext } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import type { CsvOptions } from "../../src/data/csv/options";
import { parseCsv } from "../../src/data/csv/parse";
import { formatCsv } from "../../src/data/csv/write";
import { decodeText } from "../../src/data/decode";
import { findColumn } from "../../src/data/frame";
import { TildefitError, type Warning } from "../../src/errors";

const CLEAN = "y,load,city\n1,4.5,Zürich\n3,1250.25,Köln\n2,,Köln\n";
const TABLE = {
  columns: ["y", "load", "city"],
  values: [
    [1, 4.5, "Zürich"],
    [3, 1250.25, "Köln"],
    [2, null, "Köln"],
  ],
};
const SEMICOLONS = CLEAN.replaceAll(",", ";").replaceAll(".", ",");

const doubtOf = (text: string, options?: CsvOptions): string | undefined => {
  const column = parseCsv(text, options).columnAt(0);
  return column.kind === "text" ? column.doubt : undefined;
};
const firstColumn = (text: string, options?: CsvOptions): unknown[] =>
  parseCsv(text, options)
    .toJSON()
    .values.map(([cell]) => cell);

describe("files as people save them", () => {
  it.each(
    Object.entries({
      clean: CLEAN,
      "semicolons and decimal commas": SEMICOLONS,
      "thousands points": SEMICOLONS.replace("1250", "1.250"),
      "thousands spaces": SEMICOLONS.replace("1250", "1\u00a0250"),
      "thousands commas": CLEAN.replace("1250.25", '"1,250.25"'),
      tabs: CLEAN.replaceAll(",", "\t"),
      "aligned with spaces": CLEAN.replace(",,", ",NA,").replaceAll(",", "   "),
      "a sep= line": `sep=;\n${SEMICOLONS}`,
      "a byte order mark": `\ufeff${CLEAN}`,
      "Windows line ends": CLEAN.replaceAll("\n", "\r\n"),
      "old Mac line ends": CLEAN.replaceAll("\n", "\r"),
      "blank rows": CLEAN.replaceAll("\n", "\n\n  \n,,\n"),
      "a trailing separator": CLEAN.replaceAll("\n", ",\n"),
      "a trailing separator in the rows alone": CLEAN.replaceAll(/(ich|ln)\n/g, "$1,\n"),
      "a title": `Damage, by city\n\n${CLEAN}`,
      "a padded title": `Damage,,\nExported,2024-01-01,\n${CLEAN}`,
      spaces: CLEAN.replaceAll(",", " , "),
      "quotes after spaces": CLEAN.replace(/,(\p{L}+)/gu, ', " $1" '),
      "separate accents": CLEAN.normalize("NFD"),
      "R's row numbers": '"","y","load","city"\n"1",1,4.5,"Zürich"\n"2",3,1250.25,"Köln"\n"3",2,NA,"Köln"',
      ...Object.fromEntries(["NA", "N/A", "NaN", "#N/A"].map((word) => [word, CLEAN.replace(",,", `,${word},`)])),
    }),
  )("%s", (_, text) => expect(parseCsv(text).toJSON()).toEqual(TABLE));

  it("keeps row names apart from the variables", () => {
    const named = { rows: ["a", "b"], columns: ["x"], values: [[1], [2]] };
    expect(parseCsv(",x\na,1\nb,2").toJSON()).toEqual(named);
    expect(parseCsv('"x"\n"a" 1\n"b" 2', { sep: "", header: "if-short" }).toJSON()).toEqual(named);
    expect(parseCsv("x,id\n1,a\n2,b", { rowNames: "id" }).toJSON()).toEqual(named);
  });

  it("reads a table with no header, and comments", () => {
    const frame = parseCsv("# note\n1  a # more\n2\tb\n", { sep: "", header: "if-short", comment: "#" });
    expect(frame.toRows()).toEqual([
      { V1: 1, V2: "a" },
      { V1: 2, V2: "b" },
    ]);
  });

  it("reads dates, logicals and a lone column of decimal commas", () => {
    expect(parseCsv("d\n1970-01-11\n1970-01-02T18:00+06:00").get("d")).toEqual([new Date(864e6), new Date(1296e5)]);
    expect(firstColumn("d\n01/02/2024\n31/01/2024")).toEqual(["2024-02-01", "2024-01-31"]);
    expect(firstColumn("b\nTRUE\nfalse\nNA")).toEqual([true, false, null]);
    expect(firstColumn("sex\nF\nF")).toEqual(["F", "F"]);
    expect(firstColumn("x\n1,5\n2,25")).toEqual([1.5, 2.25]);
  });

  it("finds a column in another case or by R's dotted name, with a warning", () => {
    const warnings: Warning[] = [];
    const context = createContext({ onWarning: (warning) => warnings.push(warning) });
    const frame = parseCsv("Load,body mass,ab,AB\n1,2,3,4");
    expect(findColumn(frame, "load", context)).toBe(frame.columnAt(0));
    expect(findColumn(frame, "body.mass", context)).toBe(frame.columnAt(1));
    expect(findColumn(frame, "Ab", context)).toBeUndefined();
    expect(warnings[0].message).toMatch(/"load".*"Load"/);
  });

  it.each([
    ["UTF-8", (text: string) => Buffer.from(text)],
    ["Windows-1252", (text: string) => Buffer.from(text.replaceAll("€", "\x80"), "latin1")],
    ["UTF-16LE", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16BE", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ])("decodes %s, also when the first accent comes late", (_, encode) => {
    for (const text of [`${CLEAN}4,1,5 €\n`, `y,load,city\n${"1,2,Bern\n".repeat(30_000)}3,4,Zürich\n`]) {
      expect(decodeText(encode(text), () => undefined) === text).toBe(true);
    }
  });
});

describe("ambiguous files", () => {
  it("asks what 1,234 means, unless a cell or an option tells", () => {
    expect(doubtOf('x,y\n12,1\n"1,234",2')).toMatch(/"x" has "1,234" on line 3.*dec = /);
    expect(doubtOf("x;y\n1.234;1")).toMatch(/"1.234" on line 2/);
    expect(firstColumn('x,y\n"1,234",2', { dec: "." })).toEqual([1234]);
    expect(firstColumn("x;y\n1,234;2", { dec: "," })).toEqual([1.234]);
    expect(firstColumn("x;y\n1,234;2,5")).toEqual([1.234]);
    expect(firstColumn("x,y\n1.234,2")).toEqual([1.234]);
    expect(doubtOf(`x;y\n${"1,234;1\n".repeat(20)}2.5;1`)).toMatch(/"2.5" on line 22/);
    expect(doubtOf("x;y\n1.5;1\n2,5;1")).toMatch(/"2,5" on line 3/);
  });

  it("asks which of day and month comes first", () => {
    expect(doubtOf("d\n01/02/2024")).toMatch(/line 2.*dateOrder/);
    expect(firstColumn("d\n01/02/2024", { dateOrder: "mdy" })).toEqual(["2024-01-02"]);
    expect(doubtOf("d\n13/02/2024\n02/13/2024")).toMatch(/line 3/);
  });

  it("shows a stray word, a row of units, and units beside the numbers", () => {
    expect(doubtOf("x,y\n1,1\n\n,\nheavy,2\n3,3")).toMatch(/"x" has "heavy" on line 5.*factor\(x\)/);
    expect(doubtOf('x,y\n1,"a\nb"\n\nheavy,2\n3,3')).toMatch(/line 5/);
    expect(doubtOf("x,y\nkg,m\n1,1\n2,2")).toMatch(/"kg" on line 2.*row of units/);
    expect(doubtOf(`x\n${Array.from({ length: 30 }, (_, i) => `${i} kg`).join("\n")}`)).toMatch(/"0 kg" on line 2/);
    expect(doubtOf("dose\n5mg\n10mg\n5mg\nnone")).toBeUndefined();
    expect(firstColumn("x\n1\n?\n-99", { naStrings: ["?", "-99"] })).toEqual([1, null, null]);
  });

  it("refuses a repeated name only when it is used", () => {
    const frame = parseCsv("a,b,a\n1,2,3");
    expect(frame.get("b")).toEqual(Float64Array.of(2));
    expect(() => frame.get("a")).toThrow(/Columns 1 and 3.*"a"/);
  });

  it.each([
    ["a,b,c\n1,2,3\n4,5\n6,7,8", /Line 3.*2 cells.*"c"/],
    ["a,b\n1,2\n3,4,5\n6,7", /Line 3.*3 cells.*"5"/],
    ["x,y\n1,2\n3,4,5,6\n7,8", /Line 3.*4 cells/],
    ["x,y\n1,2\n3,4,5,6", /Line 3.*4 cells/],
    ["name,city\nAnn,Bern\nBob,Chur,GR\nCem,Sion", /Line 3.*3 cells/],
    ["Title\nname,city\nBob,Chur,GR\nCem,Sion", /Line 3.*3 cells/],
    ['a,b\n1,x\n2,"y\n3,z', /Line 3 has a quote/],
    ['a,b\n1,"x"\n2,"y\n3,"z"\n4,"w"', /Line 3 has a quote/],
    ["\n \n", /no header/],
    ["PK\x03\x04\x14\0\x06\0", /not a text file/],
  ])("refuses %j", (text, message) => expect(() => parseCsv(text)).toThrow(message));

  it("refuses a misspelt option", () => {
    expect(() => parseCsv(CLEAN, { seps: ";" } as CsvOptions)).toThrow(/Did you mean "sep"/);
  });
});

describe("properties", () => {
  const settings = { seed: 1, numRuns: 300 };

  it("reads every number to the last bit", () => {
    const short = fc.tuple(fc.integer(), fc.nat(9)).map(([digits, places]) => (digits / 10 ** places).toFixed(places));
    const numerals = fc.array(fc.oneof(short, fc.double({ noNaN: true }).map(String)), { minLength: 1 });
    fc.assert(
      fc.property(numerals, (cells) => {
        expect(parseCsv(`x\n${cells.join("\n")}`).get("x")).toEqual(Float64Array.from(cells, Number));
      }),
      settings,
    );
  });

  it("reads back the text that it writes", () => {
    const word = fc.string({ unit: fc.constantFrom(...'ab,;" \né') }).map((text) => `${text}b`.trim());
    fc.assert(
      fc.property(fc.array(word, { minLength: 1 }), (text) => {
        const frame = toFrame({ text, row: text.map((_, row) => row) });
        expect(parseCsv(formatCsv(frame)).toJSON()).toEqual(frame.toJSON());
      }),
      settings,
    );
  });

  it("gives a frame or a TildefitError for any text", () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'a1,;."\t \n\r/-'), maxLength: 40, size: "max" }), (text) => {
        try {
          expect(parseCsv(text, { onWarning: () => undefined }).toJSON().columns).toBeInstanceOf(Array);
        } catch (error) {
          expect(error).toBeInstanceOf(TildefitError);
        }
      }),
      { ...settings, numRuns: 3000 },
    );
  });

  it("does not depend on where the pieces of a text end", () => {
    const notes = Array.from({ length: 9000 }, (_, row) => `first "${row}"\nsecond,\nthird`);
    const text = formatCsv(toFrame({ notes, row: notes.map((_, row) => row) })).replaceAll("\n", "\r\n");
    const frame = parseCsv(Buffer.from(text));
    expect(frame.get("notes")).toEqual(notes);
    expect(() => parseCsv(`${text}1,2,3`)).toThrow(/Line 27002/);
  });
});

it("writes no cell that starts a spreadsheet formula", () => {
  const frame = toFrame({ "=name": ["=1+1", " @SUM(A1)", "-2", "+cmd"], x: [-1, NaN, 1e5, 0.5] });
  expect(formatCsv(frame)).toBe(`"'=name","x"\n"'=1+1",-1\n"' @SUM(A1)",NA\n"-2",1e+05\n"'+cmd",0.5\n`);
});
