import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { renderOutputs } from "../../render/outputs.ts";
import { outputsJson } from "../../render/stream/plan.ts";
import { describeType } from "../../values/describe.ts";
import { displayValue } from "../../values/display.ts";
import { stringifyJson } from "../../values/json.ts";
import { valueToJson } from "../../values/json-codec.ts";
import { formatNumber } from "../../values/number.ts";
import type { Value } from "../../values/value.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, STATE_FLAGS } from "../shared-flags.ts";
import { readCurrentState } from "../state-access.ts";

export const command = defineCommand({
  usage: "[NAME]",
  arguments: [0, 1],
  description:
    "Prints the root module's outputs from the state. It takes no lock. A sensitive output is shown when it is named, and with -json.",
  flags: {
    json: { kind: "boolean", help: "Print JSON." },
    raw: { kind: "boolean", help: "Print one string, number or bool as it is, with no line end." },
    "show-sensitive": { kind: "boolean", help: "Show sensitive values in the list." },
    state: STATE_FLAGS.state,
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [
    ["stemform output", "List them all"],
    ['curl "$(stemform output -raw url)"', "Use one in a script"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const [name] = invocation.args;
    if (flags.raw && flags.json) fail("Invalid output format", "Use -raw or -json, not both.");
    if (flags.raw && name === undefined) fail("Output name required", "-raw prints one output: give its name.");
    const { outputs } = await readCurrentState(invocation, flags);
    if (name === undefined && flags.json) {
      terminal.print(stringifyJson(outputsJson(outputs, true), 2));
    } else if (outputs.size === 0 && !flags.json) {
      const detail =
        'The state holds no outputs. Add an output block, or run "stemform apply" to record those there are.';
      terminal.diagnostics([warning("No outputs found", detail)], flags.raw ? "data" : "text");
    } else if (name === undefined) {
      terminal.write(renderOutputs(outputs, flags["show-sensitive"]));
    } else {
      const advice = didYouMean(name, outputs.keys()) || " A new output is recorded by the next apply.";
      const { value } = outputs.get(name) ?? fail(`Output "${name}" not found`, `The state does not hold it.${advice}`);
      if (flags.raw) terminal.write(rawText(name, value));
      else terminal.print(flags.json ? stringifyJson(valueToJson(value, value.type)) : displayValue(value));
    }
    return 0;
  },
});

function rawText(name: string, value: Value): string {
  if (value.kind === "string" || value.kind === "bool") return String(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  const what = value.kind === "null" ? "null" : describeType(value.type);
  return fail(
    "Unsupported value for raw output",
    `-raw prints a string, number or bool, and "${name}" is ${what}. Use -json.`,
  );
}
