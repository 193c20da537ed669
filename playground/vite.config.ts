import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

export default defineConfig({
  // With these headers a page may share memory, and so fit on every core. Without them it fits on one.
  preview: { headers: { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" } },
  // One file with everything inside, since a page opened from the disk may load neither modules nor workers.
  plugins: [viteSingleFile()],
});
