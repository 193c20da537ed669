// Row kernels of logarithms. A quick look at a block's arguments picks the loop: most blocks have no zero, infinity or
// subnormal to handle, and a binary response's xlogy needs no logarithm at all.
import { logarithm, logOfNormal, lostInSum, splat } from "./lanes";

enum Form {
  Log,
  Log1p,
  Xlogy,
}

enum Arguments {
  Ones,
  Normal,
  Any,
}

function argumentOf(form: Form, x: v128, y: v128): v128 {
  if (form == Form.Xlogy) return v128.bitselect(splat(1), y, f64x2.eq(x, splat(0)));
  return form == Form.Log1p ? f64x2.add(x, splat(1)) : x;
}

function loop(
  form: Form,
  kind: Arguments,
  out: usize,
  x: usize,
  stepX: usize,
  y: usize,
  stepY: usize,
  end: usize,
): void {
  do {
    const first = v128.load(x);
    const argument = argumentOf(form, first, v128.load(y));
    let value = splat(0);
    if (kind == Arguments.Normal) value = logOfNormal(argument, 0);
    if (kind == Arguments.Any) value = logarithm(argument);
    if (form == Form.Log1p) value = f64x2.add(value, lostInSum(first, argument));
    v128.store(out, form == Form.Xlogy ? f64x2.mul(first, value) : value);
    x += stepX;
    y += stepY;
  } while ((out += 16) < end);
}

function each(form: Form, out: usize, x: usize, y: usize, rows: usize): void {
  const stepX: usize = x & 1 ? 0 : 16;
  const stepY: usize = y & 1 ? 0 : 16;
  x &= ~1;
  y &= ~1;
  let least = splat(1);
  let total = splat(0);
  let a = x;
  let b = y;
  let left = rows;
  do {
    const argument = argumentOf(form, v128.load(a), v128.load(b));
    least = f64x2.pmin(least, argument);
    total = f64x2.add(total, f64x2.abs(f64x2.sub(argument, splat(1))));
    a += stepX;
    b += stepY;
  } while ((left -= 2));
  const end = out + rows * 8;
  const normal = v128.and(f64x2.ge(least, splat(f64.MIN_NORMAL_VALUE)), f64x2.lt(total, splat(Infinity)));
  if (i64x2.all_true(f64x2.eq(total, splat(0)))) loop(form, Arguments.Ones, out, x, stepX, y, stepY, end);
  else if (i64x2.all_true(normal)) loop(form, Arguments.Normal, out, x, stepX, y, stepY, end);
  else loop(form, Arguments.Any, out, x, stepX, y, stepY, end);
}

export function log(out: usize, x: usize, y: usize, _z: usize, rows: usize): void {
  each(Form.Log, out, x, y, rows);
}

export function log1p(out: usize, x: usize, y: usize, _z: usize, rows: usize): void {
  each(Form.Log1p, out, x, y, rows);
}

export function xlogy(out: usize, x: usize, y: usize, _z: usize, rows: usize): void {
  each(Form.Xlogy, out, x, y, rows);
}
