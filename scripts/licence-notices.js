import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The licence and notice files of the npm packages that hold any of the given files, as one text. */
function noticesFor(files) {
  const folders = files.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  // Packages of one project share a text, which is given once.
  const packagesByText = new Map();
  for (const folder of [...new Set(folders)].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const notices = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    const text = notices.map((file) => readFileSync(join(folder, file), "utf8").trim()).join("\n\n");
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  const sections = [...packagesByText].map(([text, packages]) => `${packages.join("\n")}\n\n${text}\n`);
  return ["This build contains code from the following packages.\n", ...sections].join(`\n${"=".repeat(80)}\n`);
}

/** An esbuild plugin that writes the notices of all that was bundled, by every build that it is given to, to `path`. */
export function licenceNotices(path) {
  const bundled = [];
  return {
    name: "licence-notices",
    setup(build) {
      build.initialOptions.metafile = true;
      build.onEnd(({ metafile }) => {
        if (!metafile) return;
        for (const { inputs } of Object.values(metafile.outputs)) bundled.push(...Object.keys(inputs));
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, noticesFor(bundled.filter((file) => !file.startsWith("(disabled)"))));
      });
    },
  };
}
