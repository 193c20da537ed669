// Compiles the AssemblyScript kernels, and inlines them in a module so that no bundler has to find a .wasm file.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const flags = [
  "-O3",
  "--enable",
  "simd",
  "--runtime",
  "stub",
  "--noAssert",
  // Once any memory has grown, V8 checks every access to every typed array. Most fits need less than these 4 MB.
  "--initialMemory",
  "64",
  "--use",
  "abort=",
  "--exportTable",
];

// Marks every helper @inline. Prettier and ESLint cannot read a decorator on a function, so the source has none.
function readInlined(path) {
  if (!existsSync(path)) return null;
  const helper = path.endsWith("lanes.ts") ? /^(export )?function /gm : /^function /gm;
  return readFileSync(path, "utf8").replace(helper, "@inline $&");
}

async function compile(entry) {
  let binary;
  const { error, stderr } = await asc.main([`src/numeric/assembly/${entry}`, "--outFile", "kernels.wasm", ...flags], {
    readFile: readInlined,
    writeFile: (_, contents) => (binary = contents),
  });
  if (error) throw new Error(stderr.toString());
  // JSON is decoded natively on every platform. It keeps the bytes apart, and so gzips smaller than base 64.
  return `"${JSON.stringify([...binary])}"`;
}

writeFileSync(
  "src/numeric/kernels.generated.ts",
  `export default ${await compile("index.ts")};\nexport const csvKernel = ${await compile("csv.ts")};\n`,
);
