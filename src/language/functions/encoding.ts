import { messageOf } from "../../diagnostics/diagnostic.ts";
import { stringValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { STRING } from "../../values/type.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { outerMarks, textAt } from "./arguments.ts";
import { base64Argument, utf8Text } from "./bytes.ts";
import { characterSet } from "./character-sets.ts";
import { gzip } from "./gzip/gzip.ts";
import { library } from "./libraries.ts";
import { type Family, MARKED, text, textFunction } from "./signature.ts";

export const ENCODING_FUNCTIONS: Family = {
  base64encode: textFunction(["str"], (plain) => Buffer.from(plain).toString("base64")),
  base64decode: base64Reader((bytes) => {
    const plain = utf8Text(bytes);
    if (plain === undefined) throw new FunctionError("the decoded bytes are not UTF-8 text");
    return plain;
  }),
  base64gzip: textFunction(["str"], (plain) => gzip(Buffer.from(plain)).toString("base64")),
  base64gunzip: base64Reader((compressed) => {
    try {
      return library("node:zlib").gunzipSync(compressed).toString();
    } catch (cause) {
      throw new FunctionError(`is not gzip data: ${messageOf(cause)}`, 0);
    }
  }),
  textencodebase64: textFunction(["string", "encoding"], (plain, name) => {
    const bytes = characterSet(name).encode(plain);
    if (!bytes) throw new FunctionError("has characters that the encoding cannot represent", 0);
    return bytes.toString("base64");
  }),
  textdecodebase64: textFunction(["source", "encoding"], (encoded, name) => {
    const plain = characterSet(name).decode(base64Argument(encoded, 0));
    if (plain.includes("\ufffd")) throw new FunctionError("has bytes that mean nothing in the encoding", 0);
    return plain;
  }),
  urlencode: textFunction(["str"], (plain) =>
    plain.replace(/[^\w.~-]/gu, (character) =>
      character === " " ? "+" : Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
    ),
  ),
  urldecode: textFunction(["str"], (encoded) => {
    if (/%(?![\da-f]{2})/i.test(encoded)) throw new FunctionError("has a % without two hexadecimal digits", 0);
    return encoded
      .replaceAll("+", " ")
      .replace(/(?:%..)+/g, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
  }),
};

/** As in OpenTofu, the result of an unknown has no marks until it is known. */
function base64Reader(read: (bytes: Buffer) => string): FunctionDefinition {
  return {
    parameters: [text("str", MARKED)],
    returns: STRING,
    neverNull: true,
    call: (args) => withMarks(stringValue(read(base64Argument(textAt(args, 0), 0))), outerMarks(args)),
  };
}
