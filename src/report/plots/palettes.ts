/** The colours that the numbers 1 to 8 stand for in R. */
export const palette = ["#000000", "#df536b", "#61d04f", "#2297e6", "#28e2e5", "#cd0bbc", "#f5c710", "#9e9e9e"];

/** The colours of tildefit's own plots, from Okabe and Ito's set for colour-blind readers. */
export const seriesColors = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
