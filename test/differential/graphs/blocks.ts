import type { Step } from "./model.ts";
import { objectsOf, type StateFile } from "./outcome.ts";

const HEADERS: [RegExp, string][] = [
  [/^resource "terraform_data" "(\w+)"/, "terraform_data"],
  [/^data "terraform_remote_state" "(\w+)"/, "data.terraform_remote_state"],
  [/^locals \{\s*(\w+)/, "local"],
  [/^variable "(\w+)"/, "var"],
  [/^output "(\w+)"/, "output"],
  [/^module "(\w+)"/, "module"],
];
const REFERENCE =
  /\b(?:terraform_data|data\.terraform_remote_state|local|var)\.\w+|\bmodule\.(\w+)(?:(?:\[(?:\d+|"\w+")\])?\.(\w+))?/g;

interface Block {
  /** Such as `module.m.terraform_data.a` or `output.p`. Undefined for `moved` and `removed`. */
  name: string | undefined;
  /** Such as `module.m.`. */
  prefix: string;
  text: string;
  file: string;
  line: number;
}

/** The block of an instance's address, as a state's `dependencies` names it. */
export function blockOf(address: string) {
  return address.replace(/\[.*?\]/g, "");
}

/**
 * A step's blocks and what each depends on, read from the text and the stored state. It shares no code with Stemform,
 * so that a fault in the engine's graph cannot excuse itself. Each top-level block starts at the left margin.
 */
export class Blocks {
  readonly all: Block[];
  private readonly references = new Map<string, string[]>();
  private readonly stored = new Map<string, string[]>();

  constructor({ files }: Step, before: StateFile) {
    this.all = Object.entries(files).flatMap(([file, text]) => (file.endsWith(".tf") ? blocksIn(file, text) : []));
    for (const block of this.all) this.read(block);
    for (const { address, object } of objectsOf(before)) add(this.stored, blockOf(address), object.dependencies ?? []);
  }

  textOf(address: string) {
    return this.all.find(({ name }) => name === blockOf(address))?.text ?? "";
  }

  /** The block that one of OpenTofu's errors points into. */
  blamedBy(error: string) {
    const [, file, line] = /(\S+):(\d+)$/.exec(error) ?? [];
    return this.all.findLast((block) => block.file === file && block.line <= Number(line))?.name ?? "";
  }

  /** Whether the configuration makes one depend on the other, directly or not. */
  reads(address: string, other: string) {
    return reaches(blockOf(address), blockOf(other), (name) => this.references.get(name) ?? []);
  }

  isOrReads(address: string, other: string) {
    return blockOf(address) === blockOf(other) || this.reads(address, other);
  }

  /** The same, by the configuration or by the stored dependencies. */
  dependsOn(address: string, other: string) {
    const next = (name: string) => [...(this.references.get(name) ?? []), ...(this.stored.get(name) ?? [])];
    return reaches(blockOf(address), blockOf(other), next);
  }

  private read({ name, prefix, text }: Block) {
    if (!name) return;
    if (prefix) add(this.references, name, [prefix.slice(0, -1)]);
    for (const line of text.split("\n")) {
      // A module's argument is read by its variable. Its `count`, `for_each` and `depends_on` hold for all of it.
      const variable = `${name}.var.${/^\s*(\w+) *=/.exec(line)?.[1]}`;
      const reader = this.all.some((block) => block.name === variable) ? variable : name;
      for (const [whole, call, output] of line.matchAll(REFERENCE)) {
        const inside = `${prefix}module.${call}`;
        const everything = this.all.flatMap((block) => (block.prefix.startsWith(`${inside}.`) && block.name) || []);
        const found = !call ? [prefix + whole] : output ? [`${inside}.output.${output}`] : everything;
        add(this.references, reader, found);
      }
    }
  }
}

function blocksIn(file: string, content: string): Block[] {
  const folders = file.split("/").slice(0, -1);
  const prefix = folders.map((folder) => `module.${folder}.`).join("");
  let next = 1;
  return content.split(/^(?=\w)/m).map((text) => {
    const line = next;
    next += text.split("\n").length - 1;
    const [name] = HEADERS.flatMap(([header, kind]) =>
      header.test(text) ? `${prefix}${kind}.${header.exec(text)?.[1]}` : [],
    );
    return { name, prefix, text, file, line };
  });
}

function add(table: Map<string, string[]>, key: string, items: string[]) {
  table.set(key, [...(table.get(key) ?? []), ...items]);
}

/** Whether one or more links lead from `start` to `goal`. */
export function reaches(start: string, goal: string, next: (name: string) => Iterable<string>) {
  const reached = new Set(next(start));
  for (const name of reached) for (const further of next(name)) reached.add(further);
  return reached.has(goal);
}
