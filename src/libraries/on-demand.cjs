// Node's form of `index.ts`. It is CommonJS because only `require` loads at once.
let chardet, chevrotain, csv, matrix, special;

exports.loadChardet = () => (chardet ??= require("./chardet.cjs"));
exports.loadChevrotain = () => (chevrotain ??= require("./chevrotain.cjs"));
exports.loadCsv = () => (csv ??= require("./csv.cjs"));
exports.loadMatrix = () => (matrix ??= require("./matrix.cjs"));
exports.loadSpecial = () => (special ??= require("./special.cjs"));
