import { BRANCHES, GENERAL, LEAVES, type Sort, UNKNOWNS, WORDS } from "./grammar.ts";

const SORTS = Object.keys(LEAVES) as Sort[];
const PRIMITIVES = { string: "string", number: "number", bool: "bool" } as const;

export interface ConstraintCase {
  type: string;
  value: string;
}

/** Random expressions and type constraints. The same seed gives the same ones. */
export class Generator {
  private state: number;
  /** How often an operand is unknown, and how often sensitive. It varies, so that the two also meet. */
  private oddity = 0.07;

  constructor(seed: number) {
    this.state = Math.imul(seed, 0x9e3779b1) ^ 0x5bd1e995 || 1;
  }

  expression(): string {
    this.oddity = this.pick([0.02, 0.07, 0.2]);
    const sort = this.pick(SORTS.filter((name) => name !== "small" && name !== "key"));
    return this.branch(sort, this.pick([0, 1, 1, 2, 2, 3]), false);
  }

  /** A type, and a value that has more or less that shape. */
  constraint(): ConstraintCase {
    const { type, value } = this.shape(this.pick([1, 2, 2, 3]));
    return { type, value: value(false) };
  }

  private operand(wanted: Sort | "any", depth: number, inLoop: boolean): string {
    const sort = wanted === "any" || this.chance(0.02) ? this.pick(SORTS) : wanted;
    if (inLoop && this.chance(0.4)) return this.pick(["v", "v", "k"]);
    if (this.chance(0.025)) return this.pick(WORDS.null);
    if (this.chance(this.oddity)) return this.fill(this.pick(UNKNOWNS), sort, 0, inLoop);
    if (this.chance(this.oddity)) return `sensitive(${this.operand(sort, depth, inLoop)})`;
    if (depth > 0 && this.chance(0.6)) return this.branch(sort, depth - 1, inLoop);
    const leaf = this.pick(LEAVES[sort]);
    return /^[-\d]/.test(leaf) ? `(${leaf})` : leaf;
  }

  private branch(sort: Sort, depth: number, inLoop: boolean): string {
    // What is meant to be small must stay so: it may become a length or a count.
    const general = sort !== "small" && this.chance(0.22);
    return this.fill(this.pick(general ? GENERAL : BRANCHES[sort]), sort, depth, inLoop);
  }

  private fill(pattern: string, same: Sort, depth: number, inLoop: boolean): string {
    return pattern.replace(/(@@?|#)([a-zA-Z]{3,})/g, (_, sigil, name) =>
      sigil === "#"
        ? this.pick(WORDS[name])
        : this.operand(name === "same" ? same : name, depth, inLoop || sigil === "@@"),
    );
  }

  private shape(depth: number): { type: string; value: (constant: boolean) => string } {
    const { type, value } = this.exactShape(depth);
    return {
      type,
      value: (constant) => {
        if (this.chance(0.06)) return "null";
        if (constant) return value(true);
        if (this.chance(0.04)) return this.operand("any", 0, false);
        const wrap = this.chance(0.2)
          ? this.pick(["sensitive(_)", "sensitive(_)", "local.u", "(tobool(local.u) ? null : _)", "(true ? null : _)"])
          : "_";
        return wrap.replace("_", () => value(false));
      },
    };
  }

  private exactShape(depth: number): { type: string; value: (constant: boolean) => string } {
    const kind = depth === 0 ? "leaf" : this.pick(["leaf", "list", "set", "map", "tuple", "object", "object"]);
    if (kind === "leaf") {
      const type = this.pick(["string", "string", "number", "bool", "any", "any"] as const);
      const sort = () => (type === "any" ? this.pick(SORTS) : this.chance(0.15) ? "key" : PRIMITIVES[type]);
      return {
        type,
        value: (constant) => this.pick(LEAVES[sort()].filter((leaf) => !constant || !leaf.includes("("))),
      };
    }
    const members = ["a", "b", "c"].map((name) => ({ name, ...this.shape(depth - 1) }));
    const some = <T>(items: T[]) => items.filter(() => this.chance(0.75));
    const cast = (text: string, constant: boolean, ...casts: string[]) =>
      !constant && this.chance(0.2) ? `${this.pick(casts)}(${text})` : text;
    if (kind === "tuple") {
      const used = some(members);
      return {
        type: `tuple([${used.map(({ type }) => type).join(", ")}])`,
        value: (constant) => `[${used.map(({ value }) => value(constant)).join(", ")}]`,
      };
    }
    if (kind === "object") {
      const declared = some(members).map((member) => ({ ...member, optional: this.chance(0.6) }));
      const attributes = declared.map(({ name, type, value, optional }) => {
        if (!optional) return `${name} = ${type}`;
        return `${name} = optional(${type}${this.chance(0.6) ? `, ${value(true)}` : ""})`;
      });
      return {
        type: `object({ ${attributes.join(", ")} })`,
        value: (constant) => {
          const given = declared.filter(({ optional }) => this.chance(optional ? 0.5 : 0.97));
          const entries = given.map(({ name, value }) => `${name} = ${value(constant)}`);
          return cast(`{ ${[...entries, ...(this.chance(0.1) ? ["z = 1"] : [])].join(", ")} }`, constant, "tomap");
        },
      };
    }
    const [element] = members;
    return {
      type: `${kind}(${element.type})`,
      value: (constant) =>
        kind === "map"
          ? cast(
              `{ ${some(members)
                .map(({ name }) => `${name} = ${element.value(constant)}`)
                .join(", ")} }`,
              constant,
              "tomap",
            )
          : cast(
              `[${some(members)
                .map(() => element.value(constant))
                .join(", ")}]`,
              constant,
              "tolist",
              "toset",
            ),
    };
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.next() * choices.length)];
  }

  private chance(probability: number): boolean {
    return this.next() < probability;
  }

  private next(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }
}
