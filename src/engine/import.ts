import { formatInstance, type InstanceAddress } from "../addresses/address.ts";
import { type Diagnostic, fail } from "../diagnostics/diagnostic.ts";
import { Ledger } from "./apply/ledger.ts";
import type { EngineContext } from "./context.ts";
import { stateEvaluator } from "./inspect.ts";
import { importObject } from "./lifecycle/import.ts";
import { toStored } from "./plan/refresh.ts";
import type { StateWriter } from "./ports/state-store.ts";
import { Openings } from "./providers/ephemerals.ts";
import { Subjects } from "./providers/subjects.ts";
import { withSession } from "./session.ts";

/** The `import` command: puts an existing object into the state under a declared address. */
export async function importInstance(
  context: EngineContext,
  writer: StateWriter,
  address: InstanceAddress,
  id: string,
): Promise<Diagnostic[]> {
  const name = formatInstance(address);
  const { diagnostics } = await withSession(context, writer.state, async (session) => {
    const evaluator = stateEvaluator(session, writer.state, false);
    const block = evaluator.blockAt(address);
    if (address.mode !== "managed") fail("Invalid import address", "Only a managed resource can be imported.");
    const declared = await evaluator.attempt(
      () =>
        block?.module.isCalled() &&
        (block.expansion().shape === "unknown" || block.expansion().members.has(address.key)),
    );
    if (!block || !declared)
      fail("Configuration for import target does not exist", `${name} is not in the configuration. Declare it first.`);
    if (writer.state.instances.get(name)?.current) {
      fail(
        "Resource already managed",
        `The state has an object at ${name}. To import another, first run: stemform state rm '${name}'`,
      );
    }
    const subjects = new Subjects(session.providers, evaluator, session.diagnostics);
    await new Openings(session, evaluator, subjects).openFor(block.node.provider ? [block.node.provider.node] : []);
    const subject = await subjects.configured(block, address.key);
    const live =
      subject &&
      (await session.watch({ id: undefined, kind: "import", address }, () => importObject(subject, { id }), id));
    if (!subject || !live) return;
    const ledger = new Ledger(writer);
    const facts = { tainted: false, dependencies: [], createBeforeDestroy: false };
    await ledger.record([ledger.put(address, subject.providerAddress, toStored(subject, live, facts))]);
  });
  return diagnostics;
}
