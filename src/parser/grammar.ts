import type { IOrAlt, IToken } from "chevrotain";
import { TildefitError, type Position } from "../errors";
import { loadChevrotain } from "../libraries";
import { checkLimit, defaultLimits, type Limits } from "../limits";
import { application, binary, callAt, prepend, type ArgumentList } from "./build";
import type { Expr } from "./expr";
import { readNumber, readQuoted, readWord } from "./literals";
import { ARGUMENT, binaryPrecedence, COMPARISON, groupsRight, prefixPrecedence, STATEMENT } from "./operators";
import { createTokenizer, defineTokens } from "./tokens";

/** These wrap what stands on their left, so a chain of them is as deep as it is long. */
const nesting = new Set(["|>", "%>%", "->", "->>"]);

const operatorOf = ({ image }: IToken): string => (image === "**" ? "^" : image);

export interface Grammar {
  /** The statements of a script. */
  read(source: string, limits: Limits): Expr[];
  /** For each top-level statement of the last script, the token after it. */
  readonly ends: readonly IToken[];
}

/**
 * R's expressions, by precedence climbing: one rule serves every operator, and a chain such as `a + b + c` is a loop.
 * Chevrotain first runs each rule on dummy tokens to record the grammar; `ACTION` marks what that run must skip.
 */
