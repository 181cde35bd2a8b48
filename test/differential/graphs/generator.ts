import type { Block, Body, History, Reference, Repetition, Step } from "./model.ts";
import { instancesOf, keysOf, nameOf } from "./model.ts";
import { configurationOf } from "./text.ts";

const USES: Reference["use"][] = ["input", "input", "trigger", "trigger", "depends_on", "replace_triggered_by"];
const IGNORED = ["[input]", "[triggers_replace]", "all"];

/** A configuration, and the random edits that change it. */
class Author {
  private readonly root: Body = { blocks: [], statements: [] };
  private ids = 0;

  constructor(
    private readonly name: string,
    private state: number,
    private readonly mixed: boolean,
  ) {}

  history(): History {
    for (let count = 3 + this.below(3); count > 0; count--) this.add(this.root, 0);
    for (const name of ["p", "q"]) this.insert(this.root, this.block("output", `${this.name}_${name}`));
    const steps = [this.step(0, false)];
    for (let count = 3; count > 0; count--) steps.push(this.step(1 + this.below(4), false));
    if (this.chance(0.25)) steps.push(this.step(this.below(2), true));
    return { name: this.name, steps: [...steps, { ...this.plainStep([]), destroy: true }] };
  }

  private below(limit: number) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }

  private chance(probability: number) {
    return this.below(1000) < probability * 1000;
  }

  /** Draws nothing for a history of resources alone, which so stays what its seed has always given. */
  private sometimes(probability: number) {
    return this.mixed && this.chance(probability);
  }

  private pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length || 1)];
  }

  private block(kind: Block["kind"], name: string): Block {
    return { id: ++this.ids, kind, name, repetition: { kind: "single" }, references: [], value: 0, trigger: 0 };
  }

  private freshName(body: Body, letter: string) {
    return `${body === this.root ? `${this.name}_` : ""}${letter}${++this.ids}`;
  }

  private add(body: Body, depth: number, anywhere = false) {
    const kind = this.chance([0.22, 0.12, 0][depth] ?? 0)
      ? "module"
      : this.chance(0.15)
        ? "local"
        : this.sometimes(0.25)
          ? "data"
          : "resource";
    const block = this.block(kind, this.freshName(body, kind.charAt(0)));
    const places = [...body.blocks.keys(), body.blocks.length].filter(
      (at) => body.blocks[at]?.kind !== "variable" && body.blocks[at - 1]?.kind !== "output",
    );
    this.insert(body, block, anywhere ? this.pick(places) : places.at(-1));
    if (kind !== "local") block.repetition = this.repetition(body, block);
    block.sensitive = this.chance(0.06);
    block.checked = this.sometimes(0.12);
    if (kind === "resource") {
      block.createBeforeDestroy = this.chance(0.2);
      block.provisioned = this.chance(0.15);
      if (this.chance(0.1)) block.ignoreChanges = this.pick(IGNORED);
    }
    if (kind !== "module") return;
    block.body = { blocks: [this.block("variable", "x"), this.block("variable", "y")], statements: [] };
    for (let count = 1 + this.below(3); count > 0; count--) this.add(block.body, depth + 1);
    for (const name of ["p", "q"]) this.insert(block.body, this.block("output", name));
  }

  private insert(body: Body, block: Block, at = body.blocks.length) {
    body.blocks.splice(at, 0, block);
    for (let count = 1 + this.below(2); count > 0; count--) this.refer(body, block);
  }

  private before(body: Body, block: Block) {
    return body.blocks.slice(0, body.blocks.indexOf(block)).filter(({ kind }) => kind !== "output");
  }

  private refer(body: Body, block: Block, target = this.pick(this.before(body, block))) {
    const allowed = {
      resource: USES,
      data: USES.slice(1, 5),
      module: USES.slice(1, 5),
      output: ["input", "input", "depends_on"] as const,
    };
    const use = block.kind === "local" || block.kind === "variable" ? "input" : this.pick(allowed[block.kind]);
    if (target && use) block.references.push({ id: target.id, use, form: this.below(1 << 16) });
  }

  private repetition(body: Body, block: Block): Repetition {
    const model = this.pick(this.before(body, block).filter((other) => keysOf(body, other)));
    if (this.chance(0.5)) return { kind: "single" };
    if (model && this.chance(0.25)) return { kind: "like", id: model.id };
    if (this.chance(0.55)) return { kind: "count", count: this.pick([0, 1, 1, 2, 2, 2, 3]) ?? 0 };
    return { kind: "for_each", keys: ["a", "b", "c"].filter(() => this.chance(0.55)) };
  }

  private everyBlock(body = this.root, depth = 0): { body: Body; block: Block; depth: number }[] {
    return body.blocks.flatMap((block) => [
      ...(block.kind === "variable" ? [] : [{ body, block, depth }]),
      ...(block.body ? this.everyBlock(block.body, depth + 1) : []),
    ]);
  }

  /** Each says whether it changed anything. */
  private edits(body: Body, block: Block, depth: number): Record<string, () => unknown> {
    const resource = block.kind === "resource";
    const addressable = resource || block.kind === "module" || block.kind === "data";
    // One statement a body keeps moves from chaining or contradicting each other.
    const free = addressable && block.kind !== "data" && body.statements.length === 0;
    const remove = () => block.kind !== "output" && body.blocks.splice(body.blocks.indexOf(block), 1);
    const moved = (from: string, to: string) => body.statements.push(`moved {\n  from = ${from}\n  to = ${to}\n}`);
    return {
      value: () => ++block.value,
      trigger: () => addressable && ++block.trigger,
      "trigger and value": () => addressable && ++block.trigger && ++block.value,
      repetition: () => addressable && Object.assign(block, { repetition: this.repetition(body, block) }),
      resize: () => {
        const { repetition } = block;
        if (repetition.kind === "count") repetition.count = (repetition.count + 1 + this.below(3)) % 4;
        if (repetition.kind === "for_each") repetition.keys = ["a", "b", "c"].filter(() => this.chance(0.55));
        return "count" in repetition || "keys" in repetition;
      },
      "add block": () => this.add(body, depth, true) ?? true,
      "remove block": remove,
      "add edge": () => this.refer(body, block) ?? true,
      "remove edge": () => block.references.splice(this.below(block.references.length || 1), 1).length,
      "reverse edge": () => {
        const id = this.pick(block.references)?.id;
        const other = this.before(body, block).find((found) => found.id === id && found.kind !== "variable");
        if (!other || block.kind === "output") return false;
        const [first, second] = [body.blocks.indexOf(other), body.blocks.indexOf(block)];
        [body.blocks[first], body.blocks[second]] = [block, other];
        this.refer(body, other, block);
        if (this.chance(0.5)) for (const changed of [block, other]) changed.trigger++;
        return true;
      },
      create_before_destroy: () => {
        block.trigger += Number(resource && this.chance(0.6));
        return resource && Object.assign(block, { createBeforeDestroy: !block.createBeforeDestroy });
      },
      ignore_changes: () => resource && Object.assign(block, { ignoreChanges: this.pick([...IGNORED, undefined]) }),
      sensitive: () => this.chance(0.5) && Object.assign(block, { sensitive: !block.sensitive }),
      moved: () => {
        const from = nameOf(block);
        if (free) block.name = this.freshName(body, block.kind.charAt(0));
        return free && moved(from, nameOf(block));
      },
      "moved key": () => {
        if (!free) return false;
        const from = this.pick(instancesOf(body, block));
        block.repetition = this.repetition(body, block);
        const to = this.pick(instancesOf(body, block));
        return from && to && from !== to ? moved(from, to) : true;
      },
      removed: () => {
        const lifecycle = `lifecycle {\n    destroy = ${this.chance(0.3)}\n  }`;
        return free && remove() && body.statements.push(`removed {\n  from = ${nameOf(block)}\n  ${lifecycle}\n}`);
      },
    };
  }

  private addresses(body = this.root, prefix = ""): { text: string; instance: boolean }[] {
    return body.blocks.flatMap((block) => {
      if (block.kind !== "resource" && block.kind !== "data" && block.kind !== "module") return [];
      const own = instancesOf(body, block).flatMap((name) => [
        { text: prefix + name, instance: block.kind === "resource" },
        ...(block.body ? this.addresses(block.body, `${prefix}${name}.`) : []),
      ]);
      return [{ text: prefix + nameOf(block), instance: false }, ...own];
    });
  }

  private plainStep(edits: string[]): Step {
    const flags = { destroy: false, targets: [], excludes: [], replace: [], taint: [] };
    const step = { ...configurationOf(this.name, this.root), edits, ...flags };
    this.root.statements = [];
    for (const { block } of this.everyBlock()) {
      block.fails = undefined;
      if (block.body) block.body.statements = [];
    }
    return step;
  }

  private step(count: number, destroy: boolean): Step {
    const old = this.addresses();
    const edits: string[] = [];
    while (edits.length < count) {
      const place = this.pick(this.everyBlock());
      const [name, edit] = (place && this.pick(Object.entries(this.edits(place.body, place.block, place.depth)))) ?? [];
      if (name && edit?.()) edits.push(name);
    }
    const failing = this.pick(this.everyBlock().filter(({ block }) => block.kind === "resource"))?.block;
    if (failing && this.chance(destroy ? 0.5 : 0.25)) {
      const when = !destroy && (count === 0 || this.chance(0.6)) ? "create" : "destroy";
      failing.fails = { when, firstOnly: this.chance(0.5), tolerated: this.chance(0.15) };
      failing.trigger++;
    }
    const step = { ...this.plainStep(edits), destroy };
    const some = (from: typeof old) => [
      ...new Set([0, 0].slice(this.below(2)).flatMap(() => this.pick(from)?.text ?? [])),
    ];
    const instances = (from: typeof old) => from.filter(({ instance }) => instance);
    if (count > 0 && this.chance(0.1)) step.taint = some(instances(old));
    if (!destroy && count > 0 && this.chance(0.12)) step.replace = some(instances(this.addresses()));
    if (count > 0 && this.sometimes(0.1)) step.refresh = "never";
    else if (count > 0 && !destroy && step.replace.length === 0 && this.sometimes(0.06)) step.refresh = "only";
    // OpenTofu refuses to leave a moved object out, which would only waste the step.
    if (edits.some((name) => name.startsWith("moved")) || !this.chance(destroy ? 0.6 : 0.2)) return step;
    step[this.chance(0.55) ? "targets" : "excludes"] = some([...old, ...this.addresses()]);
    return step;
  }
}

/**
 * A first apply, three rounds of edits, perhaps a destroy that is partial or fails, and a final destroy. A `mixed` one
 * also has data sources, conditions, and steps that only refresh or do not.
 */
export function generateHistory(seed: number, index: number, mixed = false) {
  return new Author(`h${index}`, Math.imul(seed, 0x2c1b3c6d) ^ Math.imul(index + 1, 0x297a2d39), mixed).history();
}
