// The encodings of Terraform that iconv-lite lacks.
import type { CharacterSet } from "./character-sets.ts";

/** Code page 37 has the characters of Latin-1. These are their numbers, in its own order. */
const IBM_37 = [
  "000102039c09867f978d8e0b0c0d0e0f101112139d8508871819928f1c1d1e1f",
  "80818283840a171b88898a8b8c050607909116939495960498999a9b14159e1a",
  "20a0e2e4e0e1e3e5e7f1a22e3c282b7c26e9eaebe8edeeefecdf21242a293bac",
  "2d2fc2c4c0c1c3c5c7d1a62c255f3e3ff8c9cacbc8cdcecfcc603a2340273d22",
  "d8616263646566676869abbbf0fdfeb1b06a6b6c6d6e6f707172aabae6b8c6a4",
  "b57e737475767778797aa1bfd0dddeae5ea3a5b7a9a7b6bcbdbe5b5dafa8b4d7",
  "7b414243444546474849adf4f6f2f3f57d4a4b4c4d4e4f505152b9fbfcf9faff",
  "5cf7535455565758595ab2d4d6d2d3d530313233343536373839b3dbdcd9da9f",
].join("");

const EBCDIC_CHANGES = new Map<string, Readonly<Record<number, string>>>([
  ["ibm037", {}],
  ["ibm01140", { 159: "€" }],
  ["ibm1047", { 95: "^", 173: "[", 176: "¬", 186: "Ý", 187: "¨", 189: "]" }],
]);

/** The character of each byte, or undefined if the name is not that of an EBCDIC code page. */
export function ebcdicCharacters(name: string): string[] | undefined {
  const changes = EBCDIC_CHANGES.get(name);
  return changes && Object.assign([...Buffer.from(IBM_37, "hex").toString("latin1")], changes);
}

const ESCAPE = "\x1b";
const SHIFTS = { ascii: `${ESCAPE}(B`, kanji: `${ESCAPE}$B`, katakana: `${ESCAPE}(I` };

const sevenBits = (bytes: Buffer): string => String.fromCharCode(...bytes.map((byte) => byte & 0x7f));
const eightBits = (text: string): Buffer => Buffer.from(Array.from(text, (each) => each.charCodeAt(0) | 0x80));
const isDoubleByte = (bytes: Buffer): boolean => bytes.length === 2 && bytes.every((byte) => byte > 0xa0);
const asciiOnly = (text: string): string => text.replace(/[\x80-\xff]/g, "\ufffd");

/** EUC-JP in seven bits, with an escape sequence wherever the character set changes. */
export function iso2022Jp(euc: CharacterSet): CharacterSet {
  return {
    encode(text) {
      let [shift, encoded] = [SHIFTS.ascii, ""];
      for (const character of text) {
        const bytes = euc.encode(character);
        const isKatakana = bytes?.[0] === 0x8e;
        if (!bytes || !(character < "\x80" || isKatakana || isDoubleByte(bytes))) return undefined;
        const next = isKatakana ? SHIFTS.katakana : bytes.length === 2 ? SHIFTS.kanji : SHIFTS.ascii;
        encoded += (next === shift ? "" : next) + sevenBits(bytes.subarray(Number(isKatakana)));
        shift = next;
      }
      return Buffer.from(shift === SHIFTS.ascii ? encoded : encoded + SHIFTS.ascii, "latin1");
    },
    decode(bytes) {
      const [first = "", ...parts] = bytes.toString("latin1").split(ESCAPE);
      const decoded = parts.map((part) => {
        const [shift, text] = [part.slice(0, 2), part.slice(2)];
        if (shift === "(B" || shift === "(J") return asciiOnly(text);
        if (shift === "$B" || shift === "$@") return euc.decode(eightBits(text));
        return shift === "(I" ? euc.decode(eightBits(text.replace(/./gs, "\x0e$&"))) : "\ufffd";
      });
      return asciiOnly(first) + decoded.join("");
    },
  };
}

/** GB 2312 in seven bits, between "~{" and "~}". Like Go, it leaves the last of those open. */
export function hzGb2312(gb18030: CharacterSet): CharacterSet {
  return {
    encode(text) {
      let [inside, encoded] = [false, ""];
      for (const character of text) {
        const bytes = gb18030.encode(character);
        const isChinese = character >= "\x80";
        if (!bytes || (isChinese && !isDoubleByte(bytes))) return undefined;
        if (character === "~") encoded += "~~";
        else encoded += (isChinese === inside ? "" : isChinese ? "~{" : "~}") + sevenBits(bytes);
        if (character !== "~") inside = isChinese;
      }
      return Buffer.from(encoded, "latin1");
    },
    decode(bytes) {
      const text = bytes.toString("latin1");
      let [inside, decoded] = [false, ""];
      for (let at = 0; at < text.length; ) {
        const piece = text.slice(at, inside || text[at] === "~" ? at + 2 : at + 1);
        at += piece.length;
        if (piece === "~{" || piece === "~}") inside = piece === "~{";
        else if (piece.startsWith("~")) decoded += piece === "~~" ? "~" : piece === "~\n" ? "" : "\ufffd";
        else decoded += inside ? gb18030.decode(eightBits(piece)) : asciiOnly(piece);
      }
      return decoded;
    },
  };
}
