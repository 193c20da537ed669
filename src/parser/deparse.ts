import type { CallExpr, Expr } from "./expr";
import { isSyntacticName, letterEscapes } from "./literals";
import { ARGUMENT, binaryPrecedence, COMPARISON, groupsRight, POSTFIX, prefixPrecedence, STATEMENT } from "./operators";

const unspaced = new Set(["/", "^", ":", "%%", "%/%"]);
/** The parser rewrites these, so a call to one can only be written by its name. */
const rewritten = new Set(["->", "->>", "|>"]);
const NOTHING = 0;
/** Looser than any operator: only an `if` without its own `else` takes it. */
const ELSE = 0.5;

/** An expression as R writes it, on one line. Numbers keep all their digits, so the text parses to the same tree. */
export function deparse(expr: Expr): string {
  return write(expr, STATEMENT, NOTHING);
}

/** A name, in backticks if it needs them. */
export function deparseName(name: string): string {
  return name === "" || name === "_" || isSyntacticName(name) ? name : quote(name, "`");
}

/** Text between `mark`s, with R's escapes. */
export function quote(text: string, mark = '"'): string {
  const escaped = text.replace(/[\\"`\p{Cc}]/gu, (character) => {
    if (character === "\\" || character === mark) return `\\${character}`;
    if (character === '"' || character === "`") return character;
    const letter = [...letterEscapes].find(([, meaning]) => meaning === character)?.[0];
    return `\\${letter ?? character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  });
  return mark + escaped + mark;
}

/** `minimum` is the loosest operator that can stand here without brackets; `following` is that of the next operator. */
function write(expr: Expr, minimum: number, following: number): string {
  switch (expr.kind) {
    case "name":
      return deparseName(expr.name);
    case "string":
      return quote(expr.value);
    case "null":
      return "NULL";
    case "logical":
      return expr.value === null ? "NA" : expr.value ? "TRUE" : "FALSE";
    case "number": {
      const text = expr.integer ? `${expr.value}L` : numeral(expr.value);
      return expr.value < 0 && following > prefixPrecedence("-") ? `(${text})` : text;
    }
    case "call":
      return writeCall(expr, minimum, following);
  }
}

/** Fixed notation unless scientific is shorter. */
function numeral(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
  const scientific = value.toExponential().replace(/(e[+-])(\d)$/, "$10$2");
  const [mantissa, exponent] = scientific.split("e");
  const decimals = (mantissa.split(".")[1]?.length ?? 0) - Number(exponent);
  if (decimals > 30) return scientific;
  const fixed = Math.abs(value) < 1e-6 ? value.toFixed(Math.max(decimals, 0)) : String(value);
  return fixed.length <= scientific.length ? fixed : scientific;
}

const isPlain = (expr: CallExpr): boolean =>
  !expr.namespace && !expr.argNames?.some(Boolean) && expr.args.every((arg) => arg.kind !== "name" || arg.name !== "");

function infixPrecedence(expr: Expr): number {
  if (expr.kind !== "call" || expr.args.length !== 2 || !isPlain(expr) || rewritten.has(expr.name)) return 0;
  return binaryPrecedence(expr.name);
}

function writeCall(expr: CallExpr, minimum: number, following: number): string {
  const { name, args } = expr;
  const bracketed = (): string => `(${deparse(expr)})`;
  const precedence = infixPrecedence(expr);
  if (precedence) return precedence < minimum ? bracketed() : writeChain(expr, following);
  if (isPlain(expr)) {
    const prefix = args.length === 1 ? prefixPrecedence(name) : 0;
    if (prefix) return following > prefix ? bracketed() : name + write(args[0], prefix + 1, following);
    if (name === "(" && args.length === 1) return `(${deparse(args[0])})`;
    if (name === "{") return `{ ${args.map(deparse).join("; ")} }`;
    if ((name === "$" || name === "::") && args.length === 2 && args[1].kind !== "call") {
      return write(args[0], POSTFIX, POSTFIX) + name + deparse(args[1]);
    }
    if (name === "if" && (args.length === 2 || args.length === 3)) {
      if (following > (args.length === 2 ? NOTHING : ELSE)) return bracketed();
      const branches = args.slice(1).map((arg, i) => write(arg, STATEMENT, i + 2 < args.length ? ELSE : following));
      return `if (${write(args[0], ARGUMENT, NOTHING)}) ${branches.join(" else ")}`;
    }
  }
  if ((name === "[" || name === "[[" || name === "()") && args.length > 0 && !expr.argNames?.[0]) {
    const [open, close] = name === "()" ? name : [name, "]".repeat(name.length)];
    return write(args[0], POSTFIX, POSTFIX) + open + writeArguments(expr, 1) + close;
  }
  return `${expr.namespace ? `${deparseName(expr.namespace)}::` : ""}${deparseName(name)}(${writeArguments(expr, 0)})`;
}

/** Walks down the left side in a loop, since a sum may have thousands of terms. */
function writeChain(expr: CallExpr, following: number): string {
  const pieces: string[] = [];
  for (let link = expr; ;) {
    const { name, args } = link;
    const precedence = binaryPrecedence(name);
    pieces.push(write(args[1], groupsRight(name) ? precedence : precedence + 1, following));
    pieces.push(unspaced.has(name) ? name : ` ${name} `);
    const leftMinimum = groupsRight(name) || precedence === COMPARISON ? precedence + 1 : precedence;
    following = precedence;
    if (infixPrecedence(args[0]) < leftMinimum)
      return write(args[0], leftMinimum, following) + pieces.reverse().join("");
    link = args[0] as CallExpr;
  }
}

function writeArguments({ args, argNames }: CallExpr, first: number): string {
  const written = args.slice(first).map((arg, index) => {
    const label = argNames?.[first + index];
    return (label ? `${deparseName(label)} = ` : "") + write(arg, ARGUMENT, NOTHING);
  });
  return written.join(", ");
}