export function createGrammar({ validate = false } = {}): Grammar {
  const { EmbeddedActionsParser, EOF } = loadChevrotain();
  const t = defineTokens();
  const tokenize = createTokenizer(t);

  class Rules extends EmbeddedActionsParser implements Grammar {
    private source = "";
    private limits = defaultLimits;
    private depth = 0;
    readonly ends: IToken[] = [];

    constructor() {
      super(Object.values(t), { skipValidations: !validate, maxLookahead: 1 });
      this.performSelfAnalysis();
    }

    read(source: string, limits: Limits): Expr[] {
      this.input = tokenize(source);
      this.source = source;
      this.limits = limits;
      this.depth = 0;
      this.ends.length = 0;
      const statements = this.statements();
      if (this.errors.length > 0) throw this.unexpected(this.errors[0].token);
      return statements;
    }

    private readonly statements = this.RULE("statements", (): Expr[] => {
      const statements: Expr[] = [];
      this.OPTION(() => statements.push(this.SUBRULE(this.expression, { ARGS: [STATEMENT] })));
      this.MANY(() => {
        this.CONSUME(t.Separator);
        this.OPTION2(() => statements.push(this.SUBRULE2(this.expression, { ARGS: [STATEMENT] })));
      });
      return statements;
    });

    /** An expression whose operators all bind at least as tightly as `minimum`. */
    private readonly expression = this.RULE("expression", (minimum: number): Expr => {
      const outerDepth = this.descend();
      let left = this.SUBRULE(this.operand);
      let previous = 0;
      this.MANY({
        GATE: () => binaryPrecedence(operatorOf(this.LA(1))) >= minimum,
        DEF: () => {
          const token = this.CONSUME(t.Infix);
          const operator = operatorOf(token);
          const precedence = binaryPrecedence(operator);
          if (precedence === COMPARISON && previous === COMPARISON) {
            throw this.unexpected(token, " Comparisons do not chain: join them with &.");
          }
          if (nesting.has(operator)) this.descend();
          const right = this.SUBRULE(this.expression, { ARGS: [groupsRight(operator) ? precedence : precedence + 1] });
          left = binary(operator, left, right, this.at(token));
          previous = precedence;
        },
      });
      this.depth = outerDepth;
      if (outerDepth === 0) this.ACTION(() => this.ends.push(this.LA(1)));
      return left;
    });

    private readonly operand = this.RULE("operand", (): Expr => {
      const outerDepth = this.depth;
      let operand = this.OR(this.primaries);
      this.MANY(() => {
        if (operand.kind === "call") this.descend();
        operand = this.SUBRULE(this.suffix, { ARGS: [operand] });
      });
      this.depth = outerDepth;
      return operand;
    });

    // Made once, since an array of closures for each operand would double the time of a parse.
    private readonly primaries: IOrAlt<Expr>[] = [
      { ALT: () => this.label(this.CONSUME(t.Label)) },
      {
        ALT: () => {
          const token = this.CONSUME(t.Numeral);
          return readNumber(token.image, this.at(token));
        },
      },
      {
        ALT: () => {
          const token = this.CONSUME(t.Prefix);
          const operand = this.SUBRULE(this.expression, { ARGS: [prefixPrecedence(token.image) + 1] });
          return callAt(token.image, { args: [operand] }, this.at(token));
        },
      },
      {
        ALT: () => {
          const token = this.CONSUME(t.OpenRound);
          const inner = this.SUBRULE2(this.expression, { ARGS: [STATEMENT] });
          this.CONSUME(t.CloseRound);
          return callAt("(", { args: [inner] }, this.at(token));
        },
      },
      {
        ALT: () => {
          const token = this.CONSUME(t.OpenCurly);
          const args = this.SUBRULE(this.statements);
          this.CONSUME(t.CloseCurly);
          return callAt("{", { args }, this.at(token));
        },
      },
      { ALT: () => this.SUBRULE(this.conditional) },
    ];

    private readonly conditional = this.RULE("conditional", (): Expr => {
      const token = this.CONSUME(t.If);
      this.CONSUME(t.OpenRound);
      const args = [this.SUBRULE(this.expression, { ARGS: [ARGUMENT] })];
      this.CONSUME(t.CloseRound);
      this.OPTION(() => this.CONSUME(t.Newline));
      args.push(this.SUBRULE2(this.expression, { ARGS: [STATEMENT] }));
      this.OPTION2(() => {
        this.CONSUME(t.Else);
        args.push(this.SUBRULE3(this.expression, { ARGS: [STATEMENT] }));
      });
      return callAt("if", { args }, this.at(token));
    });

    private readonly suffix = this.RULE("suffix", (target: Expr): Expr => {
      const at = this.ACTION(() => this.at(this.LA(1)));
      const member = (operator: string, label: IToken): Expr =>
        callAt(operator, { args: [target, this.label(label)] }, at);
      const index = (operator: string, list: ArgumentList): Expr =>
        this.ACTION(() => callAt(operator, prepend(target, list), at));
      return this.OR<Expr>([
        {
          ALT: () => {
            this.CONSUME(t.OpenRound);
            const list = this.SUBRULE(this.argumentList);
            this.CONSUME(t.CloseRound);
            return this.ACTION(() => application(target, list, at));
          },
        },
        {
          ALT: () => {
            this.CONSUME(t.OpenSquare);
            const list = this.SUBRULE2(this.argumentList);
            this.CONSUME(t.CloseSquare);
            return index("[", list);
          },
        },
        {
          ALT: () => {
            this.CONSUME(t.OpenDouble);
            const list = this.SUBRULE3(this.argumentList);
            this.CONSUME2(t.CloseSquare);
            this.CONSUME3(t.CloseSquare);
            return index("[[", list);
          },
        },
        { ALT: () => (this.CONSUME(t.Dollar), member("$", this.CONSUME(t.Label))) },
        { ALT: () => (this.CONSUME(t.Namespace), member("::", this.CONSUME2(t.Label))) },
      ]);
    });

    private readonly argumentList = this.RULE("argumentList", (): ArgumentList => {
      const list: ArgumentList = { args: [], argNames: undefined };
      this.SUBRULE(this.argument, { ARGS: [list] });
      this.MANY(() => {
        this.CONSUME(t.Comma);
        this.SUBRULE2(this.argument, { ARGS: [list] });
      });
      const [first] = list.args;
      if (list.args.length === 1 && !list.argNames && first.kind === "name" && first.name === "") list.args.pop();
      return list;
    });

    private readonly argument = this.RULE("argument", (list: ArgumentList): void => {
      this.OPTION({
        GATE: () => this.LA(2).tokenType === t.Equals,
        DEF: () => {
          const token = this.CONSUME(t.Label);
          this.CONSUME(t.Equals);
          this.ACTION(() => ((list.argNames ??= [])[list.args.length] = this.argumentName(token)));
        },
      });
      const value = this.OPTION2(() => this.SUBRULE(this.expression, { ARGS: [ARGUMENT] }));
      this.ACTION(() => list.args.push(value ?? { kind: "name", name: "", at: this.at(this.LA(1)) }));
    });

    private label(token: IToken): Expr {
      const at = this.at(token);
      if (token.tokenType === t.Word) return readWord(token.image, at);
      const text = readQuoted(token.image, at);
      if (token.tokenType === t.Text) return { kind: "string", value: text, at };
      if (text === "") throw new TildefitError("syntax", "A name cannot be empty.", { at });
      return { kind: "name", name: text, at };
    }

    private argumentName(token: IToken): string | undefined {
      const label = this.label(token);
      if (label.kind === "string") return label.value || undefined;
      return label.kind === "name" ? label.name : token.image;
    }

    /** Counts one more level of the tree, and returns the level before. */
    private descend(): number {
      checkLimit(this.limits, "nesting", this.depth + 1, "levels of nesting");
      return this.depth++;
    }

    private at(token: IToken): Position {
      return {
        source: this.source,
        offset: token.tokenType === EOF ? this.source.trimEnd().length : token.startOffset,
      };
    }

    private unexpected(token: IToken, hint = ""): TildefitError {
      const found =
        token.tokenType === EOF ? "end of input" : token.tokenType === t.Newline ? "end of line" : undefined;
      const message = `Unexpected ${found ?? `"${token.image.slice(0, 40)}"`}.${hint}`;
      return new TildefitError("syntax", message, { at: this.at(token) });
    }
  }
  return new Rules();
}
