import { TildefitError } from "../errors";
import type { Figure } from "../report/plots/figure";
import { tableWriters } from "../report/text-table";
import { checkOptions } from "../suggest";
import { svgText } from "./render";
import { sectionsOf, type Transcript } from "./sections";
import { displayText } from "./text";

/** How a report is headed. */
export interface ReportOptions {
  readonly title?: string;
}

/** In pixels: of a plot that stands alone, of one among several, and of any on a phone. */
const WIDTHS = { alone: 640, paired: 480, narrow: 320 };

const STYLE = `
:root { color-scheme: light dark; }
body { max-width: 62rem; margin: 2.5rem auto; padding: 0 min(1rem, 3vw); font: 16px/1.5 system-ui, sans-serif; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
pre { margin: 0.6rem 0; padding: 0.6rem 0.9rem; overflow-x: auto; font: 0.85rem/1.45 ui-monospace, Menlo, Consolas, monospace; }
.code { margin-top: 1.4rem; border-left: 3px solid #0072b2; background: #0072b214; }
.warning { border-left: 3px solid #d55e00; background: #d55e0014; white-space: pre-wrap; }
.models { display: block; max-width: 100%; margin: 0.6rem 0; overflow-x: auto; border-collapse: collapse; font-variant-numeric: tabular-nums; }
.models :is(th, td) { padding: 0.1rem 0.9rem; text-align: right; white-space: nowrap; }
.models :is(thead, tbody) { border-block: 1px solid; }
.models :is(tbody th, tfoot td) { font-weight: normal; text-align: left; white-space: normal; }
.plots { display: flex; flex-wrap: wrap; align-items: start; gap: 0.5rem; }
.plots svg { break-inside: avoid; }
.narrow { display: none; }
@media screen and (max-width: ${WIDTHS.alone}px) {
  .wide { display: none; }
  .narrow { display: flex; }
  .narrow svg { width: 28rem; }
}`;

function escapeHtml(text: string): string {
  return displayText(text.replaceAll("\r\n", "\n")).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}

const block = (kind: string, text: string): string => text && `<pre class="${kind}">${escapeHtml(text)}</pre>`;

/** Each plot is drawn twice, since a drawing that is scaled down to a phone has text too small to read. */
function drawings(plots: readonly Figure[], document: Document): string[] {
  if (plots.length === 0) return [];
  const widths = { wide: plots.length > 1 ? WIDTHS.paired : WIDTHS.alone, narrow: WIDTHS.narrow };
  return Object.entries(widths).map(([screen, width]) => {
    const svgs = plots.map((figure) => svgText(figure, { width }, document));
    return `<div class="plots ${screen}">${svgs.join("\n")}</div>`;
  });
}

/** One self-contained page of code, output and plots. It has no scripts and loads nothing. */
export function reportText(transcript: Transcript, options: ReportOptions, document: Document): string {
  if (!Array.isArray(transcript?.steps) || !Array.isArray(transcript.plots)) {
    throw new TildefitError("bad-argument", "toHtml() takes the result of run(), with its steps and plots.");
  }
  checkOptions("toHtml", options, ["title"]);
  const title = escapeHtml(options.title ?? "tildefit report");
  const parts = sectionsOf(transcript).flatMap(({ code, output, table, warnings, plots }) => [
    block("code", code),
    table ? tableWriters.html(table) : block("output", output),
    ...warnings.map(({ message }) => block("warning", `Warning: ${message}`)),
    ...drawings(plots, document),
  ]);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}
</style>
<h1>${title}</h1>
${parts.filter(Boolean).join("\n")}
</html>
`;
}
