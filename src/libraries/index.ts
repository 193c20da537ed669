// The larger libraries are reached through these functions, and only when needed. Where Node itself loads the package, it has
// `on-demand.cjs` in this file's place, so that a program does not wait for code that it never runs.
import * as chardet from "./chardet";
import * as chevrotain from "./chevrotain";
import * as csv from "./csv";
import * as matrix from "./matrix";
import * as special from "./special";

export const loadChardet = (): typeof chardet => chardet;
export const loadChevrotain = (): typeof chevrotain => chevrotain;
export const loadCsv = (): typeof csv => csv;
export const loadMatrix = (): typeof matrix => matrix;
export const loadSpecial = (): typeof special => special;
