export { TildefitError } from "tildefit";
