const { fit } = require("tildefit");
const { readCsv } = require("tildefit/node");

console.log(fit(require("./call.cjs"), readCsv("aircraft.csv")).summary());
