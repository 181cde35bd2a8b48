import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { decodeBody } from "../../schema/decode.ts";
import type { Value } from "../../values/value.ts";
import { type ActionInstance, actionAddress, withCaller } from "../evaluate/action.ts";
import type { Subject } from "../providers/subject.ts";
import type { Subjects } from "../providers/subjects.ts";

/** An instance of an action with its configured provider. */
export async function actionSubject(
  subjects: Subjects,
  action: ActionInstance,
  diagnostics: Diagnostics,
): Promise<Subject | undefined> {
  const { node, module, member } = action;
  const provider = await subjects.providerFor(node, module, () => module.scope({ member }));
  const subject = provider && (await subjects.at(actionAddress(action), provider, diagnostics));
  return subject && { ...subject, body: node.config.body, range: node.config.range };
}

/** The value of its `config` block, with its marks. */
export async function actionConfig(
  { node, module, member }: ActionInstance,
  { schema, diagnostics }: Subject,
  caller: Value | undefined,
): Promise<Value | undefined> {
  const { evaluator } = module;
  const config = await evaluator.run(diagnostics, (own) =>
    decodeBody(node.config.body, schema.block, withCaller(module.scope({ member }), caller), own),
  );
  if (config) evaluator.noteSecrets(config);
  return config;
}
