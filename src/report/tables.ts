import { printGrid, printLabelled } from "./layout";
import { DIGITS, formatNumbers } from "./numbers";
import { escaped } from "./text";

/** Counts, or their shares, by the levels of one or more factors. */
export interface CountTable {
  /** A dimension without a name has `""`. */
  readonly dimensions: readonly { readonly name: string; readonly levels: readonly string[] }[];
  /** The first dimension varies fastest. */
  readonly counts: ArrayLike<number>;
}

/** R's `print` of a table. Past two dimensions, it prints a slice at a time. */
export function printTable({ dimensions, counts }: CountTable, digits = DIGITS): string {
  if (counts.length === 0) return `< table of extent ${dimensions.map(({ levels }) => levels.length).join(" x ")} >`;
  const areWhole = Array.from(counts).every(Number.isInteger);
  const cells = formatNumbers(counts, digits, areWhole ? { scientific: false } : {});
  const [rows, columns, ...others] = dimensions;
  if (!columns) return `${escaped(rows.name)}\n${printLabelled(rows.levels, cells)}`;

  const height = rows.levels.length;
  const sliceSize = height * columns.levels.length;
  const printSlice = (first: number): string =>
    printGrid({
      rows: rows.levels,
      columns: columns.levels,
      titles: [rows.name, columns.name],
      cells: columns.levels.map((_, j) => cells.slice(first + j * height, first + (j + 1) * height)),
    });
  if (others.length === 0) return printSlice(0);

  const slices = Array.from({ length: cells.length / sliceSize }, (_, slice) => {
    let stride = 1;
    const places = others.map(({ name, levels }) => {
      const level = levels[Math.floor(slice / stride) % levels.length];
      stride *= levels.length;
      return escaped(`${name} = ${level}`);
    });
    return `, , ${places.join(", ")}\n\n${printSlice(slice * sliceSize)}\n`;
  });
  return slices.join("\n");
}
