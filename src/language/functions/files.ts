import { posix } from "node:path";
import { boolValue, setValue, stringValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { BOOL, STRING, setType } from "../../values/type.ts";
import { type FileAccess, type FunctionDefinition, FunctionError } from "../function.ts";
import { outerMarks, textAt } from "./arguments.ts";
import { asBuffer } from "./bytes.ts";
import { cleanPath, describePath, expandHome, fileFunction, onDisk, readFile, readTextFile } from "./file-reading.ts";
import { glob } from "./glob.ts";
import { type Family, MARKED, text, textFunction } from "./signature.ts";

export const FILE_FUNCTIONS: Family = {
  file: fileFunction(STRING, (path, files) => stringValue(readTextFile(path, files))),
  filebase64: fileFunction(STRING, (path, files) => stringValue(asBuffer(readFile(path, files)).toString("base64"))),
  fileexists: fileFunction(BOOL, (path, files) => {
    const kind = onDisk(path, () => files.kind(cleanPath(expandHome(path.value, files))));
    if (kind === undefined || kind === "file") return boolValue(kind === "file");
    throw new FunctionError(`${describePath(path)} is ${kind === "directory" ? "a folder" : "not a regular file"}`, 0);
  }),
  fileset: {
    parameters: [text("path", MARKED), text("pattern", MARKED)],
    returns: setType(STRING),
    neverNull: true,
    call(args, _type, { files }) {
      const root = cleanPath(textAt(args, 0));
      const pattern = cleanPath(`${root}/${textAt(args, 1)}`);
      const found = glob(pattern, files);
      const absolute = (path: string): string => posix.resolve(files.workingDirectory, path);
      const names = found.map((path) => stringValue(posix.relative(absolute(root), absolute(path)) || "."));
      return withMarks(setValue(STRING, names), outerMarks(args));
    },
  },
  basename: textFunction(["path"], (path) => (path === "" ? "." : posix.basename(path) || "/")),
  dirname: textFunction(["path"], (path) => cleanPath(path.slice(0, path.lastIndexOf("/") + 1))),
  abspath: pathFunction((path, files) => posix.resolve(files.workingDirectory, path)),
  pathexpand: pathFunction(expandHome),
};

function pathFunction(compute: (path: string, files: FileAccess) => string): FunctionDefinition {
  return {
    parameters: [text("path")],
    returns: STRING,
    neverNull: true,
    call: (args, _type, { files }) => stringValue(compute(textAt(args, 0), files)),
  };
}
