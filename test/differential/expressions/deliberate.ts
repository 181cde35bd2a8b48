import type { Difference } from "./compare.ts";

const UNKNOWN = "(known after apply)";

/** An answer is a list of views of the value, and then its type. */
function differsOnlyInType(theirs: string, ours: string) {
  const [left, right] = [theirs, ours].map((answer) => answer.split("\n]\n")[0]);
  return left === right && left.includes(UNKNOWN);
}

/**
 * Where OpenTofu's answer is a mistake that Stemform does not copy. `matches` recognises generated cases; the
 * differences without one are kept out of the grammar.
 */
export const DELIBERATE: { example: string; why: string; matches?(difference: Difference): boolean }[] = [
  {
    example: "length([1]) / length([1, 2, 3])",
    why: "arithmetic between two counts has 512 bits like any other, not 64",
  },
  {
    example: 'cidrsubnet("10.0.0.0/16", 1, -1)',
    why: "a negative subnet number is an error, not an address outside the network",
  },
  {
    example: "flatten([sensitive(local.u), [1]])",
    why: "a sensitive unknown of unknown type may be a list, so the result is unknown",
    matches: ({ input, stemform }) =>
      /flatten\(.*(sensitive.*local\.u|local\.u.*sensitive)/.test(input) && stemform.includes(UNKNOWN),
  },
  {
    example: 'formatlist("%s=%s", [tostring(local.u), "b"], ["x", "y"])',
    why: "after an unknown element the lists stay in step",
    matches: ({ input, tofu, stemform }) =>
      /formatlist\(.*local\.u/.test(input) && tofu.includes(UNKNOWN) && stemform.includes(UNKNOWN),
  },
  {
    example: "toset([1, tonumber(local.u)]) as list(string)",
    why: "a set of unknown size becomes a list of the wanted element type, not of its own",
    matches: ({ input, stemform }) => /toset\(.*local\.u.* as .*list\(/.test(input) && stemform.includes(UNKNOWN),
  },
  {
    example: 'toset([{ b = toset([tostring(local.u), "0"]) }, { b = range(1) }])',
    why: "a set of unknown size can stand beside a list with other primitives",
    matches: ({ input, tofu }) => /^to(set|list)\(\[\{.*toset\(.*local\.u/.test(input) && tofu === "error",
  },
  {
    example: 'true ? toset(["1", tostring(local.u)]) : tolist([1])',
    why: "a conditional between a set of unknown size and a list has the type that it will have at apply",
    matches: ({ input, tofu, stemform }) =>
      /\? toset\(.*local\.u.* : tolist\(|\? tolist\(.* : toset\(.*local\.u/.test(input) &&
      differsOnlyInType(tofu, stemform),
  },
  {
    example: 'join("-", toset([tobool(local.u), true]))',
    why: "a function that takes a list of strings also takes a set of unknown size with other primitives",
    matches: ({ input, tofu }) =>
      /(join|sort|compact|zipmap)\(.*(toset|setunion)\(.*local\.u/.test(input) && tofu === "error",
  },
  {
    example: 'matchkeys(["x"], ["a"], [tostring(local.u)])',
    why: "a search for an unknown key has an unknown result, not an empty one",
    matches: ({ input, stemform }) => /matchkeys\(.*local\.u/.test(input) && stemform.includes(UNKNOWN),
  },
  {
    example: "setunion([[1]], [local.u])",
    why: "an untyped unknown, null or empty product can join a set of collections",
    matches: ({ input, tofu }) => /setunion\(.*(local\.u|null|setproduct\(\[\])/.test(input) && tofu === "error",
  },
  {
    example: 'tomap({ a = null }) as object({ a = optional(string), b = optional(list(string), ["x"]) })',
    why: "defaults that are put into a map of untyped nulls do not make its elements unknown",
    matches: ({ input, tofu, stemform }) =>
      /tomap\(.*((null|local\.u).* as .*optional\(| as .*optional\(any, null)/.test(input) &&
      tofu.split(UNKNOWN).length > stemform.split(UNKNOWN).length,
  },
  {
    example: "tomap({ c = [tostring(local.u), null] }) as object({ b = optional(set(any), [1]), c = list(string) })",
    why: "a default that is put into a map does not lend its type to an unknown beside it",
    matches: ({ input, tofu, stemform }) =>
      /tomap\(.*local\.u.* as .*optional\(\w+\(any\),/.test(input) && differsOnlyInType(tofu, stemform),
  },
  {
    example: "(true ? null : tomap({ a = 1 })) as object({ b = optional(object({ c = string })) })",
    why: "a null or unknown map that becomes an object has the whole of the wanted type",
    matches: ({ input, tofu }) =>
      /(\? null :|local\.u.*) tomap\(.* as .*optional\(/.test(input) && tofu.includes("object({})"),
  },
];

export function isDeliberate(difference: Difference): boolean {
  return !difference.stemform.startsWith("threw") && DELIBERATE.some(({ matches }) => matches?.(difference));
}
