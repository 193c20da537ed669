import { byId, element } from "./dom";
import type { Preview } from "./messages";

const MOST_COLUMNS_SHOWN = 60;

const tableRow = (tag: "th" | "td", cells: readonly string[]): Node =>
  element("tr", {}, ...cells.slice(0, MOST_COLUMNS_SHOWN).map((cell) => element(tag, {}, cell)));

/** Shows the first rows of each data frame under the script. */
export function showPreviews(previews: readonly Preview[]): void {
  const tables = previews.map(({ name, rowCount, columns, rows }) => {
    const heading = `${name}: ${rowCount.toLocaleString("en")} rows, ${columns.length} columns`;
    const table = element("table", {}, tableRow("th", columns), ...rows.map((row) => tableRow("td", row)));
    return element("details", { open: true }, element("summary", {}, heading), table);
  });
  byId("tables").replaceChildren(...tables);
}
