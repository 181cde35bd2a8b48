export interface Match {
  readonly length: number;
  readonly distance: number;
}

/** A literal byte, or a repeat of earlier bytes. */
export type Token = number | Match;

export interface Block {
  readonly tokens: readonly Token[];
  /** The bytes that the tokens stand for, unless some have left the window. */
  readonly source: Uint8Array | undefined;
}

const WINDOW = 32768;
const MIN_LENGTH = 4;
const MAX_LENGTH = 258;
const MAX_TOKENS = 16384;
const HASH_BITS = 17;
/** A match this long is taken without trying the next position. */
const LAZY_LENGTH = 16;
/** A match this long ends the search. */
const NICE_LENGTH = 128;
const MAX_TRIES = 128;
/** Further back than this, the shortest match is not worth its distance code. */
const MAX_SHORT_DISTANCE = 4096;

/** LZ77 with one step of lazy matching. */
export function findMatches(data: Buffer): Block[] {
  const history = new History(data);
  const blocks: Block[] = [];
  let tokens: Token[] = [];
  let blockStart = 0;
  let windowStart = 0;

  function emit(token: Token, end: number): void {
    tokens.push(token);
    if (tokens.length < MAX_TOKENS && end < data.length) return;
    blocks.push({ tokens, source: blockStart >= windowStart ? data.subarray(blockStart, end) : undefined });
    tokens = [];
    blockStart = end;
  }

  // The byte before `position` waits until it is clear whether it starts the match `held`.
  let waiting = false;
  let held: Match | undefined;
  for (let position = 0; position < data.length; ) {
    // Go's buffer holds two windows, and forgets the older one shortly before it runs out.
    const bufferEnd = windowStart + 2 * WINDOW;
    if (bufferEnd < data.length && bufferEnd - position < MIN_LENGTH + MAX_LENGTH) windowStart += WINDOW;
    const candidate = history.insert(position);
    const heldLength = held?.length ?? MIN_LENGTH - 1;
    const worthTrying = heldLength < LAZY_LENGTH && heldLength < data.length - position;
    const oldest = Math.max(position - WINDOW, windowStart);
    const found = worthTrying ? history.longestMatch(position, candidate, oldest) : undefined;
    if (held && (found?.length ?? 0) <= held.length) {
      const end = position - 1 + held.length;
      while (++position < end) history.insert(position);
      emit(held, end);
      waiting = false;
      held = undefined;
    } else {
      if (waiting) emit(data.readUInt8(position - 1), position);
      waiting = true;
      held = found;
      position++;
    }
  }
  if (waiting) emit(data.readUInt8(data.length - 1), data.length);
  return blocks;
}

/** Chains of the earlier positions whose next four bytes hash alike. */
class History {
  private readonly data: Buffer;
  /** Positions are stored plus one, so that zero means none. */
  private readonly latest = new Int32Array(1 << HASH_BITS);
  private readonly earlier = new Int32Array(WINDOW);

  constructor(data: Buffer) {
    this.data = data;
  }

  /** Gives the position before this one in its chain, or -1. */
  insert(position: number): number {
    if (position + MIN_LENGTH > this.data.length) return -1;
    const hash = Math.imul(this.data.readInt32BE(position), 0x1e35a7bd) >>> (32 - HASH_BITS);
    const previous = this.latest[hash] ?? 0;
    this.earlier[position % WINDOW] = previous;
    this.latest[hash] = position + 1;
    return previous - 1;
  }

  longestMatch(position: number, first: number, oldest: number): Match | undefined {
    const { data } = this;
    const limit = Math.min(MAX_LENGTH, data.length - position);
    let best: Match | undefined;
    for (let start = first, tries = MAX_TRIES; start >= oldest && tries > 0; tries--) {
      let length = 0;
      while (length < limit && data[start + length] === data[position + length]) length++;
      const distance = position - start;
      if (length > (best?.length ?? MIN_LENGTH - 1) && (length > MIN_LENGTH || distance <= MAX_SHORT_DISTANCE)) {
        best = { length, distance };
        if (length >= Math.min(NICE_LENGTH, limit)) break;
      }
      if (distance === WINDOW) break;
      start = (this.earlier[start % WINDOW] ?? 0) - 1;
    }
    return best;
  }
}
