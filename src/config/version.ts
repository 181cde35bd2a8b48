/**
 * The release that Stemform gives as its own, and is tested against. The package's major and minor version are those of
 * TERRAFORM_VERSION, because drivers such as Terragrunt take the first number of the version line for Terraform's.
 */
export const TERRAFORM_VERSION = "1.15.5";

/** The first and the last series whose language Stemform speaks. */
export const SPOKEN_SERIES = { Terraform: ["1.0", "1.17"], OpenTofu: ["1.6", "1.13"] } as const;

export interface Version {
  /** As many as were written; the missing ones count as zero. */
  readonly numbers: readonly number[];
  /** Empty for a release. */
  readonly prerelease: string;
}

type Operator = "=" | "!=" | ">" | ">=" | "<" | "<=" | "~>";

export interface Constraint {
  readonly operator: Operator;
  readonly version: Version;
}

const VERSION = /^v?(\d+(?:\.\d+)*)(?:-([\dA-Za-z.~-]+)|([A-Za-z][\dA-Za-z.~-]*))?(?:\+[\dA-Za-z.~-]+)?$/;

export function parseVersion(text: string): Version | undefined {
  const [, numbers, dashed, attached] = VERSION.exec(text) ?? [];
  if (numbers === undefined) return undefined;
  return { numbers: numbers.split(".").map(Number), prerelease: dashed ?? attached ?? "" };
}

/** Such as ">= 1.2, < 2". Undefined if any part is invalid. */
export function parseConstraints(text: string): Constraint[] | undefined {
  const constraints: Constraint[] = [];
  for (const part of text.split(",")) {
    const [, operator = "=", rest = ""] = /^(~>|[!<>]=|[=<>])?\s*(.*)$/s.exec(part.trim()) ?? [];
    const version = parseVersion(rest);
    if (!version) return undefined;
    constraints.push({ operator: operator as Operator, version });
  }
  return constraints;
}

export function compareVersions(left: Version, right: Version): number {
  for (let index = 0; index < Math.max(left.numbers.length, right.numbers.length); index++) {
    const order = (left.numbers[index] ?? 0) - (right.numbers[index] ?? 0);
    if (order !== 0) return order;
  }
  if (left.prerelease === "" || right.prerelease === "") return right.prerelease.length - left.prerelease.length;
  return comparePrereleases(left.prerelease.split("."), right.prerelease.split("."));
}

/** A prerelease is chosen only by a constraint that names it exactly. */
export function satisfies(version: Version, constraints: readonly Constraint[]): boolean {
  if (version.prerelease !== "" && !constraints.some(({ operator }) => operator === "=")) return false;
  return constraints.every((constraint) => meets(version, constraint));
}

/** In `required_version` and a module's `version`, "~> 5" has no upper bound. In a provider's it stops before 6. */
export function withOpenMajor(constraints: readonly Constraint[]): Constraint[] {
  return constraints.map((each) =>
    each.operator === "~>" && each.version.numbers.length === 1 ? { ...each, operator: ">=" } : each,
  );
}

/** Whether any release of the series from `first` to `last` satisfies the constraints. */
export function satisfiedBetween(first: string, last: string, constraints: readonly Constraint[]): boolean {
  const bounded = [...constraints, ...(parseConstraints(`>= ${first}, <= ${last}.${Number.MAX_SAFE_INTEGER}`) ?? [])];
  // The lowest version that satisfies them is one of the bounds, or the release after one.
  return bounded.some(({ version }) => {
    const [major = 0, minor = 0, patch = 0] = version.numbers;
    return [patch, patch + 1].some((each) => satisfies({ numbers: [major, minor, each], prerelease: "" }, bounded));
  });
}

function meets(version: Version, { operator, version: bound }: Constraint): boolean {
  const order = compareVersions(version, bound);
  switch (operator) {
    case "=":
      return order === 0;
    case "!=":
      return order !== 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~>": {
      const fixed = bound.numbers.slice(0, Math.max(1, bound.numbers.length - 1));
      return order >= 0 && fixed.every((number, index) => number === (version.numbers[index] ?? 0));
    }
  }
}

function comparePrereleases(left: readonly string[], right: readonly string[]): number {
  for (const [index, part] of left.entries()) {
    const other = right[index];
    if (other === undefined) return 1;
    if (part === other) continue;
    const [numeric, otherNumeric] = [/^\d+$/.test(part), /^\d+$/.test(other)];
    if (numeric && otherNumeric) return Number(part) - Number(other);
    if (numeric !== otherNumeric) return numeric ? -1 : 1;
    return part < other ? -1 : 1;
  }
  return left.length - right.length;
}
