import type { Progress } from "../src/context";
import { renderPlot, type Transcript } from "../src/plot";
import type { Preview } from "./messages";

/** The element of index.html with this id. */
export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Children that are strings become text, never markup. */
function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const MOST_COLUMNS_SHOWN = 60;

export function showPreviews(previews: Iterable<Preview>): void {
  const tableRow = (tag: "th" | "td", cells: readonly string[]): Node =>
    element("tr", ...cells.slice(0, MOST_COLUMNS_SHOWN).map((cell) => element(tag, cell)));
  const tables = [...previews].map(({ name, rowCount, columns, rows }) => {
    const heading = `${name}: ${rowCount.toLocaleString("en")} rows, ${columns.length} columns`;
    const table = element("table", tableRow("th", columns), ...rows.map((row) => tableRow("td", row)));
    return Object.assign(element("details", element("summary", heading), table), { open: true });
  });
  byId("tables").replaceChildren(...tables);
}

export function showStatus(status: string, running: boolean): void {
  byId("status").textContent = status;
  byId("detail").textContent = "";
  byId("progress").hidden = !running;
  byId("progress").removeAttribute("value");
  byId("scroller").ariaBusy = String(running);
  // A button that is disabled while it has the focus would strand the keyboard.
  if (document.activeElement === byId("cancel")) byId("run").focus();
  byId<HTMLButtonElement>("cancel").disabled = !running;
}

export function showProgress({ pass, rows, fraction }: Progress): void {
  byId("detail").textContent = `pass ${pass}, ${rows.toLocaleString("en")} rows`;
  if (fraction !== undefined) byId<HTMLProgressElement>("progress").value = fraction;
}

export function clearResults(): void {
  for (const id of ["error", "warnings", "output", "plots", "tables"]) byId(id).replaceChildren();
  byId<HTMLButtonElement>("save").disabled = true;
}

export function showResults({ steps, plots }: Transcript): void {
  const warnings = steps.flatMap((step) => step.warnings).map(({ message }) => element("pre", `Warning: ${message}`));
  byId("warnings").replaceChildren(...warnings);
  // Drawn near the size at which they are shown, so that their text stays readable on a narrow screen.
  const room = byId("plots").clientWidth;
  const width = Math.min(Math.max(plots.length > 1 && room > 640 ? room / 2 : room, 380), 720);
  byId("plots").replaceChildren(...plots.map((figure) => renderPlot(figure, { width })));
  byId<HTMLButtonElement>("save").disabled = false;
}

export function download(name: string, html: string): void {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  Object.assign(element("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
