export { RE2JS, RE2JSSyntaxException } from "re2js";
