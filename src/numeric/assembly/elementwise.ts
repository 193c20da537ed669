// Functions of up to three blocks, row by row. An operand with an odd address is one number, repeated.
import { exponential, exponentialMinusOne, mulAdd, splat } from "./lanes";

/** In order of their number of operands. */
enum Operation {
  Copy,
  Negate,
  Absolute,
  Floor,
  SquareRoot,
  Exp,
  Expm1,
  Add,
  Subtract,
  Multiply,
  Divide,
  Least,
  Greatest,
  Weigh,
  Less,
  AtMost,
  Equal,
  Both,
  Choose,
  AddProduct,
  AddWeighed,
  ProductLess,
  LessProduct,
  ProductOfThree,
}

function isZero(x: v128): v128 {
  return f64x2.eq(x, splat(0));
}

/** A mask as R's logical: 1, 0, or missing where an operand is. */
function truth(mask: v128, x: v128, y: v128): v128 {
  return v128.or(v128.and(mask, splat(1)), v128.or(f64x2.ne(x, x), f64x2.ne(y, y)));
}

function conjunction(x: v128, y: v128): v128 {
  return v128.andnot(truth(splat(1), x, y), v128.or(isZero(x), isZero(y)));
}

function choice(test: v128, yes: v128, no: v128): v128 {
  return v128.or(v128.bitselect(no, yes, isZero(test)), f64x2.ne(test, test));
}

/** x * y, but 0 where x is, whatever y is. */
function zeroWins(x: v128, y: v128): v128 {
  return v128.andnot(f64x2.mul(x, y), isZero(x));
}

function apply(operation: Operation, x: v128, y: v128, z: v128): v128 {
  if (operation == Operation.Add) return f64x2.add(x, y);
  if (operation == Operation.Subtract) return f64x2.sub(x, y);
  if (operation == Operation.Multiply) return f64x2.mul(x, y);
  if (operation == Operation.Divide) return f64x2.div(x, y);
  if (operation == Operation.Negate) return f64x2.neg(x);
  if (operation == Operation.Absolute) return f64x2.abs(x);
  if (operation == Operation.Floor) return f64x2.floor(x);
  if (operation == Operation.SquareRoot) return f64x2.sqrt(x);
  if (operation == Operation.Least) return f64x2.min(x, y);
  if (operation == Operation.Greatest) return f64x2.max(x, y);
  if (operation == Operation.Exp) return exponential(x);
  if (operation == Operation.Expm1) return exponentialMinusOne(x);
  if (operation == Operation.Weigh) return zeroWins(x, y);
  if (operation == Operation.Less) return truth(f64x2.lt(x, y), x, y);
  if (operation == Operation.AtMost) return truth(f64x2.le(x, y), x, y);
  if (operation == Operation.Equal) return truth(f64x2.eq(x, y), x, y);
  if (operation == Operation.Both) return conjunction(x, y);
  if (operation == Operation.Choose) return choice(x, y, z);
  if (operation == Operation.AddProduct) return mulAdd(x, y, z);
  if (operation == Operation.AddWeighed) return f64x2.add(zeroWins(x, y), z);
  if (operation == Operation.ProductLess) return f64x2.sub(f64x2.mul(x, y), z);
  if (operation == Operation.LessProduct) return f64x2.sub(z, f64x2.mul(x, y));
  if (operation == Operation.ProductOfThree) return f64x2.mul(f64x2.mul(x, y), z);
  return x;
}

/** A load may trap, so the engine keeps even one whose value is not used. */
function operand(operation: Operation, position: i32, address: usize): v128 {
  const arity = operation >= Operation.Choose ? 3 : operation >= Operation.Add ? 2 : 1;
  return position <= arity ? v128.load(address) : splat(0);
}

/** Inlined with a constant operation, so each kernel is one plain loop. `rows` is a positive multiple of 4. */
function each(operation: Operation, out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  const stepX: usize = x & 1 ? 0 : 32;
  const stepY: usize = y & 1 ? 0 : 32;
  const stepZ: usize = z & 1 ? 0 : 32;
  x &= ~1;
  y &= ~1;
  z &= ~1;
  const end = out + rows * 8;
  do {
    const first = apply(operation, v128.load(x), operand(operation, 2, y), operand(operation, 3, z));
    const second = apply(operation, v128.load(x, 16), operand(operation, 2, y + 16), operand(operation, 3, z + 16));
    v128.store(out, first);
    v128.store(out, second, 16);
    x += stepX;
    y += stepY;
    z += stepZ;
  } while ((out += 32) < end);
}

export function copy(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Copy, out, x, y, z, rows);
}

export function add(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Add, out, x, y, z, rows);
}

export function subtract(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Subtract, out, x, y, z, rows);
}

export function multiply(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Multiply, out, x, y, z, rows);
}

export function divide(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Divide, out, x, y, z, rows);
}

export function negate(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Negate, out, x, y, z, rows);
}

export function absolute(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Absolute, out, x, y, z, rows);
}

export function floor(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Floor, out, x, y, z, rows);
}

export function squareRoot(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.SquareRoot, out, x, y, z, rows);
}

export function least(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Least, out, x, y, z, rows);
}

export function greatest(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Greatest, out, x, y, z, rows);
}

export function exp(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Exp, out, x, y, z, rows);
}

export function expm1(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Expm1, out, x, y, z, rows);
}

export function weigh(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Weigh, out, x, y, z, rows);
}

export function less(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Less, out, x, y, z, rows);
}

export function atMost(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.AtMost, out, x, y, z, rows);
}

export function equal(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Equal, out, x, y, z, rows);
}

export function both(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Both, out, x, y, z, rows);
}

export function choose(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.Choose, out, x, y, z, rows);
}

export function addProduct(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.AddProduct, out, x, y, z, rows);
}

export function addWeighed(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.AddWeighed, out, x, y, z, rows);
}

export function productLess(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.ProductLess, out, x, y, z, rows);
}

export function lessProduct(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.LessProduct, out, x, y, z, rows);
}

export function productOfThree(out: usize, x: usize, y: usize, z: usize, rows: usize): void {
  each(Operation.ProductOfThree, out, x, y, z, rows);
}
