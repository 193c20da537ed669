import { randomUUID } from "node:crypto";
import { open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inFile } from "../data/in-file";
import type { Store } from "../stream/spill";

/** The file loses its name as soon as it is open, so the system frees it however the process ends. */
export async function temporaryStore(): Promise<Store> {
  const failed = (error: unknown): Promise<never> => Promise.reject(inFile(`The temporary folder ${tmpdir()}`, error));
  const path = join(tmpdir(), `tildefit-${randomUUID()}`);
  const file = await open(path, "ax+", 0o600).catch(failed);
  await unlink(path);
  let size = 0;
  const reader = (position: number, length: number) => async (): Promise<ArrayBuffer> => {
    const { buffer } = Buffer.allocUnsafeSlow(length);
    await file.read(new Uint8Array(buffer), 0, length, position).catch(failed);
    return buffer;
  };
  return {
    async keep(parts) {
      const bytes = Buffer.concat(parts);
      await file.appendFile(bytes).catch(failed);
      size += bytes.length;
      return reader(size - bytes.length, bytes.length);
    },
    remove: () => file.close(),
  };
}
