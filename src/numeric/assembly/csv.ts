// A module of its own, so that a program which reads no CSV does not carry it.
export { findCells, gatherColumns, lineCount } from "./csv-cells";
export { readNumerals } from "./csv-numerals";
export { groupCells } from "./csv-groups";
