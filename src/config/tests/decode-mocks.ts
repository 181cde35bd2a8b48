import { join } from "node:path";
import { formatTarget, type Target } from "../../addresses/address.ts";
import { compareText } from "../../addresses/text-order.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { targetOf } from "../../syntax/addresses.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import { parseFile } from "../../syntax/parse.ts";
import { staticExpression } from "../../syntax/static.ts";
import type { Attribute, Block } from "../../syntax/tree.ts";
import { checkName, constantString, duplicate, keyword, shape } from "../decode/arguments.ts";
import { checkLocalName } from "../decode/provider.ts";
import { isIgnoredFile } from "../module-files.ts";
import type { ConfigReader } from "../reader.ts";
import type { MockData, MockValues, Override, Overrides, TestProvider } from "./model.ts";

/** For each type of block: what it may aim at, and the argument that holds its values. */
const OVERRIDE_KINDS = new Map([
  ["override_resource", { mode: "managed", noun: "a resource", argument: "values" }],
  ["override_data", { mode: "data", noun: "a data source", argument: "values" }],
  ["override_module", { mode: "module", noun: "a module", argument: "outputs" }],
  ["override_provisioner", { mode: "provisioner", noun: "a named provisioner", argument: "output" }],
]);

export const OVERRIDE_BLOCKS = Object.fromEntries([...OVERRIDE_KINDS.keys()].map((type) => [type, 0]));

const MOCK_BLOCKS = { mock_resource: 1, mock_data: 1, override_resource: 0, override_data: 0 };
const MOCK_FILE = shape([], MOCK_BLOCKS);
// OpenTofu's for_each decides nothing here: one mock answers for every key.
const MOCK_PROVIDER = shape(["alias", "source", "override_during", "for_each"], MOCK_BLOCKS);
const MOCK_TYPE = shape(["defaults", "override_during"]);

export function decodeOverrides({ blocks }: BodyContent, diagnostics: Diagnostics, duringPlan = false): Overrides {
  const overrides = new Map<string, Override>();
  for (const { type, body, header } of blocks) {
    const kind = OVERRIDE_KINDS.get(type);
    if (!kind) continue;
    const timing = kind.mode === "provisioner" ? [] : ["override_during"];
    const expected = shape(["target", kind.argument, ...timing], {}, { required: ["target"] });
    const { attributes } = bodyContent(body, expected, diagnostics);
    const written = attributes.get("target");
    if (!written) continue;
    const target = targetOf(staticExpression(written.expression));
    if (!target || modeOf(target) !== kind.mode) {
      const detail = `The target of ${type} is the address of ${kind.noun}, without quotes and with constant keys.`;
      diagnostics.push(error("Invalid override target", detail, written.range));
      continue;
    }
    const values = decodeValues(attributes, kind.argument, header, duringPlan, diagnostics);
    addOnce(overrides, formatTarget(target), { ...values, target, targetRange: written.range }, type, diagnostics);
  }
  return overrides;
}

function modeOf(target: Target): string {
  return target.kind === "module" ? "module" : target.mode;
}

function decodeValues(
  attributes: ReadonlyMap<string, Attribute>,
  argument: string,
  range: Range,
  duringPlan: boolean,
  diagnostics: Diagnostics,
): MockValues {
  const during = keyword(attributes.get("override_during"), ["plan", "apply"], diagnostics);
  return { values: attributes.get(argument)?.expression, duringPlan: during ? during === "plan" : duringPlan, range };
}

export function addOnce<T extends { readonly range: Range }>(
  map: Map<string, T>,
  key: string,
  item: T,
  blockType: string,
  diagnostics: Diagnostics,
): void {
  const earlier = map.get(key);
  if (earlier) diagnostics.push(duplicate(`${blockType} block`, earlier.range, item.range));
  else map.set(key, item);
}

export function decodeMockProvider(
  { labels: [name = ""], body, header }: Block,
  reader: ConfigReader,
  diagnostics: Diagnostics,
): TestProvider {
  checkLocalName(name, header, diagnostics);
  const content = bodyContent(body, MOCK_PROVIDER, diagnostics);
  const { attributes } = content;
  const alias = constantString(attributes.get("alias"), diagnostics);
  if (alias !== undefined) checkName("provider alias", alias, header, diagnostics);
  const duringPlan = keyword(attributes.get("override_during"), ["plan", "apply"], diagnostics) === "plan";
  const own = decodeMockData(content, duringPlan, diagnostics);
  const blocks = blocksInSource(attributes.get("source"), reader, diagnostics);
  const shared = decodeMockData({ ...content, blocks }, duringPlan, diagnostics);
  return {
    kind: "mock",
    name,
    alias,
    defaults: new Map([...shared.defaults, ...own.defaults]),
    overrides: new Map([...shared.overrides, ...own.overrides]),
    range: header,
  };
}

function decodeMockData(content: BodyContent, duringPlan: boolean, diagnostics: Diagnostics): MockData {
  const defaults = new Map<string, MockValues>();
  for (const { type, labels, body, header } of content.blocks) {
    if (type !== "mock_resource" && type !== "mock_data") continue;
    const { attributes } = bodyContent(body, MOCK_TYPE, diagnostics);
    const values = decodeValues(attributes, "defaults", header, duringPlan, diagnostics);
    addOnce(defaults, `${type === "mock_data" ? "data." : ""}${labels[0]}`, values, type, diagnostics);
  }
  return { defaults, overrides: decodeOverrides(content, diagnostics, duringPlan) };
}

/** The blocks of every `.tfmock.hcl` file in the folder that `source` names. */
function blocksInSource(source: Attribute | undefined, reader: ConfigReader, diagnostics: Diagnostics): Block[] {
  const folder = constantString(source, diagnostics);
  if (folder === undefined) return [];
  const names = reader.list(folder);
  if (!names) {
    const detail = `${folder} does not exist or cannot be read. Name a folder of .tfmock.hcl files, starting from the root module's.`;
    diagnostics.push(error("Failed to read mock data directory", detail, source?.expression.range));
  }
  return (names ?? [])
    .filter((name) => /\.tfmock\.(?:hcl|json)$/.test(name) && !isIgnoredFile(name))
    .sort(compareText)
    .flatMap((name) => {
      const body = parseFile(reader.read(join(folder, name), diagnostics), diagnostics);
      return bodyContent(body, MOCK_FILE, diagnostics).blocks;
    });
}
