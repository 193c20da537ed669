import { createToken, Lexer, type IToken, type TokenType } from "chevrotain";
import { TildefitError } from "../errors";
import { unexpectedCharacter } from "./literals";

const token = (name: string, pattern: RegExp | string, ...categories: TokenType[]): TokenType =>
  createToken({ name, pattern, categories });

export const Infix = token("Infix", Lexer.NA);
export const Prefix = token("Prefix", Lexer.NA);
/** What can name an argument or follow `$`. */
export const Label = token("Label", Lexer.NA);
export const Separator = token("Separator", Lexer.NA);

// Chevrotain takes no Unicode classes, so a word is anything but punctuation and spaces, and `readWord` checks it.
export const Word = token(
  "Word",
  /[A-Za-z._\u00a1-\u1fff\u2070-\u218f\u2c00-\u2fff\u3001-\ufefe\uff00-\uffff][\w.\u00a1-\u1fff\u2070-\u218f\u2c00-\u2fff\u3001-\ufefe\uff00-\uffff]*/,
  Label,
);
export const If = createToken({ name: "If", pattern: "if", longer_alt: Word });
export const Else = createToken({ name: "Else", pattern: "else", longer_alt: Word });
export const Numeral = token("Numeral", /(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)L?/);
// Word processors and slides curl the quotes of code, so curly ones are quotes too.
export const Text = token(
  "Text",
  /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^'\\]*(?:\\[\s\S][^'\\]*)*'|[“”][^“”"\n]*[“”"]|[‘’][^‘’'\n]*[‘’']/,
  Label,
);
export const Backticked = token("Backticked", /`[^`\\]*(?:\\[\s\S][^`\\]*)*`/, Label);
export const Newline = token("Newline", /[\r\n]+/, Separator);
export const Equals = token("Equals", "=", Infix);
export const Namespace = token("Namespace", /:::?/);
export const Dollar = token("Dollar", "$");
export const Comma = token("Comma", ",");
export const OpenRound = token("OpenRound", "(");
export const CloseRound = token("CloseRound", ")");
export const OpenDouble = token("OpenDouble", "[[");
export const OpenSquare = token("OpenSquare", "[");
export const CloseSquare = token("CloseSquare", "]");
export const OpenCurly = token("OpenCurly", "{");
export const CloseCurly = token("CloseCurly", "}");
const Operator = token("Operator", /<<?-|->>?|[<>=!]=|\|>|\|\|?|&&?|\*\*?|[<>/^:]|%[^%\r\n]*%/, Infix);
const Sign = token("Sign", /[-+~]/, Infix, Prefix);
const Not = token("Not", "!", Prefix);
const Blank = createToken({
  name: "Blank",
  pattern: /[ \t\f\u00a0\u2000-\u200b\u202f\u3000\ufeff]+|#[^\r\n]*/,
  group: Lexer.SKIPPED,
});

/** In the order that the lexer tries them. */
export const vocabulary: TokenType[] = [
  ...[Blank, Newline, token("Semicolon", ";", Separator), Numeral, If, Else, Word, Text, Backticked],
  ...[Namespace, Operator, Sign, Not, Equals, Dollar, Comma],
  ...[OpenRound, CloseRound, OpenDouble, OpenSquare, CloseSquare, OpenCurly, CloseCurly],
  ...[Infix, Prefix, Label, Separator],
];

/** The tokens of a script, with only those newlines that end a statement. */
export function tokenize(lexer: Lexer, source: string): IToken[] {
  const { tokens, errors } = lexer.tokenize(source);
  if (errors.length > 0) throw unexpectedCharacter({ source, offset: errors[0].offset });
  const open: IToken[] = [];
  let kept = 0;
  for (const next of tokens) {
    const type = next.tokenType;
    if (type === Newline && !endsStatement(tokens[kept - 1], open.at(-1))) continue;
    if (type === Else && tokens[kept - 1]?.tokenType === Newline) kept--;
    else if (type === OpenRound || type === OpenSquare || type === OpenCurly) open.push(next);
    else if (type === OpenDouble) open.push(next, next);
    else if (type === CloseRound || type === CloseSquare || type === CloseCurly) open.pop();
    tokens[kept++] = next;
  }
  const unclosed = open.pop();
  if (unclosed) {
    const at = { source, offset: unclosed.startOffset };
    throw new TildefitError("syntax", `This "${unclosed.image}" is never closed.`, { at });
  }
  tokens.length = kept;
  return tokens;
}

const continuing = new Set([Newline, Operator, Sign, Not, Equals, Dollar, Else]);

function endsStatement(previous: IToken | undefined, bracket: IToken | undefined): boolean {
  if (!previous || continuing.has(previous.tokenType)) return false;
  return !bracket || bracket.tokenType === OpenCurly;
}
