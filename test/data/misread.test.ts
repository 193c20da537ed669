import { describe, expect, it } from "vitest";
import { fit, fitAsync, parseCsv, run, type CsvOptions, type Model } from "../../src/index";
import { csvOfBlob, csvStream } from "../../src/stream/csv-file";

const quiet = { onWarning: (): void => undefined };
const lines = (count: number, line: (row: number) => string): string =>
  Array.from({ length: count }, (_, row) => `${line(row)}\n`).join("");
const estimates = (model: Model): number[] => [...model.coefficients.values].map((value) => +value.toFixed(9) + 0);
const messages = (model: Model): string => model.warnings.map(({ message }) => message).join("\n");

type Content = string | Uint8Array<ArrayBuffer>;

describe.each([
  ["in memory", async (call: string, content: Content, options?: CsvOptions) => fit(call, parseCsv(content, { ...options, ...quiet }), quiet)],
  ["on a stream", (call: string, content: Content, options: CsvOptions = {}) => fitAsync(call, csvStream([{ ...csvOfBlob(new Blob([content])), options }]), quiet)],
])("%s", (_, fitCsv) => {
  it.each([
    ["11898508762506079", "11898508762506080"],
    ["1000000000000001", "1000000000000002"],
  ])("keeps %s apart from %s", async (a, b) => {
    const text = `id,y\n${lines(30_000, () => "7,1")}${a},2\n${b},4\n`;
    expect(estimates(await fitCsv("lm(y ~ 0 + factor(id))", text)).sort()).toEqual([1, 2, 4]);
  });

  it("takes long whole numbers as numbers among fractions, or when told to", async () => {
    const text = "x,y\n10000000000000000,1\n30000000000000000,3\n";
    expect(estimates(await fitCsv("lm(y ~ I(x / 1e16))", text, { colClasses: "numeric" }))).toEqual([0, 1]);
    expect(estimates(await fitCsv("lm(y ~ I(x / 1e16))", `${text}0.5,0\n`))).toEqual([0, 1]);
  });

  it.each([
    ["1.1", "1.10"],
    ["7", "07"],
    ["10E2", "1E3"],
  ])("asks whether %s and %s are one level", async (a, b) => {
    const text = `plot,y\n${a},1\n${lines(20_000, () => "2,3")}${b},8\n`;
    for (const term of ["factor(plot)", "as.character(plot)"]) {
      await expect(fitCsv(`lm(y ~ ${term})`, text)).rejects.toThrow(`"${b}" on line 20003 and "${a}"`);
    }
    expect(estimates(await fitCsv("lm(y ~ plot)", text))).toHaveLength(2);
    const means = async (plot: "character" | "numeric"): Promise<number[]> =>
      estimates(await fitCsv("lm(y ~ 0 + factor(plot))", text, { colClasses: { plot } })).sort();
    expect(await means("character")).toEqual([1, 3, 8]);
    expect(await means("numeric")).toEqual([3, 4.5]);
  });

  it("asks so among very many levels too, and not of numerals that are padded alike", async () => {
    const homes = `id,y\n${lines(3000, (row) => `${row}.1,1`)}2999.10,2\n`;
    await expect(fitCsv("lm(y ~ factor(id))", homes)).rejects.toThrow(/"2999.10"/);
    const padded = `id,y\n${lines(3000, (row) => `${(row / 100).toFixed(2).padStart(5, "0")},${row % 2}`)}`;
    expect(estimates(await fitCsv("lm(y ~ I(as.character(id) == '1'))", padded))).toHaveLength(2);
    expect(estimates(await fitCsv("lm(y ~ 0 + factor(x))", "x,y\n1,1\n1.0,3\n0.50,5\n0.25,7"))).toEqual([7, 5, 2]);
  });

  it("holds cells to their class", async () => {
    const classed = (colClasses: CsvOptions["colClasses"]): Promise<Model> => fitCsv("lm(y ~ .)", "x,y\n1,1\n2.5,3\n3,2", { colClasses });
    await expect(classed({ x: "integer" })).rejects.toThrow(/"2.5" on line 3.*integer/);
    await expect(classed({ z: "factor" })).rejects.toThrow(/no column "z"/);
    expect(estimates(await classed(["NULL", null]))).toEqual([2]);
    expect(estimates(await classed(["factor", "numeric"]))).toEqual([1, 2, 1]);
  });

  it("names an encoding that it guessed, and loses no text", async () => {
    const latin = Buffer.from("y,g\n1,Zürich\n2,Zörich\n3,Köln\n4,Köln\n", "latin1");
    expect(messages(await fitCsv("lm(y ~ g)", latin))).toMatch(/guessed to be (windows|iso)-/);
    expect(messages(await fitCsv("lm(y ~ g)", latin, { encoding: "latin1" }))).toBe("");
    await expect(fitCsv("lm(y ~ g)", latin, { encoding: "utf-8" })).rejects.toThrow(/not utf-8/);
    const mixed = Buffer.concat([Buffer.from(`y,g\n${lines(9000, () => "1,Köln")}`), latin.subarray(4)]);
    await expect(fitCsv("lm(y ~ g)", mixed)).rejects.toThrow(/not utf-8, the encoding guessed/);
  });

  const ROWS = "a,1,2\nb,2,1\nc,3,4\nd,4,1\ne,5,3\n";
  const MANY = lines(40_000, (row) => `a,${row},${row % 7}`);
  it.each([
    ["under any label", ROWS, `${ROWS}Gesamt,15,11\n`],
    ["above a note", ROWS, `${ROWS},15,11\nSource: a survey,,\n`],
    ["in the first row", ROWS, `Schweiz,15,11\n${ROWS}`],
    ["that is rounded", "a,10.1,5\nb,20.3,7\nc,30.3,4\nd,9.9,8\n", "a,10.1,5\nb,20.3,7\nc,30.3,4\nd,9.9,8\n合計,70.7,24\n"],
    ["that is labelled, in a tiny table", "a,1,1\nb,2,2\n", "a,1,1\nb,2,2\nTotal,3,3\n"],
    ["with subtotals", `${ROWS}f,7,9\ng,8,6\nh,6,7\n`, `${ROWS}A,15,11\nf,7,9\ng,8,6\nh,6,7\nB,21,22\nAll,36,33\n`],
    ["in a large file", MANY, `${MANY}Summe,799980000,119995\n`],
  ])("leaves out a row of totals %s", async (_, rows, withTotals) => {
    const model = await fitCsv("lm(y ~ x)", `g,x,y\n${withTotals}`);
    expect(estimates(model)).toEqual(estimates(await fitCsv("lm(y ~ x)", `g,x,y\n${rows}`)));
    expect(messages(model)).toMatch(/Line \d+ .*left out as (a row|rows) of totals/);
  });

  it("reads a column as numbers once the label of its total is gone", async () => {
    const text = "year,y\n2001,12.5\n2002,13.5\n2003,14.5\n2004,15.5\nInsgesamt,56\nQuelle: Amt,\n";
    expect(estimates(await fitCsv("lm(y ~ I(year - 2001))", text))).toEqual([12.5, 1]);
  });

  it.each([
    ["a tiny table", "1,2\n2,4\n3,6\n"],
    ["a sum in one column of a small table", "1,5\n2,3\n3,6\n4,4\n10,5\n"],
    ["a slowly rising series", lines(16, (row) => `${1947 + row},${107_608 + 1100 * row + (row % 3)}`)],
    ["doubling doses", `1,0\n${lines(20, (row) => `${2 ** row},${row % 3}`)}`],
    ["a last row that is only large", `${lines(40_000, (row) => `${row % 9},${row % 7}`)}99999,88888\n`],
  ])("keeps every row of %s", async (_, rows) => {
    const model = await fitCsv("lm(y ~ x)", `x,y\n${rows}`);
    expect(model.glance().nobs).toBe(rows.split("\n").length - 1);
    expect(messages(model)).not.toMatch(/total/);
  });

  it("keeps a total when told to, and names one that does not add up", async () => {
    expect((await fitCsv("lm(y ~ x)", `g,x,y\n${ROWS}Total,15,11`, { keepTotals: true })).glance().nobs).toBe(6);
    expect(messages(await fitCsv("lm(y ~ x)", `g,x,y\n${ROWS}Total,19,17\nNote,,`))).toMatch(/Line 7 \("Total"\) is read as data/);
  });

  it.each([
    ["St. Gallen", "St Gallen"],
    ["U.S.A.", "USA"],
    ["ＡＢ", "AB"],
    ["New  York", "New York"],
  ])("names the levels %s and %s", async (a, b) => {
    expect(messages(await fitCsv("lm(y ~ g)", `g,y\n${a},1\n${b},2\n${b},5`))).toMatch(/levels .* differ only in full stops/);
  });

  it("does not take 1.5 and 15 for one level", async () => {
    expect(messages(await fitCsv("lm(y ~ g)", "g,y\nv1.5,1\nv15,2\nv15,5"))).toBe("");
  });

  it.each(["31-Jan-24", "31 Jan 24", "31JAN24", "Jan 31, 24", "31.01.24", "1/31/24 10:30"])("refuses the date %s", async (date) => {
    await expect(fitCsv("lm(y ~ day)", `y,day\n1,"${date}"\n2,"${date}"`)).rejects.toThrow(`"${date}" on line 2`);
  });
});

