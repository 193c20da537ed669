import { toHtml } from "../src/plot";
import { byId, download, element, onDroppedFiles } from "./dom";
import { Editor } from "./editor";
import { filesFor, namedFiles, openFiles, withReading } from "./files";
import { linkTo } from "./link";
import type { Failure, Reply } from "./messages";
import { showScripts } from "./picker";
import { showPreviews } from "./previews";
import { Results } from "./results";
import { Runner } from "./runner";
import type { Script } from "./scripts";
import { showProgress, showStatus } from "./status";
import { Workspace } from "./workspace";

const vocabulary = { functions: [] as readonly string[], columns: new Set<string>() };
let lastRun = { text: "", started: 0 };

const chooser = byId<HTMLInputElement>("file");
const saveButton = byId<HTMLButtonElement>("save");
const runner = new Runner(receive);
const results = new Results(byId("sections"));
const workspace = new Workspace(load, showChoices);
const editor = new Editor(byId("editor"), vocabulary, (text) => workspace.edit({ text }));

const openButton = (name: string): HTMLElement =>
  element("button", { onclick: () => chooser.click() }, `Open ${name}…`);

function showChoices(): void {
  showScripts(workspace.all, workspace.current);
  const wanted = namedFiles(workspace.current).filter((name) => !openFiles.has(name));
  byId("wanted").replaceChildren(
    ...(wanted.length > 0 ? ["Files are not kept or shared.", ...wanted.map(openButton)] : []),
  );
  byId("linked").hidden = workspace.current.origin !== "link";
}

function showFailure(failure?: Failure): void {
  byId("error").textContent = failure?.message ?? "";
  byId("remedy").replaceChildren(...(failure?.fileName ? [openButton(failure.fileName)] : []));
  editor.showFailure(editor.text === lastRun.text ? failure : undefined);
  if (failure) byId("scroller").scrollTop = byId("scroller").scrollHeight;
}

function finish(status: string, failure?: Failure): void {
  results.finish();
  showFailure(failure);
  showStatus(status);
}

function receive(reply: Reply): void {
  switch (reply.kind) {
    case "functions":
      vocabulary.functions = reply.names;
      return;
    case "progress":
      return showProgress(reply.progress);
    case "said":
      return results.say(reply.output, reply.warnings);
    case "step":
      return results.add(reply.step, reply.plots);
    case "previews":
      for (const { columns } of reply.previews) columns.forEach((name) => vocabulary.columns.add(name));
      return showPreviews(reply.previews);
    case "done":
      saveButton.disabled = false;
      return finish(`Done in ${((performance.now() - lastRun.started) / 1000).toFixed(2)} s`);
    case "failed":
      return finish("Stopped by an error", reply.failure);
  }
}

function run(): void {
  lastRun = { text: editor.text, started: performance.now() };
  results.start();
  showFailure();
  saveButton.disabled = true;
  showStatus("Running…", true);
  runner.start({ script: lastRun.text, files: filesFor(workspace.current) });
}

/** On a narrow screen the results are below the script. */
function runInView(): void {
  run();
  byId("results").scrollIntoView({ block: "nearest" });
}

function cancel(): void {
  if (!runner.running) return;
  runner.cancel();
  finish("Cancelled");
}

/** Only an example runs unasked. */
function load({ text, origin }: Script): void {
  runner.cancel();
  editor.load(text);
  vocabulary.columns.clear();
  showPreviews([]);
  results.clear();
  saveButton.disabled = true;
  if (origin === "example") run();
  else finish("Press Run to see the results");
}

function open(chosen: readonly File[]): void {
  if (chosen.length === 0) return;
  for (const file of chosen) openFiles.set(file.name, file);
  const names = chosen.map(({ name }) => name);
  if (workspace.current.origin === "example") workspace.startBlank([...openFiles.keys()]);
  const { origin, fileNames } = workspace.current;
  workspace.edit({ fileNames: [...new Set([...fileNames, ...names])] });
  editor.replace(withReading(editor.text, names));
  if (origin !== "link") runInView();
}

const picker = byId<HTMLSelectElement>("picker");
picker.onchange = () => workspace.show(workspace.all.find(({ id }) => id === picker.value) ?? workspace.current);
byId("new").onclick = () => workspace.startBlank([...openFiles.keys()]);
byId("delete").onclick = () => confirm(`Delete "${workspace.current.title}"?`) && workspace.deleteCurrent();

byId("open").onclick = () => chooser.click();
chooser.onchange = () => {
  open([...(chooser.files ?? [])]);
  chooser.value = "";
};
onDroppedFiles(open);

const address = byId<HTMLInputElement>("address");
byId("share").onclick = () => {
  address.value = linkTo(workspace.current);
  byId<HTMLDialogElement>("sharing").showModal();
  address.select();
};
byId("copy").onclick = () => navigator.clipboard.writeText(address.value);

byId("run").onclick = runInView;
byId("cancel").onclick = cancel;
byId("back").onclick = () => byId("work").scrollIntoView();
saveButton.onclick = () => download("report.html", toHtml(results.transcript));
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runInView();
  else if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog[open]")) cancel();
});

workspace.show(workspace.current);
