import { alignLeft, alignRight, escaped, LINE_WIDTH, padded, widest, widthOf } from "./text";

/** Cells under their names, in as many pairs of lines as they need. */
export function printLabelled(names: readonly string[], cells: readonly string[], gap = " "): string {
  const labels = names.map(escaped);
  const width = Math.max(widest(labels), widest(cells));
  const perLine = Math.max(1, Math.floor(LINE_WIDTH / (width + gap.length)));
  const lines: string[] = [];
  for (let first = 0; first < cells.length; first += perLine) {
    for (const texts of [labels, cells]) {
      const line = texts.slice(first, first + perLine).map((text) => alignRight(text, width) + gap);
      lines.push(line.join(""));
    }
  }
  return lines.join("\n");
}

/** Cells of one width, with the position of the first on each line. */
export function printIndexed(cells: readonly string[]): string {
  const labelWidth = `[${cells.length}]`.length;
  const perLine = Math.max(1, Math.floor((LINE_WIDTH - labelWidth) / (widthOf(cells[0]) + 1)));
  const lines: string[] = [];
  for (let first = 0; first < cells.length; first += perLine) {
    lines.push([`[${first + 1}]`.padStart(labelWidth), ...cells.slice(first, first + perLine)].join(" "));
  }
  return lines.join("\n");
}

/** A matrix of text that is ready to print. */
export interface Grid {
  /** The default is `[1,]`, `[2,]`… */
  readonly rows?: readonly string[];
  /** The default is `[,1]`, `[,2]`… */
  readonly columns?: readonly string[];
  /** Column by column. */
  readonly cells: readonly (readonly string[])[];
  readonly left?: boolean;
  /** The names of the two dimensions, as a table has. */
  readonly titles?: readonly [rows: string, columns: string];
}

/** Lays a grid out in as many blocks of columns as the line width needs. */
export function printGrid({ rows, columns, cells, left, titles }: Grid): string {
  const labels = rows?.map(escaped) ?? padded(cells[0]?.map((_, i) => `[${i + 1},]`) ?? []);
  const corner = escaped(titles?.[0] ?? "");
  const indent = titles ? " ".repeat(Math.max(2, widthOf(corner) - widest(labels))) : "";
  const marginWidth = rows || labels.length > 0 ? 0 : "[1,]".length;
  const margin = padded([corner.padEnd(marginWidth), ...labels.map((label) => indent + label)], alignLeft);
  const body = cells.map((column, j) => {
    const heading = columns ? escaped(columns[j]) : `[,${j + 1}]`;
    return padded([heading, ...column], left ? alignLeft : alignRight);
  });

  const blocks: string[][][] = [[]];
  let width = widthOf(margin[0]);
  for (const column of body) {
    const added = widthOf(column[0]) + 1;
    if (width + added >= LINE_WIDTH && blocks.at(-1)!.length > 0) {
      blocks.push([]);
      width = widthOf(margin[0]);
    }
    blocks.at(-1)!.push(column);
    width += added;
  }
  const title = titles ? [alignLeft("", widthOf(margin[0])) + escaped(titles[1])] : [];
  const printBlock = (block: string[][]): string[] =>
    margin.map((label, i) => [label, ...block.map((column) => column[i])].join(" "));
  return blocks.flatMap((block) => [...title, ...printBlock(block)]).join("\n");
}
