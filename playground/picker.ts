import { byId, element } from "./dom";
import type { Script } from "./scripts";

const headings = { own: "Your scripts", link: "Shared with you", example: "Examples" };

/** Lists the scripts by where they came from, with the current one chosen. */
export function showScripts(scripts: readonly Script[], current: Script): void {
  const groups = Object.entries(headings).flatMap(([origin, label]) => {
    const options = scripts.filter((script) => script.origin === origin).map(({ title, id }) => new Option(title, id));
    return options.length > 0 ? [element("optgroup", { label }, ...options)] : [];
  });
  const picker = byId<HTMLSelectElement>("picker");
  picker.replaceChildren(...groups);
  picker.value = current.id;
  byId<HTMLButtonElement>("delete").disabled = current.origin !== "own";
}
