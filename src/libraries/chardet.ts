export { detect } from "chardet";
