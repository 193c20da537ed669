/** The element of index.html with this id. */
export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** A new element. Children that are strings become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function download(name: string, html: string): void {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Takes the files that are dropped anywhere on the page. */
export function onDroppedFiles(take: (files: File[]) => void): void {
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    };
    // In the capture phase, or the editor would paste a dropped file's text into the script.
    addEventListener(type, onDrag, { capture: true });
  }
}
