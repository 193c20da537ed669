/** A function of one variable by its Taylor series to the third order. Arithmetic on these differentiates exactly. */
export class Taylor {
  constructor(
    readonly value: number,
    readonly c1 = 0,
    readonly c2 = 0,
    readonly c3 = 0,
  ) {}

  /** The derivative of order 1, 2 or 3. */
  derivative(order: number): number {
    return order === 1 ? this.c1 : order === 2 ? 2 * this.c2 : 6 * this.c3;
  }

  get size(): number {
    return Math.abs(this.value) + Math.abs(this.c1) + Math.abs(this.c2) + Math.abs(this.c3);
  }

  /** `factor * this + shift`. */
  linear(factor: number, shift = 0): Taylor {
    return new Taylor(factor * this.value + shift, factor * this.c1, factor * this.c2, factor * this.c3);
  }

  plus({ value, c1, c2, c3 }: Taylor): Taylor {
    return new Taylor(this.value + value, this.c1 + c1, this.c2 + c2, this.c3 + c3);
  }

  minus(other: Taylor): Taylor {
    return this.plus(other.linear(-1));
  }

  times({ value, c1, c2, c3 }: Taylor): Taylor {
    return new Taylor(
      this.value * value,
      this.value * c1 + this.c1 * value,
      this.value * c2 + this.c1 * c1 + this.c2 * value,
      this.value * c3 + this.c1 * c2 + this.c2 * c1 + this.c3 * value,
    );
  }

  over({ value, c1, c2, c3 }: Taylor): Taylor {
    const q0 = this.value / value;
    const q1 = (this.c1 - q0 * c1) / value;
    const q2 = (this.c2 - q0 * c2 - q1 * c1) / value;
    return new Taylor(q0, q1, q2, (this.c3 - q0 * c3 - q1 * c2 - q2 * c1) / value);
  }

  /** A function of this, from its value and its first three derivatives here. */
  compose(f: number, f1: number, f2: number, f3: number): Taylor {
    const { c1, c2, c3 } = this;
    return new Taylor(f, f1 * c1, f1 * c2 + (f2 * c1 * c1) / 2, f1 * c3 + f2 * c1 * c2 + (f3 * c1 * c1 * c1) / 6);
  }

  log(): Taylor {
    return this.linear(1 / this.value).compose(Math.log(this.value), 1, -1, 2);
  }
}
