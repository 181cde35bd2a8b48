import { resolve } from "node:path";
import type { Place } from "../api/place.ts";
import type { ModuleTree } from "../config/model.ts";
import { COMMANDS } from "./commands.ts";
import type { Flag } from "./flags.ts";
import { subcommandsOf } from "./help.ts";

/** What the last word of a command line could become. */
export async function completions(line: string, place: Place): Promise<string[]> {
  const words = line.trimStart().split(/\s+/).slice(1);
  const current = words.pop() ?? "";
  const directory = words.find((word) => word.startsWith("-chdir="))?.slice("-chdir=".length);
  const workingDirectory = resolve(place.workingDirectory, directory ?? ".");
  const dataDirectory = resolve(workingDirectory, place.environment.TF_DATA_DIR || ".terraform");
  const names = words.filter((word) => !word.startsWith("-"));
  const found = await candidates(names, current, { ...place, workingDirectory, dataDirectory });
  return found.filter((word) => word.startsWith(current)).sort();
}

async function candidates([first, second]: readonly string[], current: string, place: Place): Promise<string[]> {
  if (first === undefined) {
    if (current.startsWith("-")) return ["-chdir=", "-help", "-version"];
    return COMMANDS.map(({ name }) => name).filter((name) => !name.includes(" "));
  }
  const subcommands = subcommandsOf(first);
  if (subcommands.length > 0 && second === undefined && !current.startsWith("-")) {
    return subcommands.map(({ name }) => name.slice(first.length + 1));
  }
  const entry =
    subcommands.find(({ name }) => name === `${first} ${second}`) ?? COMMANDS.find(({ name }) => name === first);
  const command = await entry?.load?.();
  if (!command) return [];
  if (!current.startsWith("-")) return command.usage?.includes("ADDRESS") ? blockAddresses(place) : [];
  const flags = Object.entries(command.flags).filter(([, flag]) => flag.help !== undefined);
  const [name, flag] = flags.find(([known]) => current.startsWith(`-${known}=`)) ?? [];
  if (flag && "value" in flag && flag.value === "ADDRESS") {
    return (await blockAddresses(place)).map((address) => `-${name}=${address}`);
  }
  return ["-help", "-no-color", ...flags.map(([known, each]) => `-${known}${ending(each)}`)].filter(
    (word) => !(word === current && word.endsWith("=")),
  );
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
