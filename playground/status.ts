import type { Progress } from "../src/context";
import { byId } from "./dom";

export function showStatus(status: string, running = false): void {
  byId("status").textContent = status;
  byId("detail").textContent = "";
  byId("progress").hidden = !running;
  byId("progress").removeAttribute("value");
  // A button that is hidden while it has the focus would strand the keyboard.
  if (document.activeElement === byId("cancel")) byId("run").focus({ preventScroll: true });
  byId("cancel").hidden = !running;
}

export function showProgress({ pass, rows, fraction }: Progress): void {
  byId("detail").textContent = `pass ${pass}, ${rows.toLocaleString("en")} rows`;
  if (fraction !== undefined) byId<HTMLProgressElement>("progress").value = fraction;
}
