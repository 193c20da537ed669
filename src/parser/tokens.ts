import type { IToken, TokenType } from "chevrotain";
import { TildefitError } from "../errors";
import { loadChevrotain } from "../libraries";
import { unexpectedCharacter } from "./literals";

type Category = "Infix" | "Prefix" | "Label" | "Separator";
type Bracket = `Open${"Round" | "Double" | "Square" | "Curly"}` | `Close${"Round" | "Square" | "Curly"}`;
type Mark = "Newline" | "Namespace" | "Operator" | "Sign" | "Not" | "Equals" | "Dollar" | "Comma";
type Lexeme = "Blank" | "Semicolon" | "Numeral" | "If" | "Else" | "Word" | "Text" | "Backticked";

/** The types of token by name, in the order that the lexer tries them. */
export type Tokens = Readonly<Record<Lexeme | Mark | Bracket | Category, TokenType>>;

export function defineTokens(): Tokens {
  const { createToken, Lexer } = loadChevrotain();
  const token = (name: string, pattern: RegExp | string, ...categories: TokenType[]): TokenType =>
    createToken({ name, pattern, categories });

  const Infix = token("Infix", Lexer.NA);
  const Prefix = token("Prefix", Lexer.NA);
  /** What can name an argument or follow `$`. */
  const Label = token("Label", Lexer.NA);
  const Separator = token("Separator", Lexer.NA);
  // Chevrotain takes no Unicode classes, so a word is anything but punctuation and spaces, and `readWord` checks it.
  const Word = token(
    "Word",
    /[A-Za-z._\u00a1-\u1fff\u2070-\u218f\u2c00-\u2fff\u3001-\ufefe\uff00-\uffff][\w.\u00a1-\u1fff\u2070-\u218f\u2c00-\u2fff\u3001-\ufefe\uff00-\uffff]*/,
    Label,
  );
  return {
    Blank: createToken({
      name: "Blank",
      pattern: /[ \t\f\u00a0\u2000-\u200b\u202f\u3000\ufeff]+|#[^\r\n]*/,
      group: Lexer.SKIPPED,
    }),
    Newline: token("Newline", /[\r\n]+/, Separator),
    Semicolon: token("Semicolon", ";", Separator),
    Numeral: token("Numeral", /(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)L?/),
    If: createToken({ name: "If", pattern: "if", longer_alt: Word }),
    Else: createToken({ name: "Else", pattern: "else", longer_alt: Word }),
    Word,
    // Word processors and slides curl the quotes of code, so curly ones are quotes too.
    Text: token(
      "Text",
      /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^'\\]*(?:\\[\s\S][^'\\]*)*'|[“”][^“”"\n]*[“”"]|[‘’][^‘’'\n]*[‘’']/,
      Label,
    ),
    Backticked: token("Backticked", /`[^`\\]*(?:\\[\s\S][^`\\]*)*`/, Label),
    Namespace: token("Namespace", /:::?/),
    Operator: token("Operator", /<<?-|->>?|[<>=!]=|\|>|\|\|?|&&?|\*\*?|[<>/^:]|%[^%\r\n]*%/, Infix),
    Sign: token("Sign", /[-+~]/, Infix, Prefix),
    Not: token("Not", "!", Prefix),
    Equals: token("Equals", "=", Infix),
    Dollar: token("Dollar", "$"),
    Comma: token("Comma", ","),
    OpenRound: token("OpenRound", "("),
    CloseRound: token("CloseRound", ")"),
    OpenDouble: token("OpenDouble", "[["),
    OpenSquare: token("OpenSquare", "["),
    CloseSquare: token("CloseSquare", "]"),
    OpenCurly: token("OpenCurly", "{"),
    CloseCurly: token("CloseCurly", "}"),
    Infix,
    Prefix,
    Label,
    Separator,
  };
}

/** Makes the function that gives the tokens of a script, with only those newlines that end a statement. */
export function createTokenizer(t: Tokens): (source: string) => IToken[] {
  const { Lexer } = loadChevrotain();
  const lexer = new Lexer(Object.values(t), {
    positionTracking: "onlyOffset",
    skipValidations: true,
    // It tries the patterns in turn. An index of their first characters would cost more to build than it saves.
    safeMode: true,
    recoveryEnabled: false,
  });
  const continuing = new Set([t.Newline, t.Operator, t.Sign, t.Not, t.Equals, t.Dollar, t.Else]);
  const endsStatement = (previous: IToken | undefined, bracket: IToken | undefined): boolean =>
    previous !== undefined && !continuing.has(previous.tokenType) && (!bracket || bracket.tokenType === t.OpenCurly);

  return (source) => {
    const { tokens, errors } = lexer.tokenize(source);
    if (errors.length > 0) throw unexpectedCharacter({ source, offset: errors[0].offset });
    const open: IToken[] = [];
    let kept = 0;
    for (const next of tokens) {
      const type = next.tokenType;
      if (type === t.Newline && !endsStatement(tokens[kept - 1], open.at(-1))) continue;
      if (type === t.Else && tokens[kept - 1]?.tokenType === t.Newline) kept--;
      else if (type === t.OpenRound || type === t.OpenSquare || type === t.OpenCurly) open.push(next);
      else if (type === t.OpenDouble) open.push(next, next);
      else if (type === t.CloseRound || type === t.CloseSquare || type === t.CloseCurly) open.pop();
      tokens[kept++] = next;
    }
    const unclosed = open.pop();
    if (unclosed) {
      const at = { source, offset: unclosed.startOffset };
      throw new TildefitError("syntax", `This "${unclosed.image}" is never closed.`, { at });
    }
    tokens.length = kept;
    return tokens;
  };
}
