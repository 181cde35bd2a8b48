// Choosing among releases. Unlike `required_version`, a prerelease counts only when it is asked for exactly.

interface Release {
  readonly numbers: readonly number[];
  readonly prerelease: string;
  readonly build: string;
  /** How many of the three numbers were written. */
  readonly written: number;
}

interface Condition extends Release {
  readonly operator: string;
}

/** In the order that the lock file lists conditions on one version. */
const OPERATORS = [">", ">=", "=", "~>", "<=", "<", "!="];

function parseRelease(text: string): Release | undefined {
  const [, dotted, prerelease = "", build = ""] =
    /^v?(\d+(?:\.\d+){0,2})(?:-([\w.-]+))?(?:\+([\w.-]+))?$/.exec(text) ?? [];
  const given = dotted?.split(".").map(Number);
  return given && { numbers: [...given, 0, 0].slice(0, 3), prerelease, build, written: given.length };
}

function parseConditions(constraints: readonly string[]): Condition[] {
  return constraints
    .flatMap((constraint) => (constraint.trim() === "" ? [] : constraint.split(",")))
    .map((text) => {
      const [, operator = "=", version = ""] = /^\s*(>=|<=|!=|~>|[=<>])?\s*(\S*)\s*$/.exec(text) ?? [];
      const release = parseRelease(version);
      if (!release) throw new Error(`"${text.trim()}" is not a version constraint such as ">= 1.2.0"`);
      return { ...release, operator };
    });
}

function compare(left: Release, right: Release): number {
  for (const [index, number] of left.numbers.entries()) {
    if (number !== right.numbers[index]) return number - (right.numbers[index] ?? 0);
  }
  if (left.prerelease === right.prerelease) return 0;
  if (!left.prerelease || !right.prerelease) return left.prerelease ? -1 : 1;
  return left.prerelease.localeCompare(right.prerelease, "en", { numeric: true });
}

function meets(release: Release, condition: Condition): boolean {
  const order = compare(release, condition);
  const { operator, numbers, written } = condition;
  if (operator === "~>") {
    return order >= 0 && numbers.slice(0, written === 3 ? 2 : 1).every((number, at) => number === release.numbers[at]);
  }
  if (operator === "!=") return order !== 0;
  return operator.includes(order === 0 ? "=" : order > 0 ? ">" : "<");
}

function allows(conditions: readonly Condition[], release: Release): boolean {
  if (release.prerelease && !conditions.some(({ operator }) => operator === "=")) return false;
  return conditions.every((condition) => meets(release, condition));
}

function format({ numbers, prerelease, build }: Release, length = 3): string {
  return numbers.slice(0, length).join(".") + (prerelease && `-${prerelease}`) + (build && `+${build}`);
}

/** "v1.2" as "1.2.0". */
export function normalVersion(text: string): string | undefined {
  const release = parseRelease(text);
  return release && format(release);
}

export function allowsVersion(constraints: readonly string[], version: string): boolean {
  const release = parseRelease(version);
  const conditions = parseConditions(constraints);
  return release !== undefined && (conditions.length === 0 || allows(conditions, release));
}

/** Of several with the same version, the first. */
export function newestAllowed<T extends { readonly version: string }>(
  candidates: readonly T[],
  constraints: readonly string[],
): T | undefined {
  const conditions = parseConditions(constraints);
  let best: { candidate: T; release: Release } | undefined;
  for (const candidate of candidates) {
    const release = parseRelease(candidate.version);
    if (!release || !allows(conditions, release)) continue;
    if (!best || compare(release, best.release) > 0) best = { candidate, release };
  }
  return best?.candidate;
}

/** The one spelling that the stock tools accept in a lock file. */
export function canonicalConstraints(constraints: readonly string[]): string {
  const loose = ({ operator, written }: Condition): boolean => operator === "~>" && written < 3;
  const rank = (condition: Condition): number => OPERATORS.indexOf(condition.operator) + (loose(condition) ? 0.5 : 0);
  const texts = parseConditions(constraints)
    .sort((left, right) => compare(left, right) || rank(left) - rank(right))
    .map((each) => (each.operator === "=" ? "" : `${each.operator} `) + format(each, loose(each) ? 2 : 3));
  return [...new Set(texts)].join(", ");
}
