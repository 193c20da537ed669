import { namedFiles } from "./files";
import type { Script } from "./scripts";

/** The page's address with no script in it. */
export const plainAddress = (): string => location.href.split("#")[0];

/** A link that carries a script's text after the `#`, which a browser sends to no server. */
export function linkTo(script: Script): string {
  const fields = [["script", script.text], ...namedFiles(script).map((name) => ["file", name])];
  return `${plainAddress()}#${new URLSearchParams(fields)}`;
}

/** The script that the page's address carries, if any. */
export function linkedScript(): Script | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const text = fields.get("script");
  if (text === null) return undefined;
  return { id: "link", origin: "link", title: "From a link", text, fileNames: fields.getAll("file") };
}
