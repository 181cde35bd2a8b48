import { openSync } from "node:fs";
import { DiagnosticError, fail, messageOf } from "../diagnostics/diagnostic.ts";
import { stripControls } from "../engine/secrets/controls.ts";
import type { Command, Invocation } from "./command.ts";
import type { FlagSet } from "./flags.ts";
import { Terminal } from "./terminal.ts";

/** A "stream" and a "document" are the command's own `-json`. For "lines", each line of its text becomes a message. */
type Form = "stream" | "document" | "lines";

const FORMS: Readonly<Record<Form, readonly string[]>> = {
  stream: ["init", "plan", "apply", "destroy", "refresh", "verify"],
  document: ["validate", "output", "show", "state show", "workspace list"],
  lines: [
    ...["console", "force-unlock", "get", "import", "providers lock", "providers mirror", "taint", "untaint"],
    ...["state list", "state mv", "state push", "state replace-provider", "state rm"],
    ...["workspace delete", "workspace new", "workspace select", "workspace show"],
  ],
};

const JSON_FLAG: FlagSet = { json: { kind: "boolean", help: "Print one JSON object a line." } };
const INTO_FLAG: FlagSet = {
  "json-into": {
    kind: "string",
    value: "FILE",
    help: "Print as usual, and write what -json would print to this file.",
  },
};

/** Adds `-json-into` to a command that has a JSON form, and `-json` if that form is made from its text. */
export function withJsonOutput(name: string, command: Command): Command {
  const form = (["stream", "document", "lines"] as const).find((each) => FORMS[each].includes(name));
  if (!form) return command;
  const flags = { ...command.flags, ...(form === "lines" && JSON_FLAG), ...INTO_FLAG };
  return { ...command, flags, run: (invocation) => run(name, form, command, invocation) };
}

async function run(name: string, form: Form, command: Command, invocation: Invocation): Promise<number> {
  const { json, "json-into": path } = invocation.flags;
  if (typeof path !== "string" && !(json && form === "lines")) return command.run(invocation);
  if (json && path !== undefined) fail("Incompatible options", "Use -json or -json-into, not both.");
  const sink = new Terminal(invocation.environment, typeof path === "string" ? create(path) : 1);
  const work =
    form === "document" ? runTwice(command, invocation, sink) : runCopied(name, form, command, invocation, sink);
  const code = await work.finally(() => sink.flush());
  return (await sink.close()) ? code : code || 1;
}

function create(path: string): number {
  try {
    return openSync(path, "w", 0o600);
  } catch (cause) {
    return fail("Cannot write the file for -json-into", messageOf(cause));
  }
}

/** Such a command only reads. */
async function runTwice(command: Command, invocation: Invocation, sink: Terminal): Promise<number> {
  sink.overlay = { diagnostics() {} };
  const flags = Object.assign({}, invocation.flags, { json: true, raw: false });
  await command.run({ ...invocation, flags, terminal: sink });
  return command.run(invocation);
}

async function runCopied(
  name: string,
  form: Form,
  command: Command,
  invocation: Invocation,
  sink: Terminal,
): Promise<number> {
  const { terminal } = invocation;
  const view = new (await import("./views/json-view.ts")).JsonView(sink, Boolean(invocation.flags["show-sensitive"]));
  const type = name === "state list" ? "resource_address" : "log";
  const write = (printed: string): void => {
    for (const text of stripControls(printed).split(/[\r\n]/)) if (text.trim() !== "") view.send({ type, text });
  };
  const alone = Boolean(invocation.flags.json);
  terminal.copy = {
    write: form === "lines" ? write : undefined,
    diagnostics: (found) => view.diagnostics(found),
    alone,
  };
  const flags = Object.assign({}, invocation.flags, { json: false });
  try {
    return await command.run({ ...invocation, flags, jsonCopy: form === "stream" ? view : undefined });
  } catch (cause) {
    if (!(cause instanceof DiagnosticError)) throw cause;
    terminal.diagnostics(cause.diagnostics);
    return 1;
  }
}

/** Calls each method on both. The copy goes first, since the other may wait for the user. */
export function teed<T extends object>(shown: T, copy: T | undefined): T {
  if (!copy) return shown;
  return new Proxy(shown, {
    get(target, key) {
      const [method, other]: unknown[] = [Reflect.get(target, key), Reflect.get(copy, key)];
      if (typeof method !== "function") return method;
      return (...args: unknown[]) => {
        if (typeof other === "function") other.apply(copy, args);
        return method.apply(target, args);
      };
    },
  });
}
