/** Seeded random choices. The same numbers always give the same sequence. */
export class Random {
  private state = 0x2545f491;

  constructor(...seeds: number[]) {
    for (const seed of seeds) this.state = Math.floor(this.next() * 2 ** 32) ^ seed;
  }

  /** From 0 up to, and not including, 1. */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<const T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  /** Picks a key, each as often as its weight says. */
  weighted<T extends string>(weights: Record<T, number>): T {
    const entries = Object.entries(weights) as [T, number][];
    return this.pick(entries.flatMap(([choice, weight]) => Array<T>(weight).fill(choice)));
  }
}

/** Evens out the odds: each becomes its square root, so that rare choices meet far more often. */
export class EvenRandom extends Random {
  override chance(probability: number): boolean {
    const [yes, no] = [Math.sqrt(probability), Math.sqrt(1 - probability)];
    return super.chance(yes / (yes + no));
  }

  override weighted<T extends string>(weights: Record<T, number>): T {
    const evened = Object.entries<number>(weights).map(([choice, weight]) => [choice, Math.ceil(Math.sqrt(weight))]);
    return super.weighted(Object.fromEntries(evened) as Record<T, number>);
  }
}
