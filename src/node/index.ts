export type { CsvOptions } from "../data/csv/options";
export { csvFile, readCsv } from "./csv";
export type { Path } from "./files";
export { readModel, saveModel } from "./models";
