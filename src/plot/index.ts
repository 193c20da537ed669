import { rendererIn } from "./renderer";

export type { ReportOptions, Transcript } from "./page";
export type { RenderOptions } from "./render";

/** Draws figures in the page's own document. */
export const { renderPlot, toSvg, toHtml } = rendererIn(() => document);
