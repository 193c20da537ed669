import { describe } from "vitest";
import { query } from "./duckdb";
import { testExpressions } from "./expressions";

describe("DuckDB", () => testExpressions("duckdb", query));
