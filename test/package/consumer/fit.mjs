import { fit } from "tildefit";
import { readCsv } from "tildefit/node";
import call from "./call.cjs";

console.log(fit(call, readCsv("aircraft.csv")).summary());
