import { formattableFiles, rewriteFile } from "../../api/format-files.ts";
import type { Upgrader } from "../../api/upgrade.ts";
import { readBytes } from "../../config/reader.ts";
import { type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import { unifiedDiff } from "../../render/unified-diff.ts";
import { formatSource } from "../../syntax/format.ts";
import { encodeEdited, sourceText } from "../../syntax/source.ts";
import { defineCommand, type Invocation } from "../command.ts";
import type { FlagSet } from "../flags.ts";

const FLAGS = {
  check: { kind: "boolean", help: "Change nothing, and exit with 3 if a file is not formatted." },
  diff: { kind: "boolean", help: "Show the changes." },
  list: { kind: "boolean", default: true, help: "Do not name the files that differ." },
  write: { kind: "boolean", default: true, help: "Leave the files as they are." },
  recursive: { kind: "boolean", help: "Go into folders within folders." },
  upgrade: { kind: "boolean", help: "Also rewrite Terraform 0.11 forms. After init, the providers' schemas guide it." },
} as const satisfies FlagSet;

const STDIN = "<stdin>";
const FAILED = 2;
const NOT_FORMATTED = 3;

export const command = defineCommand({
  usage: "[FILE|FOLDER|-]...",
  arguments: [0, Number.POSITIVE_INFINITY],
  description:
    'Rewrites configuration, variable and test files in the canonical style: those in this folder, or those named. With "-" it filters standard input.',
  flags: FLAGS,
  examples: [
    ["stemform fmt -recursive", "Format everything under this folder"],
    ["stemform fmt -check -diff", "Fail if anything is not formatted, and show what"],
    ["stemform fmt -upgrade", "Bring a Terraform 0.11 configuration up to date"],
  ],
  async run(invocation) {
    const { args, flags, terminal, workingDirectory } = invocation;
    const diagnostics: Diagnostics = [];
    const targets = args.length > 0 ? args : ["."];
    const paths =
      targets[0] === "-"
        ? [STDIN]
        : targets.flatMap((target) => formattableFiles(target, workingDirectory, flags.recursive, diagnostics));
    const upgrader = flags.upgrade ? new (await import("../../api/upgrade.ts")).Upgrader(invocation) : undefined;
    let changed = false;
    try {
      for (const path of paths) changed = (await formatFile(path, invocation, upgrader, diagnostics)) || changed;
    } finally {
      await upgrader?.close(diagnostics);
    }
    terminal.diagnostics(diagnostics, "data");
    if (hasErrors(diagnostics)) return FAILED;
    return flags.check && changed ? NOT_FORMATTED : 0;
  },
});

/** Whether the file differs from its canonical form. */
async function formatFile(
  name: string,
  { flags, terminal, workingDirectory }: Invocation<typeof FLAGS>,
  upgrader: Upgrader | undefined,
  diagnostics: Diagnostics,
): Promise<boolean> {
  const onDisk = name !== STDIN;
  const bytes = onDisk ? readBytes(name, workingDirectory, diagnostics) : await readStandardInput();
  if (!bytes) return false;
  const problems: Diagnostics = [];
  const original = sourceText(name, bytes, problems);
  const text = (await upgrader?.upgrade({ name, text: original }, onDisk, problems)) ?? original;
  const formatted = hasErrors(problems) ? text : formatSource({ name, text }, problems);
  diagnostics.push(...problems);
  if (hasErrors(problems)) return false;
  const encoded = encodeEdited(formatted, bytes);
  if (!encoded) {
    const detail = "It has comments that are not UTF-8, and rewriting it would damage them. Save it as UTF-8 first.";
    diagnostics.push(error(`Cannot format ${name}`, detail));
    return false;
  }
  const changed = !encoded.equals(bytes);
  const [list, write] = [flags.list && onDisk, flags.write && onDisk && !flags.check];
  if (changed && list) terminal.print(name);
  if (changed && write) rewriteFile(name, workingDirectory, encoded, diagnostics);
  if (flags.diff && formatted !== original) terminal.write(unifiedDiff(name, original, formatted));
  if (!list && !write && !flags.diff && !flags.check) {
    terminal.write(encoded);
    if (!formatted.endsWith("\n")) terminal.print();
  }
  return changed;
}

async function readStandardInput(): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk);
  return Buffer.concat(chunks);
}
