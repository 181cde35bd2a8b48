import type { Value } from "../../values/value.ts";
import type { Commands } from "../ports/transport.ts";
import { type Arguments, textMap } from "./arguments.ts";
import { cleanScript } from "./local-files.ts";

/** `inline` as a job takes it. One string is a script of its own. */
export function inlineCommands(given: Arguments): Commands {
  const commands = given.texts("inline");
  if (given.get("inline").kind !== "string") return { kind: "inline", commands };
  return { kind: "scripts", scripts: commands.map(scriptBytes) };
}

export function scriptBytes(text: string): Uint8Array {
  return cleanScript(Buffer.from(text));
}

export function scriptPaths(given: Arguments): Value[] {
  return [...given.strings("script"), ...given.strings("scripts")];
}

export function environmentOf(given: Arguments): Map<string, string> {
  return textMap(given.entries("environment"));
}

export function interpreterOf(given: Arguments): string[] | undefined {
  const interpreter = given.texts("interpreter");
  return interpreter.length > 0 ? interpreter : undefined;
}

export function checkEnvironment(given: Arguments): void {
  for (const [name, value] of given.entries("environment")) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      given.refuse(
        "environment",
        `${JSON.stringify(name)} is no name that a shell can use. Use letters, digits and underscores.`,
      );
    }
    if (value.kind === "string" && value.value.includes("\0"))
      given.refuse("environment", `${name} holds a NUL, which no variable can.`);
  }
}
