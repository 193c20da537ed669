import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { TildefitError } from "../../src/errors";
import { deparse } from "../../src/parser/deparse";
import { call, name, number, string, type Expr } from "../../src/parser/expr";
import { createGrammar } from "../../src/parser/grammar";
import { parseExpression, parseScript } from "../../src/parser/parse";

/** The tree in prefix form, without places, and without round brackets, which only group. */
function shape(expr: Expr): string {
  if (expr.kind !== "call") return deparse(expr);
  if (expr.name === "(") return shape(expr.args[0]);
  const args = expr.args.map((arg, i) => (expr.argNames?.[i] ? `${expr.argNames[i]}=` : "") + shape(arg));
  return `(${[expr.name, ...args].join(" ")})`;
}

test("the grammar passes Chevrotain's validations", () => {
  expect(() => createGrammar({ validate: true })).not.toThrow();
});

test.each([
  ["y ~ a + b * c", "(~ y (+ a (* b c)))"],
  ["-a^2", "(- (^ a 2))"],
  ["a^b^c", "(^ a (^ b c))"],
  ["2**-1:3", "(: (^ 2 (- 1)) 3)"],
  ["-1:3", "(: (- 1) 3)"],
  ["a * b %in% c:d", "(* a (%in% b (: c d)))"],
  ["!a == b & c | d", "(| (& (! (== a b)) c) d)"],
  ["y ~ x | z", "(~ y (| x z))"],
  ["a = b <- c -> d", "(= a (<- b (<- d c)))"],
  ["x < -1", "(< x (- 1))"],
  ["-d$x[1]", "(- ([ ($ d x) 1))"],
  ["x[a[1]]", "([ x ([ a 1))"],
  ["d[, 'a', drop = FALSE]", '([ d  "a" drop=FALSE)'],
  ["d |> subset(x > 1) |> lm(y ~ x, data = _)", "(lm (~ y x) data=(subset d (> x 1)))"],
  ["f(a,\n b # why\n)", "(f a b)"],
  ["a +\n\n b", "(+ a b)"],
  ["\ufefff(“x”,\u00a0‘y’)\r\n", '(f "x" "y")'],
  ["an\u0303o + `dose mg`", "(+ año `dose mg`)"],
  ["'\\u00e9\\x41\\n\\''", '"éA\\n\'"'],
  ["family$linkinv(eta)", "(() ($ family linkinv) eta)"],
])("%s parses with R's precedence", (text, expected) => {
  expect(shape(parseExpression(text))).toBe(expected);
});

test("a newline ends a complete statement", () => {
  expect(parseScript("a\n+ b; c\n{d\ne}").map(shape)).toEqual(["a", "(+ b)", "c", "({ d e)"]);
});

test.each([
  ["glm(damage ~ load +, poisson, d)", "syntax", 1, 20, /Unexpected ","/],
  ["x <- 1\nf(x", "syntax", 2, 2, /never closed/],
  ["x <- 'abc", "syntax", 1, 6, /never closed/],
  ["x +", "syntax", 1, 4, /end of input/],
  ["1 < x < 3", "syntax", 1, 7, /do not chain/],
  ["a − b", "syntax", 1, 3, /minus/],
  ['read.csv("C:\\data")', "syntax", 1, 13, /backslash/],
  ["for (i in 1:3) x", "unsupported", 1, 1, /no loops/],
  ["f <- function(x) x", "unsupported", 1, 6, /no function definitions/],
  ["f <- \\(x) x", "unsupported", 1, 6, /no function definitions/],
])("%s is refused at its place", (text, code, line, column, pattern) => {
  expect(() => parseScript(text)).toThrow(expect.objectContaining({ code, line, column }));
  expect(() => parseScript(text)).toThrow(pattern);
});

test.each([
  "(".repeat(5000) + "a" + ")".repeat(5000),
  "-".repeat(5000) + "a",
  "a^".repeat(5000) + "a",
  "a" + "[1]".repeat(5000),
])("deep nesting %# meets the limit", (text) =>
  expect(() => parseScript(text)).toThrow(expect.objectContaining({ code: "limit" })),
);

describe("deparse", () => {
  test.each([
    ["I(x*1e5+100000L/.5)", "I(x * 1e+05 + 100000L/0.5)"],
    ["c(1e-4,.00012,123456,1e15,1e-300)", "c(1e-04, 0.00012, 123456, 1e+15, 1e-300)"],
    ["-7%%k+a%in%c('p')", '-7%%k + a %in% c("p")'],
    ["~a:b^2", "~a:b^2"],
    ["MASS::glm.nb(y~`a b`,data=d[1,])", "MASS::glm.nb(y ~ `a b`, data = d[1, ])"],
  ])("writes %s as R does", (text, expected) => expect(deparse(parseExpression(text))).toBe(expected));

  test("writes a sum of 50,000 terms", () => {
    const sum = Array(50_000).fill("x").join(" + ");
    expect(deparse(parseExpression(sum))).toBe(sum);
  });

  test("brackets a negative base", () => expect(deparse(call("^", number(-2), name("k")))).toBe("(-2)^k"));

  test("gives text that parses to the same tree", () => {
    const text = fc.string({ unit: "grapheme", minLength: 1 }).map((value) => value.normalize("NFC"));
    const word = fc.oneof(fc.constantFrom("x", "y.1", "if", "TRUE", ".5a"), text);
    const infix = fc.constantFrom(..."= <- ~ | || & == < + - * / %in% %% : ^".split(" "));
    const { tree } = fc.letrec<{ tree: Expr }>((tie) => ({
      tree: fc.oneof(
        { depthSize: "medium", maxDepth: 6 },
        fc.oneof(word.map(name), text.map(string), fc.double({ min: 0 }).map(number)),
        fc.tuple(infix, tie("tree"), tie("tree")).map((parts) => call(...parts)),
        fc.tuple(fc.constantFrom("-", "+", "!", "~", "{"), tie("tree")).map((parts) => call(...parts)),
        fc.tuple(fc.constantFrom("[", "[[", "if"), tie("tree"), tie("tree")).map((parts) => call(...parts)),
        fc.tuple(tie("tree"), tie("tree"), tie("tree")).map((parts) => call("if", ...parts)),
        fc.tuple(tie("tree"), word).map(([target, member]) => call("$", target, name(member))),
        fc.tuple(word, tie("tree")).map(([label, arg]) => ({ ...call("f", arg), argNames: [label] })),
      ),
    }));
    const property = fc.property(tree, (expr) => shape(parseExpression(deparse(expr))) === shape(expr));
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test("any text parses or gets a TildefitError", () => {
  const pieces = fc.constantFrom(..."x 1 ( ) [ ] [[ { } , = <- ~ $ :: |> if else ' ` \\ \n ; - é 😀 _".split(" "), " ");
  const property = fc.property(fc.string({ unit: pieces }), (text) => {
    try {
      parseScript(text).forEach(deparse);
    } catch (error) {
      expect(error).toBeInstanceOf(TildefitError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
