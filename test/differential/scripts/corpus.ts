import { readFileSync } from "node:fs";
import fc from "fast-check";

export interface Script {
  name: string;
  lines: string[];
  tags: string[];
  /** How many lines Stemform's own rule lets run, where `sh -e` would go on: in a list, and in the other forms. */
  stopsAfter?: { list: number; text: number | undefined };
}

function read(file: string): Script[] {
  const sections = readFileSync(new URL(file, import.meta.url), "utf8").split(/^---/m);
  return sections.slice(1).map((section) => {
    const [heading, ...lines] = section.slice(0, -1).split("\n");
    return { name: heading.split("[")[0].trim(), lines, tags: heading.match(/(?<=\[)[^\]]+/g) ?? [] };
  });
}

export const WRITTEN = read("written.txt");

export function generated(count: number, seed: number): Script[] {
  const pieces = read("pieces.txt");
  const tagged = (tag?: string) => pieces.filter(({ tags }) => tags[0] === tag);
  const middle = fc.array(fc.constantFrom(...tagged()), { minLength: 1, maxLength: 5 });
  const shape = fc.tuple(
    fc.shuffledSubarray(tagged("opening"), { maxLength: 3 }),
    middle,
    fc.option(fc.constantFrom(...tagged("ending")), { freq: 3 }),
    middle,
  );
  return fc.sample(shape, { numRuns: count, seed, unbiased: true }).map(([opening, before, ending, after], number) => {
    const head = [...opening, ...before, ...(ending ? [ending] : [])].flatMap(({ lines }) => lines);
    const setting = opening.findLast(({ lines }) => /^set [-+]e/.test(lines[0]));
    const rule = setting?.tags.includes("no errexit") ? undefined : ending?.tags[1];
    return {
      name: `generated ${number} of seed ${seed}`,
      lines: [...head, ...after.flatMap(({ lines }) => lines), "echo end"],
      tags: [],
      stopsAfter: rule ? { list: head.length, text: rule === "stops" ? head.length : undefined } : undefined,
    };
  });
}
