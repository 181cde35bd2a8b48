import { isMapping } from "../../../src/values/value.ts";
import { argumentsOf, branchesIn, isSetOfUnknownSize, isUntypedCollection, standsForMap, valuesIn } from "./causes.ts";
import type { Difference } from "./compare.ts";
import { ERROR } from "./oracle.ts";

const UNKNOWN = "(known after apply)";

/** An answer is a list of views of the value, and then its type. */
const viewsOf = (answer: string) => answer.split("\n]\n")[0];
const typeOf = (answer: string) => answer.split("\n]\n")[1] ?? "";

function differsOnlyInType(theirs: string, ours: string) {
  return viewsOf(theirs) === viewsOf(ours) && theirs.includes(UNKNOWN);
}

interface Deliberate {
  examples: string[];
  why: string;
  /** Stemform gives an error. No other entry excuses one. */
  refuses?: boolean;
  /** Recognises generated cases. A difference without it is kept out of the grammar. */
  matches?(difference: Difference): boolean;
}

/** Where OpenTofu's answer is a mistake that Stemform does not copy. */
export const DELIBERATE: Deliberate[] = [
  {
    examples: ["length([1]) / length([1, 2, 3])"],
    why: "arithmetic between two counts has 512 bits like any other, not 64",
  },
  {
    examples: ['cidrsubnet("10.0.0.0/16", 1, -1)'],
    why: "a negative subnet number is an error, not an address outside the network",
  },
  {
    examples: ["flatten([sensitive(local.u), [1]])"],
    why: "a sensitive unknown of unknown type may be a list, so the result is unknown",
    matches: ({ input, stemform }) =>
      /flatten\(.*(sensitive.*local\.u|local\.u.*sensitive)/.test(input) && stemform.includes(UNKNOWN),
  },
  {
    examples: ["flatten({ a = tostring(local.u) })"],
    why: "flatten refuses a map at once, also while it holds an unknown",
    refuses: true,
    matches: ({ input }) => argumentsOf("flatten", input).some((value) => isMapping(value) && !value.whollyKnown),
  },
  {
    examples: ['formatlist("%s=%s", [tostring(local.u), "b"], ["x", "y"])'],
    why: "after an unknown element the lists stay in step",
    matches: ({ input, tofu, stemform }) =>
      /formatlist\(.*local\.u/.test(input) && tofu.includes(UNKNOWN) && stemform.includes(UNKNOWN),
  },
  {
    examples: [
      "toset([1, tonumber(local.u)]) as list(string)",
      'toset([{ b = toset([tostring(local.u), "0"]) }, { b = range(1) }])',
      'true ? toset(["1", tostring(local.u)]) : tolist([1])',
      'join("-", toset([tobool(local.u), true]))',
      'tolist([toset(["1", tostring(local.u)]), tolist([true])])',
    ],
    why: "a set of unknown size becomes a list of the wanted element type, not of its own",
    matches: ({ input, tofu, stemform }) =>
      valuesIn(input).some(isSetOfUnknownSize) &&
      (tofu === ERROR || (typeOf(tofu) !== typeOf(stemform) && typeOf(stemform).includes("list("))),
  },
  {
    examples: ["true ? [[1], [2, 3]] : distinct([])"],
    why: "an empty collection of any type can stand beside elements that need converting to one type",
    matches: ({ input, tofu }) => tofu === ERROR && branchesIn(input).some(isUntypedCollection),
  },
  {
    examples: ['matchkeys(["x"], ["a"], [tostring(local.u)])'],
    why: "a search for an unknown key has an unknown result, not an empty one",
    matches: ({ input, stemform }) => /matchkeys\(.*local\.u/.test(input) && stemform.includes(UNKNOWN),
  },
  {
    examples: ["setunion([[1]], [local.u])"],
    why: "an untyped unknown, null or empty product can join a set of collections",
    matches: ({ input, tofu }) => /setunion\(.*(local\.u|null|setproduct\(\[\])/.test(input) && tofu === ERROR,
  },
  {
    examples: ['tomap({ a = null }) as object({ a = optional(string), b = optional(list(string), ["x"]) })'],
    why: "defaults that are put into a map of untyped nulls do not make its elements unknown",
    matches: ({ input, tofu, stemform }) =>
      /tomap\(.*((null|local\.u).* as .*optional\(| as .*optional\(any, null)/.test(input) &&
      tofu.split(UNKNOWN).length > stemform.split(UNKNOWN).length,
  },
  {
    examples: ["tomap({ c = [tostring(local.u), null] }) as object({ b = optional(set(any), [1]), c = list(string) })"],
    why: "a default that is put into a map does not lend its type to an unknown beside it",
    matches: ({ input, tofu, stemform }) =>
      /tomap\(.*local\.u.* as .*optional\(\w+\(any\),/.test(input) && differsOnlyInType(tofu, stemform),
  },
  {
    examples: [
      "(true ? null : tomap({ a = 1 })) as object({ b = optional(object({ c = string })) })",
      "(true ? null : [{ a = 1 }, {}]) as list(object({ a = optional(number), b = optional(object({ c = any })) }))",
      "[(true ? null : tomap({ a = 1 })), {}] as set(object({ b = optional(object({ c = string })) }))",
    ],
    why: "a null or unknown map that becomes an object has the whole of the wanted type",
    matches: ({ input, tofu }) =>
      / as .*optional\(.*object\(/.test(input) &&
      valuesIn(input).some(standsForMap) &&
      (tofu === ERROR || typeOf(tofu).includes("object({})")),
  },
];

export function isDeliberate(difference: Difference): boolean {
  const { stemform } = difference;
  if (stemform.startsWith("threw")) return false;
  return DELIBERATE.some(({ refuses = false, matches }) => refuses === (stemform === ERROR) && matches?.(difference));
}
