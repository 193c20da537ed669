import type { Warning } from "../src/errors";
import type { Step } from "../src/language/run";
import { renderPlot, type Transcript } from "../src/plot";
import { type Section, sectionsOf } from "../src/plot/sections";
import type { Figure } from "../src/report/plots/figure";
import { tableWriters } from "../src/report/text-table";
import { element } from "./dom";

/** In pixels. Plots stand in pairs where each can have the least width of a paired one. */
const PLOT = { least: 200, paired: 320, most: 720, gap: 8 };

const isSame = (a: Section, b?: Section): boolean =>
  a.code === b?.code &&
  a.output === b.output &&
  a.table === b.table &&
  a.warnings.length === b.warnings.length &&
  a.plots.length === b.plots.length &&
  a.plots.every((figure, i) => figure === b.plots[i]);

/** Plots are drawn at the size at which they are shown, so that their text is never scaled down. */
function sectionElement({ code, output, table, warnings, plots }: Section, room: number): HTMLElement {
  const perRow = plots.length > 1 && room / 2 >= PLOT.paired ? 2 : 1;
  const width = Math.min(Math.max(Math.floor((room - PLOT.gap) / perRow - PLOT.gap), PLOT.least), PLOT.most);
  return element(
    "article",
    {},
    element("pre", { className: "code" }, code),
    table ? element("div", { innerHTML: tableWriters.html(table) }) : element("pre", { className: "output" }, output),
    ...warnings.map(({ message }) => element("pre", { className: "warning" }, `Warning: ${message}`)),
    element("div", { className: "plots" }, ...plots.map((figure) => renderPlot(figure, { width }))),
  );
}

/**
 * Each statement's output, warnings and plots, as they come. The sections of the run before are dimmed and then
 * replaced one by one, so that the reader's place is kept.
 */
export class Results {
  #steps: Step[] = [];
  #plots: Figure[] = [];
  /** What the statement that is running has said so far. */
  #said = { output: "", warnings: [] as Warning[] };
  #shown: Section[] = [];
  #width = 0;
  #frame = 0;

  constructor(private readonly parent: HTMLElement) {
    new ResizeObserver(() => parent.clientWidth !== this.#width && this.#showSoon()).observe(parent);
  }

  get transcript(): Transcript {
    const { output, warnings } = this.#said;
    const running = output || warnings.length ? [{ code: "", output, warnings, plotCount: this.#plots.length }] : [];
    return { steps: [...this.#steps, ...running], plots: this.#plots };
  }

  start(): void {
    [this.#steps, this.#plots, this.#shown, this.#said] = [[], [], [], { output: "", warnings: [] }];
    this.parent.style.minHeight = `${this.parent.offsetHeight}px`;
    this.#dimFrom(0);
  }

  say(output: string, warnings: readonly Warning[]): void {
    this.#said = { output: this.#said.output + output, warnings: [...this.#said.warnings, ...warnings] };
    this.#showSoon();
  }

  /** `plots` are those that the step started or changed, which are always the last. */
  add(step: Step, plots: readonly Figure[]): void {
    this.#steps.push(step);
    this.#plots = [...this.#plots.slice(0, step.plotCount - plots.length), ...plots];
    this.#said = { output: "", warnings: [] };
    this.#showSoon();
  }

  finish(): void {
    this.#show();
    for (const section of this.parent.querySelectorAll(".stale")) section.remove();
    this.parent.style.minHeight = "";
  }

  clear(): void {
    this.start();
    this.finish();
  }

  #showSoon(): void {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#show());
  }

  #show(): void {
    const [sections, width] = [sectionsOf(this.transcript), this.parent.clientWidth];
    for (const [i, section] of sections.entries()) {
      if (isSame(section, this.#shown[i]) && (width === this.#width || section.plots.length === 0)) continue;
      const [old, fresh] = [this.parent.children.item(i), sectionElement(section, width)];
      if (old) old.replaceWith(fresh);
      else this.parent.append(fresh);
    }
    this.#dimFrom(sections.length);
    [this.#shown, this.#width] = [sections, width];
  }

  #dimFrom(first: number): void {
    for (const section of [...this.parent.children].slice(first)) section.classList.add("stale");
  }
}
