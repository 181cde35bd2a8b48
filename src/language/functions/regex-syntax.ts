import { messageOf } from "../../diagnostics/diagnostic.ts";
import { FunctionError } from "../function.ts";
import { library } from "./libraries.ts";

export interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, then each group. A group that took no part is undefined. */
  readonly groups: readonly (string | undefined)[];
}

export interface Regex {
  /** One for each group; empty for a group without a name. */
  readonly groupNames: readonly string[];
  /** Whether it matches anywhere in the text. */
  test(text: string): boolean;
  first(text: string): Match | undefined;
  all(text: string): Match[];
}

const MAX_CACHED = 500;
const cache = new Map<string, Regex>();

/** Go's regular expressions, which match in linear time. Throws a FunctionError for a bad pattern. */
export function compileRegex(pattern: string): Regex {
  let regex = cache.get(pattern);
  if (!regex) {
    regex = compile(pattern);
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(pattern, regex);
  }
  return regex;
}

function compile(pattern: string): Regex {
  const { RE2JS } = library("re2js");
  const { unnamed, groupNames } = withoutGroupNames(pattern);
  let program: import("re2js").RE2JS;
  try {
    program = RE2JS.compile(unnamed);
  } catch (cause) {
    const reason = messageOf(cause).replace(/^error parsing regexp: |: `.*$/gs, "");
    throw new FunctionError(`invalid regular expression: ${reason}`);
  }

  function* matches(text: string): Generator<Match, undefined> {
    const matcher = program.matcher(text);
    let previousEnd = -1;
    for (let from = 0; from <= text.length && matcher.find(from); ) {
      const start = matcher.start();
      const end = matcher.end();
      // Go skips an empty match that touches the match before it.
      if (end > previousEnd) {
        const groups = Array.from({ length: groupNames.length + 1 }, (_, index) => matcher.group(index) ?? undefined);
        yield { start, end, groups };
      }
      previousEnd = end;
      from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
    }
  }

  return {
    groupNames,
    test: (text) => program.matcher(text).find(),
    first: (text) => matches(text).next().value,
    all: (text) => [...matches(text)],
  };
}

/** Go lets two groups share a name and re2js does not, so the names are kept here. */
function withoutGroupNames(pattern: string): { unnamed: string; groupNames: string[] } {
  const groupNames: string[] = [];
  const token = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\(\?P?<(\w+)>(?!\?)|\((?!\?)/gs;
  const unnamed = pattern.replace(token, (found, name: string | undefined) => {
    if (!found.startsWith("(")) return found;
    groupNames.push(name ?? "");
    return "(";
  });
  return { unnamed, groupNames };
}
