import { printable } from "../errors";
import { alignLeft, alignRight, escaped, padded, widthOf } from "./text";

/** A table for publication. Every cell is plain text, and the first of a row is its label. */
export interface TextTable {
  readonly title?: string;
  readonly header: readonly string[];
  /** Groups of rows, with a rule between them. */
  readonly sections: readonly (readonly (readonly string[])[])[];
  readonly notes: readonly string[];
}

const oneLine = (text: string): string => printable(text.replace(/[\t-\r\u2028\u2029]+/g, " "));

/** The header and the sections, escaped, with the cells of each column at one width. */
function aligned({ header, sections }: TextTable, escape: (text: string) => string): string[][][] {
  const groups = [[header], ...sections];
  const rows = groups.flat();
  const columns = header.map((_, j) => padded(rows.map((row) => escape(row[j])), j === 0 ? alignLeft : alignRight)); // prettier-ignore
  let next = 0;
  return groups.map((group) => group.map(() => next++).map((i) => columns.map((column) => column[i])));
}

function asText(table: TextTable): string {
  const groups = aligned(table, escaped).map((rows) => rows.map((row) => row.join("  ")));
  const rule = "-".repeat(widthOf(groups[0][0]));
  const body = groups.flatMap((lines) => [...lines.map((line) => line.trimEnd()), rule]);
  return [...(table.title ? [escaped(table.title)] : []), ...body, ...table.notes.map(escaped)].join("\n");
}

/** Also breaks what a renderer would make a link of. */
const escapeMarkdown = (text: string): string =>
  oneLine(text).replace(/[\\`*_[\]<>|&~$^@{}]|:(?=\/\/)|(?<=www)\./gi, "\\$&");

/** The start of a paragraph could also open a heading, a list or a block of code. */
const markdownParagraph = (text: string): string =>
  escapeMarkdown(text)
    .trim()
    .replace(/^[#+=:-]|(?<=^\d+)[.)]/, "\\$&");

function asMarkdown(table: TextTable): string {
  const [header, ...rows] = aligned(table, escapeMarkdown).flat();
  const dashes = header.map((cell) => "-".repeat(Math.max(1, widthOf(cell) - 1)));
  const rule = dashes.map((line, j) => (j === 0 ? `:${line}` : `${line}:`));
  const lines = [header, rule, ...rows].map((row) => `| ${row.join(" | ")} |`);
  const title = table.title ? [markdownParagraph(table.title)] : [];
  return [...title, lines.join("\n"), ...table.notes.map(markdownParagraph)].join("\n\n");
}

const escapeHtml = (text: string): string => oneLine(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function asHtml({ title, header, sections, notes }: TextTable): string {
  const headings = header.map((cell) => `<th scope="col">${escapeHtml(cell)}</th>`);
  const row = ([label, ...cells]: readonly string[]): string =>
    `<tr><th scope="row">${escapeHtml(label)}</th>${cells.map((cell) => `<td>${escapeHtml(cell)}</td>`).join("")}</tr>`;
  const footer = notes.map((note) => `<tr><td colspan="${header.length}">${escapeHtml(note)}</td></tr>`);
  return [
    '<table class="models">',
    ...(title ? [`<caption>${escapeHtml(title)}</caption>`] : []),
    `<thead><tr>${headings.join("")}</tr></thead>`,
    ...sections.flatMap((rows) => ["<tbody>", ...rows.map(row), "</tbody>"]),
    ...(notes.length > 0 ? ["<tfoot>", ...footer, "</tfoot>"] : []),
    "</table>",
  ].join("\n");
}

const LATEX_SYMBOLS: Readonly<Record<string, string>> = {
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  "×": "$\\times$",
  // At the start of a row, these would be read as options of the line break before it.
  "[": "{[}",
  "*": "{*}",
};

const escapeLatex = (text: string): string =>
  oneLine(text).replace(/[\\~^<>|×[*&%$#_{}]/g, (mark) => LATEX_SYMBOLS[mark] ?? `\\${mark}`);

/** It needs no LaTeX package. */
function asLatex(table: TextTable): string {
  const { title, header, notes } = table;
  return [
    "\\begin{table}",
    "\\centering",
    ...(title ? [`\\caption{${escapeLatex(title)}}`] : []),
    `\\begin{tabular}{l${"c".repeat(header.length - 1)}}`,
    "\\hline",
    ...aligned(table, escapeLatex).flatMap((rows) => [...rows.map((row) => `${row.join(" & ")} \\\\`), "\\hline"]),
    ...notes.map((note) => `\\multicolumn{${header.length}}{l}{${escapeLatex(note)}} \\\\`),
    "\\end{tabular}",
    "\\end{table}",
  ].join("\n");
}

/** The writer of each format. None lets a cell, a title or a note act as markup. */
export const tableWriters = { text: asText, markdown: asMarkdown, html: asHtml, latex: asLatex };
export type TableFormat = keyof typeof tableWriters;
