import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

// One file with everything inside, since a page opened from the disk may load neither modules nor workers.
export default defineConfig({
  plugins: [viteSingleFile()],
});
