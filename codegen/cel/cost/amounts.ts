/** Static costs and sizes are uint64 and stick at the top. */
export const UNLIMITED = 2n ** 64n - 1n;

const capped = (value: bigint): bigint => (value > UNLIMITED ? UNLIMITED : value);

export const sum = (...values: bigint[]): bigint => capped(values.reduce((a, b) => a + b, 0n));
export const product = (a: bigint, b: bigint): bigint => capped(a * b);
/** Through a float64 and rounded up, as on the server. */
export const scaled = (value: bigint, factor: number): bigint => capped(BigInt(Math.ceil(Number(value) * factor)));
export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** The least and most characters, bytes, items or entries of a value. */
export interface Size {
  min: bigint;
  max: bigint;
}

export const upTo = (max: bigint): Size => ({ min: 0n, max });
export const exactly = (size: bigint): Size => ({ min: size, max: size });
export const either = (a: Size, b: Size): Size => ({ min: smaller(a.min, b.min), max: larger(a.max, b.max) });
export const plus = (a: Size, b: Size): Size => ({ min: sum(a.min, b.min), max: sum(a.max, b.max) });
export const times = (a: Size, b: Size): Size => ({ min: product(a.min, b.min), max: product(a.max, b.max) });
