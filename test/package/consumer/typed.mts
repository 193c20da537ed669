import { glm, modelPlots, poisson } from "tildefit";
import { readCsv } from "tildefit/node";
import { parquetFile } from "tildefit/parquet";
import { toSvg } from "tildefit/plot";
import { sqlTable } from "tildefit/sql";

const model = glm("damage ~ load", { data: readCsv("aircraft.csv"), family: poisson() });
export const estimate: number = model.tidy()[0].estimate;
export const pictures: string[] = modelPlots(model).map((figure) => toSvg(figure));
export const sources = [parquetFile, sqlTable];
// @ts-expect-error The types are real ones, not `any`.
export const wrong: string = model.logLik;
