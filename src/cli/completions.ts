import { resolve } from "node:path";
import { formatInstance } from "../addresses/address.ts";
import type { Place } from "../api/place.ts";
import type { ModuleTree } from "../config/model.ts";
import type { Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import type { Flag } from "./flags.ts";
import { subcommandsOf } from "./help.ts";

/** What may stand at the cursor: fixed words, or a placeholder from the help, such as ADDRESS, after a prefix. */
type Slot = { readonly words: readonly string[] } | { readonly prefix: string; readonly placeholder: string };

/** What the last word of a command line could become, without quotes. */
export async function completions(line: string, place: Place): Promise<string[]> {
  const { words, current } = split(line);
  const directory = words.find((word) => word.startsWith("-chdir="))?.slice("-chdir=".length);
  const workingDirectory = resolve(place.workingDirectory, directory ?? ".");
  const dataDirectory = resolve(workingDirectory, place.environment.TF_DATA_DIR || ".terraform");
  const found = await candidates(await slotAt(words, current), current, { ...place, workingDirectory, dataDirectory });
  return [...new Set(found)].filter((word) => word.startsWith(current)).sort();
}

/** Whether the last word could be the name of a file, which the shell completes better. */
export async function takesFiles(line: string): Promise<boolean> {
  const { words, current } = split(line);
  const slot = await slotAt(words, current);
  return "placeholder" in slot && /FILE|DIR|PLAN|COMMAND/.test(slot.placeholder);
}

/** The last word's quote may still be open. */
function split(line: string): { words: string[]; current: string } {
  const unquote = (word: string): string =>
    word.replace(
      /'([^']*)'?|"((?:\\.|[^"])*)"?|\\(.?)/g,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(.)/g, "$1") ?? escaped ?? "",
    );
  const words = line.trimStart().split(/\s+/).slice(1).map(unquote);
  return { current: words.pop() ?? "", words };
}

async function slotAt(words: readonly string[], current: string): Promise<Slot> {
  const [first, second] = words.filter((word) => !word.startsWith("-"));
  if (first === undefined) {
    if (current.startsWith("-chdir=")) return { prefix: "-chdir=", placeholder: "DIR" };
    if (current.startsWith("-")) return { words: ["-chdir=", "-help", "-version"] };
    return { words: COMMANDS.map(({ name }) => name).filter((name) => !name.includes(" ")) };
  }
  const subcommands = subcommandsOf(first);
  if (subcommands.length > 0 && second === undefined && !current.startsWith("-")) {
    return { words: subcommands.map(({ name }) => name.slice(first.length + 1)) };
  }
  const entry =
    subcommands.find(({ name }) => name === `${first} ${second}`) ?? COMMANDS.find(({ name }) => name === first);
  const command = await entry?.load?.();
  return command ? slotIn(command, words, current) : { words: [] };
}

function slotIn(command: Command, words: readonly string[], current: string): Slot {
  const [usage = "", afterDashes] = command.usage?.split("--") ?? [];
  if (afterDashes !== undefined && words.includes("--")) return { prefix: "", placeholder: afterDashes };
  const flags = Object.entries(command.flags).filter(([, flag]) => flag.help !== undefined);
  for (const [name, flag] of flags) {
    if (flag.kind === "boolean") continue;
    const placeholder = "value" in flag ? flag.value : "";
    if (current.startsWith(`-${name}=`)) return { prefix: `-${name}=`, placeholder };
    if (words.at(-1) === `-${name}`) return { prefix: "", placeholder };
  }
  if (!current.startsWith("-")) return { prefix: "", placeholder: usage };
  return { words: ["-help", "-no-color", ...flags.map(([name, flag]) => `-${name}${ending(flag)}`)] };
}

async function candidates(slot: Slot, current: string, place: Place): Promise<readonly string[]> {
  if ("words" in slot) return slot.words;
  const { prefix, placeholder } = slot;
  const choices = /^[a-z]+(\|[a-z]+)+$/.test(placeholder) ? placeholder.split("|") : [];
  const addresses = current.includes("[") ? instanceAddresses : blockAddresses;
  return (/ADDRESS|SOURCE/.test(placeholder) ? await addresses(place) : choices).map((word) => prefix + word);
}

/** Only the state knows the keys, so it is read once a bracket asks for one. */
async function instanceAddresses(place: Place): Promise<string[]> {
  const { readCurrentState } = await import("./state-access.ts");
  return [...(await readCurrentState(place)).instances.values()].map(({ address }) => formatInstance(address));
}

function ending(flag: Flag): string {
  if (flag.kind !== "boolean") return "=";
  return flag.default ? "=false" : "";
}

/** From the configuration, which is quick and needs no backend. */
async function blockAddresses(place: Place): Promise<string[]> {
  const { readConfiguration } = await import("../api/configuration.ts");
  const within = ({ module, children }: ModuleTree, prefix: string): string[] => [
    ...[...module.blocks.keys()].map((name) => prefix + name),
    ...[...children].flatMap(([name, child]) => [
      `${prefix}module.${name}`,
      ...within(child, `${prefix}module.${name}.`),
    ]),
  ];
  return within(readConfiguration(place, []).root, "");
}
