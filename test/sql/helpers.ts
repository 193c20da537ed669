import { expect } from "vitest";
import { defineFamily, type Model } from "../../src/index";
import type { SqlQuery } from "../../src/sql/index";

/** A query function that keeps its statements, and the bytes of each answer as JSON. */
export function recording(query: SqlQuery): { query: SqlQuery; statements: string[]; bytes: number[] } {
  const [statements, bytes]: [string[], number[]] = [[], []];
  return {
    statements,
    bytes,
    async query(sql, options) {
      statements.push(sql);
      const rows = await query(sql, options);
      bytes.push(JSON.stringify(rows, (_, cell) => (typeof cell === "bigint" ? Number(cell) : cell)).length);
      return rows;
    },
  };
}

/** Estimates agree to this share of a standard error, and so does all else that a summary shows. */
export function expectSameFit(remote: Model, local: Model, share = 1e-3): void {
  expect(remote.coefficients.names).toEqual(local.coefficients.names);
  const rows = remote.tidy();
  local.tidy().forEach(({ estimate, stdError }, index) => {
    if (!Number.isFinite(estimate)) return expect(rows[index].estimate).toBe(estimate);
    expect(Math.abs(rows[index].estimate - estimate) / stdError).toBeLessThan(share);
    expect(Math.abs(rows[index].stdError / stdError - 1)).toBeLessThan(share);
  });
  const [found, wanted] = [remote.glance(), local.glance()];
  expect(found).toMatchObject({ nobs: wanted.nobs, dfResidual: wanted.dfResidual, converged: true });
  for (const field of ["logLik", "deviance", "nullDeviance"] as const) {
    if (Number.isNaN(wanted[field])) expect(found[field]).toBeNaN();
    else expect(found[field] / wanted[field]).toBeCloseTo(1, 6);
  }
  expect(remote.warnings).toEqual(local.warnings);
}

/** A user's family, whose derivatives need digamma and trigamma in each row. */
export const beta = defineFamily({
  name: "beta",
  parameters: { mu: "logit", phi: "log" },
  logDensity: "lgamma(phi) - lgamma(mu*phi) - lgamma((1-mu)*phi) + (mu*phi-1)*log(y) + ((1-mu)*phi-1)*log1p(-y)",
  support: "y > 0 & y < 1",
});

/** A SELECT of simulated rows, given one of the numbers `i` from 0 and of six independent uniforms `u1` to `u6`. */
export const simulation = (uniforms: string, count: number): string => `
  SELECT x, CASE WHEN i % 97 > 0 THEN z END AS z, g, h, 1 + i % 3 AS w, i % 12 AS k,
    2 * x + z + noise AS y,
    noise + CASE WHEN u5 < 0.4 THEN 5 + x ELSE 0 END AS twin,
    CASE WHEN u6 < 0.2 THEN 0 ELSE CAST(floor(-mu * ln(u5)) AS BIGINT) END AS events,
    -mu * ln(u5) AS wait,
    u6 < mu / (1 + mu) AS won,
    1 / (1 + exp(-0.3 * x - 0.5 * noise)) AS share
  FROM (SELECT *, exp(0.5 + 0.3 * x + CASE g WHEN 'c' THEN 0.4 ELSE 0 END) AS mu
  FROM (SELECT i, u3 AS z, u5, u6,
    sqrt(-2 * ln(u1)) * cos(2 * pi() * u2) AS x, sqrt(-2 * ln(u1)) * sin(2 * pi() * u2) AS noise,
    CASE WHEN i >= ${count - 40} THEN 'a late one' WHEN 3 * i < ${count} THEN 'b' WHEN 3 * i < ${2 * count} THEN 'c' ELSE 'd' END AS g,
    CASE WHEN u4 < 0.3 THEN 'no' ELSE 'yes' END AS h
  FROM (${uniforms})))`;
