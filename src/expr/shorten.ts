// Rewritings that leave a program fewer steps, and change no bit of its results.
import type { RowKernelName } from "../numeric/workspace";
import { isNumber } from "./algebra";
import type { Node, Program } from "./program";

/** The program without its multiplications by 1, which is what a weight usually is. */
export function withoutOnes({ nodes, outputs, inputs }: Program, kinds: string): Program & { ones: boolean[] } {
  const kept: Node[] = [];
  const isOne: boolean[] = [];
  const kindOf = kindsByName(inputs, kinds);
  const places: number[] = [];
  for (const node of nodes) {
    const { expr, primitive } = node;
    const operands = node.operands.map((operand) => places[operand]);
    const isProduct = primitive?.kernel === "multiply" || primitive?.kernel === "weigh";
    if (isProduct && operands.some((operand) => isOne[operand])) places.push(operands[isOne[operands[0]] ? 1 : 0]);
    else {
      isOne.push(expr.kind === "name" ? kindOf.get(expr.name) === "1" : isNumber(expr, 1));
      places.push(kept.push({ expr, primitive, operands }) - 1);
    }
  }
  const moved = outputs.map((output) => places[output]);
  return { nodes: kept, outputs: moved, inputs, ones: moved.map((output) => isOne[output]) };
}

/** Whether each node is the same in every row. */
export function scalarNodes({ nodes, inputs }: Program, kinds: string): boolean[] {
  const isScalar: boolean[] = [];
  const kindOf = kindsByName(inputs, kinds);
  for (const { expr, operands } of nodes) {
    isScalar.push(expr.kind === "name" ? kindOf.get(expr.name) !== "b" : operands.every((i) => isScalar[i]));
  }
  return isScalar;
}

/** The kernel that does two steps at once: by the second and the first, if that is its left operand or its right. */
const FUSED: Partial<Record<`${RowKernelName} ${RowKernelName}`, readonly RowKernelName[]>> = {
  "add multiply": ["addProduct", "addProduct"],
  "add weigh": ["addWeighed", "addWeighed"],
  "subtract multiply": ["productLess", "lessProduct"],
  "multiply multiply": ["productOfThree", "productOfThree"],
};

/** The nodes with each product that is used only once done by its user. The product's own node is left idle. */
export function withProductsFused({ nodes, outputs }: Program, isScalar: readonly boolean[]): Node[] {
  const uses = nodes.map(() => 0);
  for (const used of [...nodes.flatMap(({ operands }) => operands), ...outputs]) uses[used]++;
  const fused = [...nodes];
  nodes.forEach(({ expr, primitive, operands }, i) => {
    for (const [side, inner] of operands.entries()) {
      const [second, first] = [primitive?.kernel, fused[inner].primitive?.kernel];
      const kernel = second && first && uses[inner] === 1 && !isScalar[inner] && FUSED[`${second} ${first}`]?.[side];
      if (!kernel) continue;
      fused[i] = { expr, primitive: { arity: 3, kernel }, operands: [...fused[inner].operands, operands[1 - side]] };
      fused[inner] = { expr: fused[inner].expr, operands: [] };
      return;
    }
  });
  return fused;
}

function kindsByName(inputs: readonly string[], kinds: string): Map<string, string> {
  return new Map(inputs.map((input, i) => [input, kinds[i]]));
}
