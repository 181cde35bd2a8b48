import { type Diagnostics, withCode } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent, justAttributes } from "../../syntax/content.ts";
import type { Attribute, Block, Body } from "../../syntax/tree.ts";
import type { BackendConfig, ProviderRequirement } from "../model.ts";
import { isTofuFile } from "../module-files.ts";
import { blocksOf, duplicate, keyword, refusal, shape } from "./arguments.ts";
import { checkRequiredVersion } from "./language.ts";
import { checkLocalName } from "./provider.ts";
import { decodeRequirement } from "./requirements.ts";

const SETTINGS = shape(["required_version", "experiments", "language"], {
  required_providers: 0,
  provider_meta: 1,
  backend: 1,
  cloud: 0,
  state_store: 1,
  encryption: 0,
});

const OTHER_BACKEND = "Use a backend block: local, s3, pg or http.";
const REFUSED = new Map([
  ["cloud", OTHER_BACKEND],
  ["state_store", OTHER_BACKEND],
  ["encryption", "It could neither read nor write an encrypted state. Use the encryption of the state's storage."],
]);

export interface Settings {
  readonly requirements: Map<string, ProviderRequirement>;
  readonly providerMeta: Map<string, Body>;
  readonly backend: BackendConfig | undefined;
}

/** All of a module's `terraform` blocks. Each setting of an override replaces the same setting before it. */
export function decodeSettings(
  primary: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Settings {
  const layers = [primary, ...overrides.map((block) => [block])].map((blocks) =>
    blocks.map(({ body }) => readSettings(body, diagnostics)),
  );
  const requirements = new Map<string, ProviderRequirement>();
  const providerMeta = new Map<string, Body>();
  let versions: Attribute[] = [];
  let store: Block | undefined;
  for (const layer of layers) {
    const all = (type: string): Block[] => layer.flatMap((content) => blocksOf(content, type));
    const required = layer.flatMap(({ attributes }) => attributes.get("required_version") ?? []);
    if (required.length > 0) versions = required;
    store = single([...all("backend"), ...all("cloud"), ...all("state_store")], "backend", diagnostics) ?? store;
    const entries = single(all("required_providers"), "required providers", diagnostics)?.body;
    for (const [name, entry] of entries ? justAttributes(entries, diagnostics) : []) {
      requirements.set(name, decodeRequirement(entry, diagnostics));
    }
    for (const [name, body] of decodeProviderMeta(all("provider_meta"), diagnostics)) providerMeta.set(name, body);
    for (const block of all("encryption")) refuse(block, diagnostics);
  }
  for (const version of versions)
    checkRequiredVersion(version, isTofuFile(version.range.file.name) ? "OpenTofu" : "Terraform", diagnostics);
  if (store) refuse(store, diagnostics);
  const backend = store?.type === "backend" ? store : undefined;
  return {
    requirements,
    providerMeta,
    backend: backend && { type: backend.labels[0] ?? "", body: backend.body, range: backend.header },
  };
}

function readSettings(body: Body, diagnostics: Diagnostics): BodyContent {
  const content = bodyContent(body, SETTINGS, diagnostics);
  keyword(content.attributes.get("language"), ["TF2021"], diagnostics);
  const experiments = content.attributes.get("experiments");
  if (experiments) diagnostics.push(refusal("experiments", "Remove the argument.", experiments.nameRange));
  return content;
}

function refuse({ type, header }: Block, diagnostics: Diagnostics): void {
  const advice = REFUSED.get(type);
  if (advice) diagnostics.push(withCode("unsupported-state-storage", refusal(`the ${type} block`, advice, header)));
}

function single([first, second]: readonly Block[], what: string, diagnostics: Diagnostics): Block | undefined {
  if (first && second) diagnostics.push(duplicate(`${what} configuration`, first.header, second.header));
  return first;
}

function decodeProviderMeta(blocks: readonly Block[], diagnostics: Diagnostics): Map<string, Body> {
  const bodies = new Map<string, Body>();
  for (const { labels, body, header } of blocks) {
    const [name = ""] = labels;
    const earlier = bodies.get(name);
    if (earlier) diagnostics.push(duplicate("provider_meta block", earlier.range, header));
    checkLocalName(name, header, diagnostics);
    bodies.set(name, body);
  }
  return bodies;
}
