import { rendererIn } from "./renderer";

export type { ReportOptions } from "./page";
export type { RenderOptions } from "./render";
export type { Transcript } from "./sections";

/** Draws figures in the page's own document. */
export const { renderPlot, toSvg, toHtml } = rendererIn(() => document);
