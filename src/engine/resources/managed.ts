import { formatInstance, type InstanceKey } from "../../addresses/address.ts";
import { storedDependencies } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { StoredObject } from "../../state/model.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { checkPostconditions, checkPreconditions } from "../providers/configuration.ts";
import { toStored } from "../providers/stored.ts";
import type { Subject } from "../providers/subject.ts";
import { importObject } from "./calls/import.ts";
import { upgradeObject } from "./calls/upgrade.ts";
import { generateConfig } from "./generated-config.ts";
import type { WantedImport } from "./imports.ts";
import { planChange } from "./object-change.ts";
import type { PreDestroyPlan } from "./pre-destroy-plan.ts";
import { refusesDestroy } from "./prevent-destroy.ts";
import { refreshStored } from "./refresh.ts";

/** Refreshes, or imports, and plans one instance that the configuration wants. */
export async function planManaged(
  planning: Planning,
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
  wanted: WantedImport | undefined,
  preDestroy: PreDestroyPlan | undefined,
): Promise<boolean> {
  const { draft, options, session } = planning;
  const id = block.instanceId(key);
  const subject = await planning.subjects.configured(block, key);
  if (!subject) return false;
  const stored = draft.instances.get(id)?.current;
  const commanded = options.importing?.name === id ? { id: options.importing.id } : undefined;
  const importing = stored ? undefined : (commanded ?? wanted?.by);
  const reads =
    stored && options.minimalRefresh ? await wouldChange(planning, block, config, subject, stored) : options.refresh;
  let live = stored && (await refreshStored(planning, subject, stored, undefined, reads));
  if (importing) {
    const step = { id: undefined, kind: "import", address: subject.address } as const;
    live = await session.watch(step, () => importObject(subject, importing), commanded?.id);
    const facts = { tainted: false, dependencies: storedDependencies(block.node), createBeforeDestroy: false };
    if (live) draft.store(subject.address, subject.providerAddress, toStored(subject, live, facts));
  }
  if ((stored || importing) && !live) return false;
  const prior = live?.value.kind === "null" ? undefined : live;
  if (stored && (options.refresh || options.mode !== "destroy")) noteOrder(planning, block, subject);
  if (options.mode !== "normal") {
    if (prior) block.set(key, prior.value);
    await preDestroy?.plan(block, config, subject, prior);
    return (
      (await checkPreconditions(block, key, session.diagnostics)) &&
      checkPostconditions(block, key, session.diagnostics)
    );
  }
  const written = config.generated ? await generateConfig(draft, subject, config, prior) : subject;
  const change = written && (await planChange(planning, block, config, written, prior));
  if (!change) return false;
  const generatedConfig = config.generated ? written.range?.file.text.trimEnd() : undefined;
  draft.addResource({ ...change, previousAddress: draft.origins.get(id), importing, generatedConfig });
  if (change.action === "replace" && (await refusesDestroy(planning, subject.address))) return false;
  block.set(key, change.after);
  return checkPostconditions(block, key, session.diagnostics);
}

/** Going by the state alone. An object in an older format counts, and so does one that cannot be planned. */
async function wouldChange(
  planning: Planning,
  block: BlockInstance,
  config: ResourceConfig,
  subject: Subject,
  stored: StoredObject,
): Promise<boolean> {
  const previous = planning.draft.origins.get(formatInstance(subject.address)) ?? subject.address;
  if (stored.schemaVersion !== subject.schema.version || previous.type !== subject.address.type) return true;
  const quiet = { ...subject, diagnostics: [] };
  const prior = await upgradeObject(quiet, stored);
  return !prior || (await planChange(planning, block, config, quiet, prior))?.action !== "no-op";
}

/** Until its change has been made, an object counts as depending on what it did and on what it will. */
function noteOrder(
  { draft, createBeforeDestroy, options, orphans }: Planning,
  { node }: BlockInstance,
  subject: Subject,
): void {
  const stored = draft.instances.get(formatInstance(subject.address))?.current;
  if (!stored) return;
  draft.store(subject.address, subject.providerAddress, {
    ...stored,
    dependencies: options.refresh
      ? [...new Set([...stored.dependencies, ...orphans.dependenciesOf(node)])].sort()
      : stored.dependencies,
    createBeforeDestroy: createBeforeDestroy.has(node),
  });
}
