export { createToken, EmbeddedActionsParser, EOF, Lexer } from "chevrotain";
