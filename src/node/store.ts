import { randomUUID } from "node:crypto";
import { open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inFile } from "../data/in-file";
import type { Fetch, Store } from "../stream/spill";

/** The file loses its name as soon as it is open, so the system frees it however the process ends. */
export async function temporaryStore(): Promise<Store> {
  const failed = (error: unknown): Promise<never> => Promise.reject(inFile(`The temporary folder ${tmpdir()}`, error));
  const path = join(tmpdir(), `tildefit-${randomUUID()}`);
  const file = await open(path, "ax+", 0o600).catch(failed);
  await unlink(path);
  let size = 0;
  const reader =
    (position: number, length: number): Fetch =>
    async (spare) => {
      const buffer = spare && spare.byteLength >= length ? spare : Buffer.allocUnsafeSlow(length).buffer;
      await file.read(new Uint8Array(buffer), 0, length, position).catch(failed);
      return buffer;
    };
  return {
    async keep(parts) {
      const length = parts.reduce((sum, part) => sum + part.length, 0);
      const { bytesWritten } = await file.writev([...parts]).catch(failed);
      // A write that is cut short gives no error, but that of the rest does.
      if (bytesWritten < length) await file.appendFile(Buffer.concat(parts).subarray(bytesWritten)).catch(failed);
      size += length;
      return reader(size - length, length);
    },
    remove: () => file.close(),
  };
}
