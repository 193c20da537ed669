// Node's form of `index.ts`. It is CommonJS because only `require` loads at once.
let beta, chardet, chevrotain, csv, matrix, re2, special;

exports.loadBeta = () => (beta ??= require("./beta.cjs"));
exports.loadChardet = () => (chardet ??= require("./chardet.cjs"));
exports.loadChevrotain = () => (chevrotain ??= require("./chevrotain.cjs"));
exports.loadCsv = () => (csv ??= require("./csv.cjs"));
exports.loadMatrix = () => (matrix ??= require("./matrix.cjs"));
exports.loadRe2 = () => (re2 ??= require("./re2.cjs"));
exports.loadSpecial = () => (special ??= require("./special.cjs"));
