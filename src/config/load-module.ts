import { type Diagnostics, error, hasErrors } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { bodyContent } from "../syntax/content.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Block } from "../syntax/tree.ts";
import { checkModule } from "./checks/module.ts";
import { refusal, shape } from "./decode/arguments.ts";
import { decodeModule } from "./decode/module.ts";
import type { Module } from "./model.ts";
import { moduleFiles } from "./module-files.ts";
import type { ConfigReader } from "./reader.ts";

const TOP_LEVEL = shape([], {
  terraform: 0,
  language: 0,
  provider: 1,
  variable: 1,
  locals: 0,
  output: 1,
  module: 1,
  resource: 2,
  data: 2,
  ephemeral: 2,
  provisioner: 2,
  verify: 1,
  check: 1,
  moved: 0,
  removed: 0,
  import: 0,
  action: 2,
  list: 2,
  required_providers: 0,
});

/** Reads one folder. After errors the module holds what could be read. */
export function loadModule(directory: string, reader: ConfigReader, diagnostics: Diagnostics): Module {
  const names = reader.list(directory);
  if (!names) {
    diagnostics.push(error("Failed to read module directory", `${directory} does not exist or cannot be read.`));
  }
  const broken = new Set<SourceFile>();
  const problems: Diagnostics = [];
  const files = moduleFiles(directory, names ?? []).map(({ path, override }) => {
    const syntaxProblems: Diagnostics = [];
    const file = reader.read(path, syntaxProblems);
    const body = parseFile(file, syntaxProblems);
    if (hasErrors(syntaxProblems)) broken.add(file);
    for (const problem of syntaxProblems) diagnostics.push(problem);
    const { blocks } = bodyContent(body, TOP_LEVEL, problems);
    return { override, blocks: blocks.filter((block) => isSupported(block, problems)) };
  });
  const blocksOf = (override: boolean): Block[] =>
    files.flatMap((file) => (file.override === override ? file.blocks : []));
  const module = decodeModule(directory, blocksOf(false), blocksOf(true), problems);
  if (broken.size === 0) checkModule(module, problems);
  for (const problem of problems) {
    // An argument that could not be parsed is not missing as well.
    const echo = problem.code === "missing-argument" && problem.range && broken.has(problem.range.file);
    if (!echo) diagnostics.push(problem);
  }
  return module;
}

function isSupported({ type, header }: Block, diagnostics: Diagnostics): boolean {
  if (type === "list") diagnostics.push(refusal("the list block", "Use a data source.", header));
  else if (type === "required_providers") {
    diagnostics.push(error("Invalid required_providers block", "It belongs inside a terraform block.", header));
  } else return true;
  return false;
}
