import type { ColumnClass, CsvOptions } from "../../data/csv/options";
import { parseCsv } from "../../data/csv/parse";
import { formatCsv } from "../../data/csv/write";
import type { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asTexts } from "../../expr/functions/coerce";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtin, type Builtins } from "../builtin";
import { withNames } from "./attributes";
import { asFrame } from "./frames";

function noAccess(args: Arguments, verb: string): never {
  const message = `${args.call.name}() cannot ${verb} a file here. A host grants that with the "files" option of run().`;
  throw new TildefitError("no-file-access", message);
}

function rowNamesOf(args: Arguments): CsvOptions["rowNames"] {
  if (!args.has("row.names")) return args.expr("row.names") ? false : undefined;
  return args.value("row.names")?.kind === "number" ? args.count("row.names") : args.text("row.names");
}

/** R's names of encodings, where they differ from the web's. */
const ENCODINGS = new Map(
  Object.entries({
    "utf-8-bom": "utf-8",
    "ucs-2le": "utf-16le",
    cp932: "shift_jis",
    cp936: "gbk",
    cp949: "euc-kr",
    cp950: "big5",
  }),
);

function encodingOf(args: Arguments): string | undefined {
  const name = (args.optional("fileEncoding", "text") || args.optional("encoding", "text"))?.toLowerCase();
  return !name || name === "unknown" || name === "native.enc" ? undefined : (ENCODINGS.get(name) ?? name);
}

/** As in R, names in `colClasses` are those of `col.names`, if that is given. */
function classesOf(args: Arguments, columnNames: readonly string[] | undefined): CsvOptions["colClasses"] {
  const given = args.optional("colClasses", "vector");
  if (!given) return undefined;
  const classes = asTexts(given) as readonly (ColumnClass | null)[];
  const { names } = given;
  if (!names) return classes;
  if (columnNames) return columnNames.map((name) => classes[names.indexOf(name)] ?? null);
  return Object.fromEntries(names.flatMap((name, j) => (classes[j] ? [[name, classes[j]]] : [])));
}

function read(args: Arguments, defaults: CsvOptions): DataFrame {
  const { files } = args.session;
  const content =
    args.optional("text", "texts")?.join("\n") ?? (files ? files.read(args.text("file")) : noAccess(args, "read"));
  const quote = args.optional("quote", "text");
  const columnNames = args.optional("col.names", "texts");
  const colClasses = classesOf(args, columnNames);
  const frame = parseCsv(content, {
    colClasses,
    encoding: encodingOf(args),
    keepTotals: args.optional("keepTotals", "flag"),
    header: args.optional("header", "flag") ?? defaults.header,
    sep: args.optional("sep", "text") ?? defaults.sep,
    dec: args.choice("dec", [".", ","]) ?? defaults.dec,
    comment: args.optional("comment.char", "text") ?? defaults.comment,
    quote: quote?.slice(0, 1),
    skip: args.optional("skip", "count"),
    naStrings: args.optional("na.strings", "texts"),
    dateOrder: args.choice("dateOrder", ["dmy", "mdy"]),
    stringsAsFactors: args.optional("stringsAsFactors", "flag"),
    rowNames: rowNamesOf(args),
    onWarning: ({ code, message }) => args.context.warn(code, message),
  });
  args.context.allocate(frame.rowCount * frame.names.length);
  const isKept = (_: string, j: number): boolean =>
    !Array.isArray(colClasses) || colClasses[j % colClasses.length] !== "NULL";
  return columnNames ? (withNames(frame, columnNames.filter(isKept)) as DataFrame) : frame;
}

// Spaces are always stripped, and names are found with or without R's dots.
const reader = (defaults: CsvOptions): Builtin =>
  builtin(
    "file, header, sep, quote, dec, row.names, col.names, na.strings, skip, comment.char, stringsAsFactors, dateOrder, text, check.names, strip.white, fileEncoding, encoding, colClasses, keepTotals",
    (args) => read(args, defaults),
  );

export function writeFile(args: Arguments, path: string, text: string): void {
  const { files } = args.session;
  if (files?.write) files.write(path, text);
  else noAccess(args, "write");
}

const writer = (sep: string, dec: string): Builtin =>
  command("x, file, row.names, na", (args) => {
    const format = { sep, dec, rowNames: args.optional("row.names", "flag") ?? true, na: args.optional("na", "text") };
    const text = formatCsv(asFrame(args.value("x"), "x", args.context), format);
    const path = args.optional("file", "text");
    if (path) writeFile(args, path, text);
    else args.session.write(text);
  });

/** Files. A script reaches them only through its host. */
export const files: Builtins = {
  "read.csv": reader({}),
  "read.csv2": reader({ sep: ";", dec: "," }),
  "read.delim": reader({ sep: "\t" }),
  "read.table": reader({ sep: "", header: "if-short", comment: "#" }),
  "write.csv": writer(",", "."),
  "write.csv2": writer(";", ","),
};
