import { FunctionError } from "../function.ts";
import { library } from "./libraries.ts";
import { ebcdicCharacters, hzGb2312, iso2022Jp } from "./rare-character-sets.ts";

export interface CharacterSet {
  /** Undefined if some character has no encoding. */
  encode(text: string): Buffer | undefined;
  /** Bytes without a meaning become U+FFFD. */
  decode(bytes: Buffer): string;
}

/** The IANA names that Terraform supports. Each line starts with the one that is used below. */
const NAMES = `utf-8 csutf8
utf-16 csutf16
utf-16be csutf16be
utf-16le csutf16le
us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii
iso-8859-1 iso_8859-1:1987 iso_8859-1 iso-ir-100 latin1 l1 ibm819 cp819 csisolatin1
iso-8859-2 iso_8859-2:1987 iso_8859-2 iso-ir-101 latin2 l2 csisolatin2
iso-8859-3 iso_8859-3:1988 iso_8859-3 iso-ir-109 latin3 l3 csisolatin3
iso-8859-4 iso_8859-4:1988 iso_8859-4 iso-ir-110 latin4 l4 csisolatin4
iso-8859-5 iso_8859-5:1988 iso_8859-5 iso-ir-144 cyrillic csisolatincyrillic
iso-8859-6 iso_8859-6:1987 iso_8859-6 iso-ir-127 ecma-114 asmo-708 arabic csisolatinarabic iso-8859-6-e iso-8859-6-i
iso-8859-7 iso_8859-7:1987 iso_8859-7 iso-ir-126 elot_928 ecma-118 greek greek8 csisolatingreek
iso-8859-8 iso_8859-8:1988 iso_8859-8 iso-ir-138 hebrew csisolatinhebrew iso-8859-8-e iso-8859-8-i
iso-8859-9 iso_8859-9:1989 iso_8859-9 iso-ir-148 latin5 l5 csisolatin5
iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6
iso-8859-13 csiso885913
iso-8859-14 iso_8859-14:1998 iso_8859-14 iso-ir-199 latin8 iso-celtic l8 csiso885914
iso-8859-15 iso_8859-15 latin-9 csiso885915
iso-8859-16 iso_8859-16:2001 iso_8859-16 iso-ir-226 latin10 l10 csiso885916
ibm437 cp437 437 cspc8codepage437
ibm850 cp850 850 cspc850multilingual
ibm852 cp852 852 cspcp852
ibm855 cp855 855 csibm855
ibm00858 ccsid00858 cp00858 pc-multilingual-850+euro csibm00858
ibm860 cp860 860 csibm860
ibm862 cp862 862 cspc862latinhebrew
ibm863 cp863 863 csibm863
ibm865 cp865 865 csibm865
ibm866 cp866 866 csibm866
koi8-r cskoi8r
koi8-u cskoi8u
macintosh mac csmacintosh
windows-874 cswindows874
windows-1250 cswindows1250
windows-1251 cswindows1251
windows-1252 cswindows1252
windows-1253 cswindows1253
windows-1254 cswindows1254
windows-1255 cswindows1255
windows-1256 cswindows1256
windows-1257 cswindows1257
windows-1258 cswindows1258
shift_jis ms_kanji csshiftjis
euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese
euc-kr cseuckr
gbk cp936 ms936 windows-936 csgbk
gb18030 csgb18030
big5 csbig5
ibm037 cp037 ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-wt ebcdic-cp-nl csibm037
ibm01140 ccsid01140 cp01140 ebcdic-us-37+euro csibm01140
ibm1047 ibm-1047 csibm1047
iso-2022-jp csiso2022jp
hz-gb-2312`;

export function characterSet(name: string): CharacterSet {
  const wanted = name.trim().toLowerCase();
  const [canonical] =
    NAMES.split("\n")
      .map((line) => line.split(" "))
      .find((names) => names.includes(wanted)) ?? [];
  if (!canonical) {
    throw new FunctionError("is not the IANA name of a supported encoding", 1);
  }
  if (canonical === "utf-8") return { encode: (text) => Buffer.from(text), decode: (bytes) => bytes.toString() };
  if (canonical === "iso-2022-jp") return iso2022Jp(multiByte("euc-jp"));
  if (canonical === "hz-gb-2312") return hzGb2312(multiByte("gb18030"));
  if (canonical.startsWith("utf-16")) return utf16(canonical);
  return /^(?:shift_jis|euc|gb|big5)/.test(canonical) ? multiByte(canonical) : singleByte(canonical);
}

/** Plain "utf-16" is big-endian with a byte order mark, and reads either order. */
function utf16(name: string): CharacterSet {
  const marked = name === "utf-16";
  return {
    encode(text) {
      const bytes = Buffer.from(marked ? `\ufeff${text}` : text, "utf16le");
      return name === "utf-16le" ? bytes : bytes.swap16();
    },
    decode(bytes) {
      if (bytes.length % 2 === 1) return "\ufffd";
      const littleEndian = name === "utf-16le" || (marked && bytes[0] === 0xff && bytes[1] === 0xfe);
      const text = (littleEndian ? bytes : bytes.swap16()).toString("utf16le").replace(/\p{Cs}/gu, "\ufffd");
      return marked ? text.replace(/^\ufeff/, "") : text;
    },
  };
}

function singleByte(name: string): CharacterSet {
  const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const characters = ebcdicCharacters(name) ?? [
    ...library("iconv-lite").decode(everyByte, name === "ibm00858" ? "cp858" : name),
  ];
  // Where Go's tables differ from those of iconv-lite.
  if (/^iso-8859-(?![19]$)/.test(name)) characters.fill("\ufffd", 0x80, 0xa0);
  if (name === "koi8-u") Object.assign(characters, { 174: "\u045e", 190: "\u040e" });
  if (name === "macintosh") Object.assign(characters, { 219: "\u20ac", 240: "\uf8ff" });
  return {
    encode(text) {
      const bytes = Array.from(text, (character) => (character === "\ufffd" ? -1 : characters.indexOf(character)));
      return bytes.includes(-1) ? undefined : Buffer.from(bytes);
    },
    decode: (bytes) => Array.from(bytes, (byte) => characters[byte]).join(""),
  };
}

function multiByte(name: string): CharacterSet {
  const iconv = library("iconv-lite");
  const decode = (bytes: Buffer): string => iconv.decode(bytes, name, { stripBOM: false });
  return {
    encode(text) {
      // iconv-lite substitutes a question mark where Terraform refuses.
      const bytes = iconv.encode(text, name);
      return decode(bytes) === text && (name === "gb18030" || !text.includes("\ufffd")) ? bytes : undefined;
    },
    decode,
  };
}
