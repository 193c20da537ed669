/** How tightly R's binary operators bind, from the loosest. `%any%` stands for every operator between percent signs. */
const levels = [
  ["="],
  ["<-", "<<-"],
  ["->", "->>"],
  ["~"],
  ["|", "||"],
  ["&", "&&"],
  ["!"],
  ["==", "!=", "<", ">", "<=", ">="],
  ["+", "-"],
  ["*", "/"],
  ["%any%", "|>"],
  [":"],
  ["sign"],
  ["^"],
  ["postfix"],
];
const precedences = new Map(levels.flatMap((level, index) => level.map((operator) => [operator, index + 1] as const)));
const level = (operator: string): number => precedences.get(operator) ?? 0;

/** The precedence of a whole statement. */
export const STATEMENT = level("=");
/** The precedence of an argument, in which `=` would give a name. */
export const ARGUMENT = level("<-");
/** The precedence of `$`, `[` and calls. */
export const POSTFIX = level("postfix");
/** The precedence of comparisons, which do not chain. */
export const COMPARISON = level("==");

/** The precedence of a binary operator, or 0 for any other name. */
export function binaryPrecedence(operator: string): number {
  if (operator[0] === "%") return /^%[^%\r\n]*%$/.test(operator) ? level("%any%") : 0;
  return operator === "!" || operator.length > 3 ? 0 : level(operator);
}

/** The precedence of a prefix operator, or 0 for any other name. */
export function prefixPrecedence(operator: string): number {
  if (operator === "-" || operator === "+") return level("sign");
  return operator === "!" || operator === "~" ? level(operator) : 0;
}

/** Whether `a op b op c` is `a op (b op c)`. */
export function groupsRight(operator: string): boolean {
  return operator === "^" || operator === "=" || operator === "<-" || operator === "<<-";
}
