/**
 * A piece of SQL: constant text, a column of the table, or a sequence of pieces. A sequence that is used twice is computed
 * once under a name, so each must be a whole expression.
 */
export type Sql = string | { readonly column: string } | { readonly parts: readonly Sql[] };

/** Joins pieces. Text is taken as SQL, so a user's goes through {@link quoteText} or {@link quoteName} first. */
export function sql(texts: TemplateStringsArray, ...pieces: readonly Sql[]): Sql {
  return joined(
    texts.flatMap((text, i) => (i < pieces.length ? [text, pieces[i]] : [text])),
    "",
  );
}

/** The pieces with `separator` between them. */
export function joined(pieces: readonly Sql[], separator: string): Sql {
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join(separator);
  return pieces.length === 1
    ? pieces[0]
    : { parts: pieces.flatMap((piece, i) => (i > 0 ? [separator, piece] : [piece])) };
}

const LONGEST_CHAIN = 32;

/** `a + b + …` or `a AND b AND …`, or `empty`. Engines recurse once for each link, so a long chain is halved. */
export function chained(operator: string, pieces: readonly Sql[], empty: Sql): Sql {
  if (pieces.length <= 1) return pieces[0] ?? empty;
  const middle = pieces.length >> 1;
  const links =
    pieces.length <= LONGEST_CHAIN
      ? pieces
      : [pieces.slice(0, middle), pieces.slice(middle)].map((half) => chained(operator, half, empty));
  return sql`(${joined(links, ` ${operator} `)})`;
}

export const allOf = (tests: readonly Sql[]): Sql => chained("AND", tests, "TRUE");
export const anyOf = (tests: readonly Sql[]): Sql => chained("OR", tests, "FALSE");

/** One of two values by a test that may be NULL. */
export function choice(test: Sql, yes: Sql, no: Sql, missing?: string): Sql {
  return sql`CASE ${test} WHEN TRUE THEN ${yes} WHEN FALSE THEN ${no}${missing ? ` ELSE ${missing}` : ""} END`;
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A text literal. A NUL would end the statement where an engine reads it as a C string. */
export function quoteText(text: string): string {
  const pieces = text.split("\0").map((piece) => `'${piece.replaceAll("'", "''")}'`);
  return pieces.length === 1 ? pieces[0] : `(${pieces.join(" || chr(0) || ")})`;
}

/** A DOUBLE literal with every bit of `x`. Without an exponent, 0.1 would be a DECIMAL and 1/2 would be 0. */
export function double(x: number): string {
  if (!Number.isFinite(x)) return `CAST('${x}' AS DOUBLE)`;
  const digits = Math.abs(x).toExponential().replace("+", "");
  return x < 0 || Object.is(x, -0) ? `(-${digits})` : digits;
}

export const [ZERO, ONE, NAN, INFINITY] = [0, 1, NaN, Infinity].map(double);

/** A product of doubles, without its factors of 1. */
export function product(factors: readonly Sql[]): Sql {
  return chained(
    "*",
    factors.filter((factor) => factor !== ONE),
    ONE,
  );
}
