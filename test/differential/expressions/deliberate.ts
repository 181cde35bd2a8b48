import { isMapping, isSequence } from "../../../src/values/value.ts";
import {
  argumentsOf,
  convertedBy,
  givenToOptional,
  givesUnknown,
  hasUntypedPart,
  holds,
  isSetOfUnknownSize,
  isUntyped,
  isUntypedCollection,
  operandsOf,
  shownIn,
  showsOnly,
  standsForMap,
  typeOf,
  UNKNOWN,
  viewsOf,
} from "./causes.ts";
import { ERROR } from "./oracle.ts";
import { type Answer, firstSite, ourAnswer, type Site, theirAnswer } from "./sites.ts";

interface Deliberate {
  examples: string[];
  why: string;
  /** Stemform gives an error. No other entry excuses one. */
  refuses?: boolean;
  /** Recognises the part where a generated case differs. A difference without it is kept out of the grammar. */
  matches?(site: Site, known: string): boolean;
  /** The cause is an unknown, so the tools must agree once it is known. `matches` gets that answer as `known`. */
  untilKnown?: boolean;
  /** An input with the cause, and an expression for a wrong answer to it, which must not be excused. */
  nearMiss?: [input: string, wrong: string];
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
    examples: ['contains(["a", null], null)'],
    why: "contains can look for a null, as in Terraform 1.16 and OpenTofu 1.13",
    matches: (site) => {
      const [list, wanted] = argumentsOf("contains", site);
      if (wanted?.kind !== "null" || site.tofu !== ERROR) return false;
      const found = isSequence(list) && list.items.some(({ kind }) => kind === "null");
      return (
        shownIn(site.stemform).includes(found ? "true" : list.whollyKnown ? "false" : UNKNOWN) ||
        list.deepMarks + wanted.marks > 0
      );
    },
    nearMiss: ['contains(["a", null], null)', "false"],
  },
  {
    examples: ["flatten([sensitive(local.u), [1]])"],
    why: "a sensitive unknown of unknown type may be a list, so the result is unknown",
    matches: (site) =>
      holds(argumentsOf("flatten", site), (value) => value.kind === "unknown" && isUntyped(value) && value.marks > 0) &&
      site.tofu !== ERROR &&
      givesUnknown(site),
    untilKnown: true,
    nearMiss: ["flatten([sensitive(local.u), [1]])", "[local.u, 2]"],
  },
  {
    examples: ["flatten({ a = tostring(local.u) })"],
    why: "flatten refuses a map at once, also while it holds an unknown",
    refuses: true,
    matches: (site) => argumentsOf("flatten", site).some((value) => isMapping(value) && !value.whollyKnown),
    untilKnown: true,
    nearMiss: ["flatten([{ a = tostring(local.u) }])", "flatten(1)"],
  },
  {
    examples: ['formatlist("%s=%s", [tostring(local.u), "b"], ["x", "y"])'],
    why: "after an unknown element the lists stay in step",
    matches: (site, known) => {
      const [theirs, ours, later] = [site.tofu, site.stemform, known].map((answer) => shownIn(answer).split("\n"));
      const isRight = (line: string, index: number) =>
        line === theirs[index] ||
        (!`${line}${theirs[index]}`.includes(UNKNOWN) && (known === ERROR || line === later[index]));
      return (
        argumentsOf("formatlist", site).some((value) => !value.whollyKnown) &&
        typeOf(site.tofu) === typeOf(site.stemform) &&
        theirs.length === ours.length &&
        ours.every(isRight)
      );
    },
    untilKnown: true,
    nearMiss: ['formatlist("%s=%s", [tostring(local.u), "b"], ["x", "y"])', 'tolist([tostring(local.u), "b=z"])'],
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
    matches: (site) => {
      const { tofu, stemform } = site;
      const retyped = typeOf(tofu) !== typeOf(stemform) && typeOf(stemform).includes("list(");
      return (
        holds([...operandsOf(site), ...convertedBy(site)], isSetOfUnknownSize) &&
        stemform.includes(UNKNOWN) &&
        (tofu === ERROR || (retyped && showsOnly(stemform, tofu) && showsOnly(tofu, stemform)))
      );
    },
    untilKnown: true,
    nearMiss: [
      'tolist([toset(["1", tostring(local.u)]), tolist([true])])',
      'tolist([toset(["1", tostring(local.u)]), tolist([false])])',
    ],
  },
  {
    examples: ["true ? [[1], [2, 3]] : distinct([])"],
    why: "an empty collection of any type can stand beside elements that need converting to one type",
    matches: (site) => {
      const operands = operandsOf(site, ({ kind }) => kind === "conditional");
      return site.tofu === ERROR && operands.some(isUntypedCollection) && showsOnly(site.stemform, operands);
    },
    nearMiss: ["true ? [[1], [2, 3]] : distinct([])", "true ? [[1], [2, 4]] : distinct([])"],
  },
  {
    examples: [
      'matchkeys(["x"], ["a"], [tostring(local.u)])',
      '[for key in ["a"] : matchkeys(["x"], [key], [tostring(local.u)])]',
    ],
    why: "a search for an unknown key has an unknown result, not an empty one",
    matches: (site) =>
      argumentsOf("matchkeys", site).some((value) => !value.whollyKnown) &&
      givesUnknown(site) &&
      typeOf(site.tofu) === typeOf(site.stemform),
    untilKnown: true,
    nearMiss: ['matchkeys(["x"], ["a"], [tostring(local.u)])', 'tolist(["y", tostring(local.u)])'],
  },
  {
    examples: ["setunion([[1]], [local.u])"],
    why: "an untyped unknown, null or empty product can join a set of collections",
    matches: (site) => {
      const sets = argumentsOf("setunion", site);
      return site.tofu === ERROR && sets.some(hasUntypedPart) && showsOnly(site.stemform, sets);
    },
    nearMiss: ["setunion([[1]], [local.u])", "setunion([[2]], [local.u])"],
  },
  {
    examples: ['tomap({ a = null }) as object({ a = optional(string), b = optional(list(string), ["x"]) })'],
    why: "defaults that are put into a map of untyped nulls do not make its elements unknown",
    matches: (site) => {
      const { tofu, stemform, type = "" } = site;
      const untypedDefault = type.includes("optional(any, null)");
      return (
        holds(givenToOptional(site), (value) => value.kind === "map" && (untypedDefault || hasUntypedPart(value))) &&
        tofu.split(UNKNOWN).length > stemform.split(UNKNOWN).length &&
        showsOnly(tofu, stemform) &&
        (type.includes("any") || typeOf(tofu) === typeOf(stemform))
      );
    },
    nearMiss: [
      '[tomap({ a = null }), 1] as tuple([object({ b = optional(list(string), ["x"]) }), number])',
      '[{ b = tolist(["x"]) }, 2]',
    ],
  },
  {
    examples: ["tomap({ c = [tostring(local.u), null] }) as object({ b = optional(set(any), [1]), c = list(string) })"],
    why: "a default that is put into a map does not lend its type to an unknown beside it",
    matches: (site) =>
      holds(givenToOptional(site), (value) => value.kind === "map" && !value.whollyKnown) &&
      /optional\(\w+\(any\),/.test(site.type ?? "") &&
      viewsOf(site.tofu) === viewsOf(site.stemform),
    nearMiss: [
      "tomap({ c = [tostring(local.u), null] }) as object({ b = optional(set(any), [1]), c = list(string) })",
      "tomap({ c = [tostring(local.u), null] }) as object({ b = optional(set(any), [2]), c = list(string) })",
    ],
  },
  {
    examples: [
      "(true ? null : tomap({ a = 1 })) as object({ b = optional(object({ c = string })) })",
      "(true ? null : [{ a = 1 }, {}]) as list(object({ a = optional(number), b = optional(object({ c = any })) }))",
      "[(true ? null : tomap({ a = 1 })), {}] as set(object({ b = optional(object({ c = string })) }))",
    ],
    why: "a null or unknown map that becomes an object has the whole of the wanted type",
    matches: (site) =>
      /optional\(.*object\(/.test(site.type ?? "") &&
      holds(givenToOptional(site), standsForMap) &&
      (site.tofu === ERROR ||
        (typeOf(site.tofu).includes("object({})") && viewsOf(site.tofu) === viewsOf(site.stemform))),
    nearMiss: [
      "(true ? null : tomap({ a = 1 })) as object({ b = optional(object({ c = string })) })",
      "{} as object({ b = optional(object({ c = string })) })",
    ],
  },
];

async function causeOf(site: Site, answer: Answer) {
  // "0" converts to a string, a number and a bool alike.
  const resolved = site.input.replaceAll("local.u", '"0"');
  const known = await theirAnswer(resolved);
  return DELIBERATE.find(
    ({ refuses = false, matches, untilKnown }) =>
      refuses === (site.stemform === ERROR) && matches?.(site, known) && (!untilKnown || known === answer(resolved)),
  );
}

/**
 * The reasons that the tools differ on an input, or none unless every difference has one. A reason excuses only the
 * part where it arises: that part is then replaced with an unknown, and the rest is compared again.
 */
export async function reasonsFor(input: string, answer = ourAnswer): Promise<string[]> {
  const reasons: string[] = [];
  for (
    let site = await firstSite(input, answer);
    site;
    site = site.rest ? await firstSite(site.rest, answer) : undefined
  ) {
    const cause = await causeOf(site, answer);
    if (!cause) return [];
    reasons.push(cause.why);
  }
  return reasons;
}
