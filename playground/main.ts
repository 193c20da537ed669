import { quote } from "../src/parser/deparse";
import { toHtml, type Transcript } from "../src/plot";
import { Editor } from "./editor";
import { exampleFiles, examples } from "./examples";
import type { Preview, Reply } from "./messages";
import { Runner } from "./runner";
import { byId, clearResults, download, showPreviews, showProgress, showResults, showStatus } from "./view";

const files = new Map(exampleFiles.map((file) => [file.name, file]));
const previews = new Map<string, Preview>();
const columns = new Set<string>();
let functions: readonly string[] = [];
let transcript: Transcript;
/** The script that the page last wrote. Any other is the user's work, which opening a file keeps. */
let givenScript = "";
let lastRun = { script: "", started: 0 };

const runner = new Runner(receive);
const editor = new Editor(byId("editor"), () => ({ functions, columns: [...columns] }));

function receive(reply: Reply): void {
  switch (reply.kind) {
    case "functions":
      functions = reply.names;
      return;
    case "columns":
      return reply.names.forEach((name) => columns.add(name));
    case "preview":
      receive({ kind: "columns", names: reply.preview.columns });
      return showPreviews(previews.set(reply.preview.name, reply.preview).values());
    case "progress":
      return showProgress(reply.progress);
    case "output":
      return byId("output").append(reply.text);
    case "done":
      showStatus(`Done in ${((performance.now() - lastRun.started) / 1000).toFixed(2)} s`, false);
      return showResults((transcript = reply.transcript));
    case "failed":
      showStatus("Stopped by an error", false);
      byId("error").textContent = reply.failure.message;
      if (editor.script === lastRun.script) editor.showFailure(reply.failure);
  }
}

function run(): void {
  lastRun = { script: editor.script, started: performance.now() };
  editor.showFailure(undefined);
  previews.clear();
  clearResults();
  showStatus("Running…", true);
  runner.start({ script: lastRun.script, files: [...files.values()] });
}

function cancel(): void {
  if (!runner.running) return;
  runner.cancel();
  showStatus("Cancelled", false);
}

function startWith(script: string): void {
  editor.script = givenScript = script;
  columns.clear();
  run();
}

function open(chosen: readonly File[]): void {
  if (chosen.length === 0) return;
  for (const file of chosen) files.set(file.name, file);
  const unread = chosen.map(({ name }) => quote(name)).filter((name) => !editor.script.includes(name));
  const reading = unread.map((name, i) => `d${i ? i + 1 : ""} = read.csv(${name})\n`).join("");
  if (reading && editor.script === givenScript) {
    picker.selectedIndex = -1;
    return startWith(`${reading}str(d)\nsummary(d)\n\n`);
  }
  if (reading) editor.script = `${editor.script.trimEnd()}\n\n${reading}str(d)\n`.trimStart();
  run();
}

const picker = byId<HTMLSelectElement>("example");
picker.append(...examples.map(({ title }) => new Option(title)));
picker.onchange = () => startWith(examples[picker.selectedIndex].script);

const chooser = byId<HTMLInputElement>("file");
byId("open").onclick = () => chooser.click();
chooser.onchange = () => {
  open([...(chooser.files ?? [])]);
  chooser.value = "";
};
byId("run").onclick = run;
byId("cancel").onclick = cancel;
byId("save").onclick = () => download("report.html", toHtml(transcript));

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  else if (event.key === "Escape" && !event.defaultPrevented) cancel();
});

// In the capture phase, or the editor would paste a dropped file's text into the script.
for (const type of ["dragover", "dragleave", "drop"] as const) {
  const onDrag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") open([...event.dataTransfer.files]);
  };
  addEventListener(type, onDrag, { capture: true });
}

startWith(examples[0].script);