it("reads a quoted cell that starts with a quote and holds a line end", () => {
  expect(parseCsv('y,t\n1,a\n2,"""Hi,\nthere"" he said"\n4,b').get("t")).toEqual(["a", '"Hi,\nthere" he said', "b"]);
});

describe("read.csv", () => {
  const valueOf = (script: string, content: Content): string =>
    JSON.stringify(run(script, {}, { ...quiet, files: { read: () => content } }).value);

  it("takes colClasses as R does", () => {
    const text = "a,b\n10,1.5\n9,2\n007,3";
    expect(valueOf('levels(read.csv("f", colClasses = c(a = "factor"))$a)', text)).toBe('["007","10","9"]');
    expect(valueOf('read.csv("f", colClasses = "character")$b', text)).toBe('["1.5","2","3"]');
    expect(valueOf('read.csv("f", col.names = c("u", "v"), colClasses = c(u = "NULL"))$v', text)).toBe("[1.5,2,3]");
  });

  it("takes fileEncoding", () => {
    const bytes = Uint8Array.of(0x67, 10, 0xe4, 0xe0);
    expect(valueOf('read.csv("f", fileEncoding = "CP1251")$g', bytes)).toBe('"да"');
  });

  it("hands its warnings to the models of frames made from its own", () => {
    const script = 'd <- read.csv("f"); d$z <- 1; summary(lm(y ~ x, rbind(subset(d, x > 1), d)))';
    const files = { read: () => "g,x,y\na,1,2\nb,2,1\nc,3,4\nTotal,6,7" };
    expect(run(script, {}, { ...quiet, files }).output).toMatch(/Line 5 \("Total"\)/);
  });
});
