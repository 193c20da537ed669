// Products of matrices that are held as columns. They pass through the kernels of the fits, a tile at a time.
import { BLOCK_ROWS, padded, STRIDE, Workspace, type Address } from "./workspace";

type Columns = readonly Float64Array[];

/** Columns to a tile. Two tiles stay in the second-level cache. */
const TILE = 48;

/** Room for a tile, and for the three columns past it that the kernels may read. */
const tileFor = (space: Workspace, { length }: Columns): Address =>
  space.allocate(((Math.min(length, TILE) + 3) * STRIDE) / 8);

function loadTile(space: Workspace, tile: Address, columns: Columns, first: number, rows: number): void {
  for (let j = 0; j < columns.length; j++) space.load(tile + j * STRIDE, columns[j], first, rows);
}

/** Writes AB into `out`, which holds zeros. */
export function multiplyInto(out: Columns, a: Columns, b: Columns, tick: () => void): void {
  const rowCount = a[0]?.length ?? 0;
  Workspace.lend((space) => {
    const [tile, sums, factors] = [tileFor(space, a), space.allocate(BLOCK_ROWS), space.allocate(TILE)];
    for (let k = 0; k < a.length; k += TILE) {
      const columns = a.slice(k, k + TILE);
      for (let first = 0; first < rowCount; first += BLOCK_ROWS) {
        const rows = Math.min(BLOCK_ROWS, rowCount - first);
        const result = space.view(sums, rows);
        loadTile(space, tile, columns, first, rows);
        for (let j = 0; j < b.length; j++) {
          if (j % TILE === 0) tick();
          space.load(factors, b[j], k, columns.length);
          space.load(sums, out[j], first, rows);
          space.kernels.addCombination(sums, tile, columns.length, factors, padded(rows));
          out[j].set(result, first);
        }
      }
    }
  });
}

/** Writes A'B into `out`, without forming A'. If `a` is `b`, half the work is spared and the result is symmetric. */
export function crossInto(out: Columns, a: Columns, b: Columns, tick: () => void): void {
  const rowCount = a[0]?.length ?? 0;
  Workspace.lend((space) => {
    const [tileA, tileB, sums] = [tileFor(space, a), tileFor(space, b), space.allocate(TILE * TILE)];
    for (let j = 0; j < b.length; j += TILE) {
      for (let i = 0; i < (a === b ? j + 1 : a.length); i += TILE) {
        const [left, right] = [a.slice(i, i + TILE), b.slice(j, j + TILE)];
        const other = a === b && i === j ? tileA : tileB;
        space.fill(sums, left.length * right.length, 0);
        for (let first = 0; first < rowCount; first += BLOCK_ROWS) {
          tick();
          const rows = Math.min(BLOCK_ROWS, rowCount - first);
          loadTile(space, tileA, left, first, rows);
          if (other === tileB) loadTile(space, tileB, right, first, rows);
          space.kernels.addGram(sums, 8 * left.length, other, right.length, tileA, left.length, 0, 0, padded(rows));
        }
        right.forEach((_, k) => out[j + k].set(space.view(sums + 8 * k * left.length, left.length), i));
      }
    }
  });
  if (a === b) for (let j = 0; j < b.length; j++) for (let i = 0; i < j; i++) out[i][j] = out[j][i];
}
