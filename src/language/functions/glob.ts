import { type FileAccess, FunctionError } from "../function.ts";

/** A name, a test for names, or undefined for `**`. */
type Segment = string | RegExp | undefined;

/** The regular files that match: `*`, `**`, `?`, `[a-z]`, `[^a-z]` and `{a,b}`. A leading dot is not special. */
export function glob(pattern: string, disk: FileAccess): string[] {
  const files = forgiving(disk);
  const found = new Set<string>();

  function visit(path: string, segments: readonly Segment[]): void {
    const kind = files.kind(path);
    if (segments.length === 0) {
      if (kind === "file") found.add(path);
      return;
    }
    if (kind !== "directory") return;
    const [segment, ...rest] = segments;
    const child = (name: string): string => `${path === "/" ? "" : path}/${name}`;
    if (typeof segment === "string") {
      visit(child(segment), rest);
    } else if (segment) {
      for (const name of files.list(path)) if (segment.test(name)) visit(child(name), rest);
    } else {
      visit(path, rest.length === 0 ? [/^/] : rest);
      for (const name of files.list(path)) visit(child(name), segments);
    }
  }

  for (const choice of expandBraces(pattern)) {
    const names = choice.split("/").filter((name) => name !== "");
    visit(choice.startsWith("/") ? "/" : ".", names.map(parseSegment));
  }
  return [...found];
}

/** A folder that cannot be read, or a loop of links, holds no matches. */
function forgiving(files: FileAccess): FileAccess {
  function attempt<T>(work: () => T, otherwise: T): T {
    try {
      return work();
    } catch {
      return otherwise;
    }
  }
  return {
    ...files,
    kind: (path) => attempt(() => files.kind(path), undefined),
    list: (path) => attempt(() => files.list(path), []),
  };
}

function expandBraces(pattern: string): string[] {
  const cuts: number[] = [];
  let depth = 0;
  for (const { 0: token, index } of pattern.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|[{},]/gs)) {
    if (token === "{" && depth++ === 0) cuts.push(index);
    if (token === "," && depth === 1) cuts.push(index);
    if (token !== "}") continue;
    if (depth === 0) throw invalid();
    if (--depth > 0) continue;
    const choices = cuts.map((cut, position) => pattern.slice(cut + 1, cuts[position + 1] ?? index));
    return choices.flatMap((choice) => expandBraces(pattern.slice(0, cuts[0]) + choice + pattern.slice(index + 1)));
  }
  if (depth > 0) throw invalid();
  return [pattern];
}

function parseSegment(name: string): Segment {
  if (name === "**") return undefined;
  if (!/[*?[\\]/.test(name)) return name;
  const source = name.replace(/\*+|\[([!^]?)((?:\\.|[^\]\\])*)\]|\\?./gsu, (token, negation, members) => {
    if (members !== undefined) return characterClass(negation !== "", members);
    if (token === "[" || token === "\\") throw invalid();
    return token.startsWith("*") ? ".*" : token === "?" ? "." : literal(token);
  });
  return new RegExp(`^${source}$`, "su");
}

function characterClass(negated: boolean, members: string): string {
  if (members === "") throw invalid();
  const ranges = members.replace(/(\\?.)(?:-(\\?.))?/gsu, (_, low: string, high: string = low) =>
    codePoint(low) < codePoint(high) ? `${literal(low)}-${literal(high)}` : literal(low),
  );
  return `[${negated ? "^" : ""}${ranges}]`;
}

/** Of a character that may have a backslash before it. */
function codePoint(character: string): number {
  return character.codePointAt(character.startsWith("\\") ? 1 : 0) ?? 0;
}

function literal(character: string): string {
  return `\\u{${codePoint(character).toString(16)}}`;
}

function invalid(): FunctionError {
  return new FunctionError("has an unmatched bracket or brace, or ends with a backslash", 1);
}
