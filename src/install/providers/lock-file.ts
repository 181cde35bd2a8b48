import { join } from "node:path";
import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import { compareText } from "../../addresses/text-order.ts";
import { type Diagnostics, error, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { bodyContent } from "../../syntax/content.ts";
import { parseFile } from "../../syntax/parse.ts";
import { decodeSource } from "../../syntax/source.ts";
import type { Block } from "../../syntax/tree.ts";
import { readIfPresent, writeAtomically } from "../files.ts";
import { listSetting, textSetting } from "./lock-arguments.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

export interface Lock {
  readonly source: ProviderSource;
  readonly version: string;
  readonly constraints: string;
  readonly hashes: readonly string[];
}

const HEADER = '# "stemform init" maintains this file, as do "terraform init" and "tofu init".\n';
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;
const HASH = /^\w+:[\w+/=-]+$/;

/** Empty when there is no lock file. */
export function readLocks(workingDirectory: string): Lock[] {
  const bytes = readIfPresent(join(workingDirectory, LOCK_FILE));
  if (!bytes) return [];
  const diagnostics: Diagnostics = [];
  const body = parseFile(decodeSource(LOCK_FILE, bytes, diagnostics), diagnostics);
  throwIfErrors(diagnostics);
  const locks = new Map<string, Lock>();
  for (const block of bodyContent(body, { attributes: [], blocks: new Map([["provider", 1]]) }, diagnostics).blocks) {
    const lock = readLock(block, diagnostics);
    if (!lock) continue;
    const name = formatSource(lock.source);
    if (locks.has(name))
      diagnostics.push(error("Duplicate provider lock", `Keep one block for ${name}.`, block.header));
    locks.set(name, lock);
  }
  throwIfErrors(diagnostics);
  return [...locks.values()];
}

function readLock({ labels: [address = ""], body, header }: Block, diagnostics: Diagnostics): Lock | undefined {
  const wanted = { attributes: ["version", "constraints", "hashes"], blocks: new Map(), required: ["version"] };
  const { attributes } = bodyContent(body, wanted, diagnostics);
  const source = address.split("/").length === 3 ? parseProviderSource(address) : undefined;
  const version = textSetting(attributes.get("version"), diagnostics);
  const constraints = textSetting(attributes.get("constraints"), diagnostics) ?? "";
  const hashes = listSetting(attributes.get("hashes"), diagnostics);
  const refuse = (summary: string, problem: string, name = ""): undefined => {
    const detail = `${problem} Correct it, or delete the block and run "stemform init".`;
    diagnostics.push(error(summary, detail, attributes.get(name)?.range ?? header));
  };
  if (!source) return refuse("Invalid provider source address", "It must have the form host/namespace/type.");
  if (version === undefined) return undefined;
  if (!VERSION.test(version)) return refuse("Invalid provider version number", "It must look like 1.2.3.", "version");
  if (!hashes.every((hash) => HASH.test(hash))) {
    return refuse("Invalid provider hash string", 'Each hash starts with a scheme such as "h1:".', "hashes");
  }
  return { source, version, constraints, hashes };
}

function sorted(locks: readonly Lock[]): Lock[] {
  return locks
    .map((lock) => ({ ...lock, hashes: [...new Set(lock.hashes)].sort() }))
    .sort((left, right) => compareText(formatSource(left.source), formatSource(right.source)));
}

/** The constraints are only a note for people, so the stock tools do not rewrite the file for them either. */
export function sameLocks(left: readonly Lock[], right: readonly Lock[]): boolean {
  const essence = (locks: readonly Lock[]): string =>
    JSON.stringify(sorted(locks).map(({ source, version, hashes }) => [formatSource(source), version, hashes]));
  return essence(left) === essence(right);
}

function formatLock({ source, version, constraints, hashes }: Lock): string {
  return [
    `provider "${formatSource(source)}" {`,
    ...(constraints
      ? [`  version     = "${version}"`, `  constraints = ${JSON.stringify(constraints)}`]
      : [`  version = "${version}"`]),
    ...(hashes.length > 0 ? ["  hashes = [", ...hashes.map((hash) => `    "${hash}",`), "  ]"] : []),
    "}\n",
  ].join("\n");
}

/** Keeps the file's opening comment, so that taking turns with another tool gives small diffs. */
export function writeLocks(workingDirectory: string, locks: readonly Lock[]): void {
  const path = join(workingDirectory, LOCK_FILE);
  const earlier = decodeSource(LOCK_FILE, readIfPresent(path) ?? Buffer.alloc(0), []).text;
  const header = /^(#.*\n)+/.exec(earlier)?.[0] ?? HEADER;
  writeAtomically(path, [header, ...sorted(locks).map(formatLock)].join("\n"));
}
