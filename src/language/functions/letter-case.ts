// Go maps case one code point at a time, by Unicode 15.0: "ß" stays as it is, and a final sigma is not special.

const NOT_ASCII = /[\u0080-\uffff]/;

export function upperCase(text: string): string {
  return NOT_ASCII.test(text) ? Array.from(text, upper).join("") : text.toUpperCase();
}

export function lowerCase(text: string): string {
  return NOT_ASCII.test(text) ? Array.from(text, lower).join("") : text.toLowerCase();
}

/** A word starts after white space, or after ASCII punctuation other than the underscore. */
export function titleCase(text: string): string {
  return text.replace(/(?<=^|[^\w\u0080-\u{10ffff}]|\p{White_Space})\p{Cased}/gu, title);
}

function upper(character: string): string {
  // Greek vowels with an iota below have a capital of one code point, which JavaScript passes over.
  if (/[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7]/.test(character)) return shifted(character, 8);
  if (/[\u1fb3\u1fc3\u1ff3]/.test(character)) return shifted(character, 9);
  return simple(character, character.toUpperCase());
}

function lower(character: string): string {
  return character === "\u0130" ? "i" : simple(character, character.toLowerCase());
}

function title(character: string): string {
  const isDigraph = /[\u01c4-\u01cc\u01f1-\u01f3]/.test(character);
  if (isDigraph) return shifted(character.toUpperCase(), 1);
  const isGeorgian = /[\u10d0-\u10ff]/.test(character);
  return isGeorgian ? character : upper(character);
}

function simple(character: string, mapped: string): string {
  const newer = /[\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2\ua7d4\ua7da-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u;
  return mapped.length !== character.length || newer.test(character + mapped) ? character : mapped;
}

function shifted(character: string, by: number): string {
  return String.fromCharCode(character.charCodeAt(0) + by);
}
