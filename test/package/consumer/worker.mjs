import "./restricted.mjs";

export default { test() {} };
