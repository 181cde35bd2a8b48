// HTTP/2's header compression (RFC 7541) without its dynamic table, which the client's settings turn off.

/** The Huffman code is canonical, so each length's symbols define it. gRPC's headers hold only printable ASCII. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: "\0$@[]~",
  14: "^}",
  15: "<`{",
  19: "\\",
};
const LONGEST_CODE = 19;
const STATIC_ENTRIES = 61;

function decodeHuffman(bytes: Buffer): string {
  let text = "";
  // How far the bits so far lie beyond the first code of their length.
  let offset = 0;
  let length = 0;
  for (const byte of bytes) {
    for (let shift = 7; shift >= 0; shift--) {
      offset = offset * 2 + ((byte >> shift) & 1);
      const symbols = SYMBOLS_BY_LENGTH[++length] ?? "";
      if (offset < symbols.length) {
        text += symbols[offset];
        offset = 0;
        length = 0;
      } else if (length === LONGEST_CODE) return `${text}...`;
      else offset -= symbols.length;
    }
  }
  return text;
}

/** The headers whose names are spelt out. Those of the static table, such as content-type, tell gRPC nothing. */
export function decodeHeaders(block: Buffer): Map<string, string> {
  const headers = new Map<string, string>();
  let at = 0;
  const integer = (prefixBits: number): number => {
    const most = (1 << prefixBits) - 1;
    let value = block.readUInt8(at++) & most;
    for (let scale = 1, more = value === most; more; scale *= 128) {
      const byte = block.readUInt8(at++);
      value += (byte & 0x7f) * scale;
      more = byte >= 0x80;
    }
    return value;
  };
  const text = (): string => {
    const compressed = block.readUInt8(at) >= 0x80;
    const size = integer(7);
    const bytes = block.subarray(at, at + size);
    at += size;
    return compressed ? decodeHuffman(bytes) : bytes.toString();
  };
  while (at < block.length) {
    const first = block.readUInt8(at);
    if (first >> 5 === 1) {
      // The table's new size.
      integer(5);
      continue;
    }
    const index = integer(first >= 0x80 ? 7 : first >= 0x40 ? 6 : 4);
    if (index > STATIC_ENTRIES) throw new Error("it used a header table that was turned off");
    if (first >= 0x80) continue;
    if (index === 0) headers.set(text(), text());
    else text();
  }
  return headers;
}

/** Names and values must be ASCII, and shorter than 127 characters. */
export function encodeHeaders(headers: Readonly<Record<string, string>>): Buffer {
  const literal = (text: string): string => String.fromCharCode(text.length) + text;
  const fields = Object.entries(headers).map(([name, value]) => `\0${literal(name)}${literal(value)}`);
  return Buffer.from(fields.join(""), "latin1");
}
