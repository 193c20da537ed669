import { TildefitError, type Warning } from "../errors";
import type { Figure } from "../report/plots/figure";
import { checkOptions } from "../suggest";
import { svgText } from "./render";
import { displayText } from "./text";

/** What a report shows. The result of `run` is one. */
export interface Transcript {
  readonly steps: readonly {
    readonly code: string;
    readonly output: string;
    readonly warnings: readonly Warning[];
    /** How many of the plots had been started when the step ended. */
    readonly plotCount: number;
  }[];
  readonly plots: readonly Figure[];
}

/** How a report is headed. */
export interface ReportOptions {
  readonly title?: string;
}

const STYLE = `
body { max-width: 62rem; margin: 2.5rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif; color: #1f2933; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
pre { margin: 0.6rem 0; padding: 0.6rem 0.9rem; overflow-x: auto; font: 0.85rem/1.45 ui-monospace, Menlo, Consolas, monospace; }
.code { margin-top: 1.4rem; border-left: 3px solid #0072b2; background: #f3f6f9; }
.warning { border-left: 3px solid #d55e00; background: #fff4ec; white-space: pre-wrap; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 0.5rem; }
.plots svg { break-inside: avoid; }`;

function escapeHtml(text: string): string {
  return displayText(text.replaceAll("\r\n", "\n")).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}

const block = (kind: string, text: string): string =>
  text.trim() && `<pre class="${kind}">${escapeHtml(text.trimEnd().replace(/^\s*\n/, ""))}</pre>`;

/** One self-contained page of code, output and plots. It has no scripts and loads nothing. */
export function reportText(transcript: Transcript, options: ReportOptions, document: Document): string {
  if (!Array.isArray(transcript?.steps) || !Array.isArray(transcript.plots)) {
    throw new TildefitError("bad-argument", "toHtml() takes the result of run(), with its steps and plots.");
  }
  checkOptions("toHtml", options, ["title"]);
  const { steps, plots } = transcript;
  const title = escapeHtml(options.title ?? "tildefit report");
  const parts: string[] = [];
  let [code, plotsShown] = ["", 0];
  for (const [i, step] of steps.entries()) {
    code += step.code.endsWith("\n") || steps[i + 1]?.code.match(/^\r?\n/) ? step.code : `${step.code}\n`;
    // A plot is shown when it is finished: after the lines that add to it, which print nothing and start no other.
    const next = steps.at(i + 1);
    const plotsDue = step.plotCount > plotsShown && (!next || next.output !== "" || next.plotCount > step.plotCount);
    if (next && !step.output && !step.warnings.length && !plotsDue) continue;
    parts.push(block("code", code), block("output", step.output));
    parts.push(...step.warnings.map(({ message }: Warning) => block("warning", `Warning: ${message}`)));
    code = "";
    if (!plotsDue) continue;
    const drawings = plots.slice(plotsShown, step.plotCount).map((figure) => svgText(figure, {}, document));
    parts.push(`<div class="plots">${drawings.join("\n")}</div>`);
    plotsShown = step.plotCount;
  }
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
