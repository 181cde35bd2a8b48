import { planIn } from "../../api/plan.ts";
import { planOptionsFrom } from "../../api/plan-options.ts";
import { withProject } from "../../api/project.ts";
import { type Diagnostics, error, fail, hasErrors } from "../../diagnostics/diagnostic.ts";
import { openConsole } from "../../engine/commands/console.ts";
import { freeNames } from "../../language/invariance.ts";
import { parseModulePath } from "../../syntax/addresses.ts";
import { parseExpression } from "../../syntax/parse.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { displayType, displayValue } from "../../values/display.ts";
import { defineCommand } from "../command.ts";
import { readExpressions } from "../expression-input.ts";
import { projectOptions } from "../operation.ts";
import { FOLDING_FLAGS, STATE_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";
import { isTerminal, type Terminal } from "../terminal.ts";

type Session = Awaited<ReturnType<typeof openConsole>>;

const HELP = `Type an expression, such as var.nodes or provisioner.init.output, to see its value; type(...) shows a type.
An open bracket or heredoc continues on the next line. Leave with "exit", Ctrl-D or Ctrl-C.`;

export const command = defineCommand({
  description:
    "Evaluates expressions against the configuration and the current state. It takes no lock and changes nothing. From a pipe, it stops at the first error.",
  flags: {
    ...VARIABLE_FLAGS,
    state: STATE_FLAGS.state,
    plan: { kind: "boolean", help: "Plan first, and show the planned values." },
    scope: { kind: "string", value: "MODULE", help: "Evaluate inside this module instance." },
    // It takes no lock whatever these say.
    lock: { kind: "boolean" },
    "lock-timeout": { kind: "string", value: "0s" },
    ...FOLDING_FLAGS,
  },
  examples: [
    ["stemform console", "Try expressions out"],
    ["echo 'aws_instance.web[*].private_ip' | stemform console", "Evaluate one from a script"],
  ],
  async run(invocation): Promise<number> {
    const { terminal } = invocation;
    const interactive = terminal.interactive && isTerminal(0);
    const scope = parseModulePath(invocation.flags.scope ?? "");
    if (!scope) fail("Invalid scope", `Write a module's address, such as module.net or 'module.zone["a"]'.`);
    const diagnostics: Diagnostics = [];
    const options = { ...projectOptions(invocation), askVariable: undefined };
    const succeeded = await withProject(options, diagnostics, async (project) => {
      const variables = new Map(await project.variables());
      for (const { name, default: fallback } of project.configuration.root.module.variables.values()) {
        if (fallback === undefined && !variables.has(name)) variables.set(name, { value: UNKNOWN });
      }
      const context = project.context(variables);
      const state = await project.readState();
      const planned = invocation.flags.plan ? await planIn(project, context, state, planOptionsFrom({})) : undefined;
      if (planned?.ok === false) return false;
      const session = await openConsole(context, planned?.plan?.priorState ?? state, { plan: planned?.plan, scope });
      terminal.diagnostics(diagnostics.splice(0), "data");
      try {
        for await (const text of readExpressions(terminal, interactive, project.signal)) {
          if (text.trim() === "exit") break;
          if (text.trim() === "help") terminal.print(HELP);
          else if (!(await answer(text, session, terminal)) && !interactive) return false;
        }
        return true;
      } finally {
        await session.close();
      }
    });
    terminal.diagnostics(diagnostics, "data");
    return succeeded ? 0 : 1;
  },
});

async function answer(text: string, session: Session, terminal: Terminal): Promise<boolean> {
  const diagnostics: Diagnostics = [];
  const expression = parseExpression({ name: "<console-input>", text: `${text}\n` }, diagnostics);
  const typeOf = expression.kind === "call" && expression.name === "type" && expression.args.length === 1;
  const subject = (typeOf && expression.args[0]) || expression;
  if (freeNames(subject).functions.has("type")) {
    const detail = "type takes one argument, and must be the whole expression, as in type([1]).";
    diagnostics.push(error("Invalid use of type function", detail, expression.range));
  }
  const result = hasErrors(diagnostics) ? undefined : await session.evaluate(subject);
  diagnostics.push(...(result?.diagnostics ?? []));
  terminal.diagnostics(diagnostics, "data");
  if (!result || hasErrors(diagnostics)) return false;
  terminal.print(typeOf ? displayType(result.value.type) : displayValue(result.value));
  return true;
}
