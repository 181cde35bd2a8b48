import type { BlockSchema } from "../../schema/schema.ts";
import type { Block, Body } from "../../syntax/tree.ts";
import type { Module } from "../model.ts";

export interface UpgradeContext {
  /** The module that the file belongs to. */
  readonly module: Module;
  /** By `formatName`, or `provider.NAME`. Undefined when the provider is not installed. */
  schemaOf(name: string): BlockSchema | undefined;
  /** What a `module` block calls, as it was before any upgrade. Undefined when it is not installed. */
  calledModule(name: string): Module | undefined;
}

/** A body, and what is known about where it stands. */
export interface Site {
  readonly body: Body;
  /** The types of the blocks around it, such as "resource.provisioner". "values" is the top of a variables file. */
  readonly place: string;
  /** Whether a provider decides what goes here. */
  readonly providerDefined: boolean;
  readonly schema: BlockSchema | undefined;
  /** The name of the `module` block whose body this is. */
  readonly call?: string | undefined;
}

const META_BLOCKS = ["lifecycle", "connection", "provisioner"];

export function sitesOf(body: Body, fileName: string, context: UpgradeContext): Site[] {
  const top: Site = {
    body,
    place: fileName.endsWith(".tfvars") ? "values" : "",
    providerDefined: false,
    schema: undefined,
  };
  const sites = [top];
  for (const site of sites) for (const block of site.body.blocks) sites.push(siteWithin(site, block, context));
  return sites;
}

export function isResource({ place }: Site): boolean {
  return ["resource", "data", "ephemeral", "check.data"].includes(place);
}

export function isMetaBlock(site: Site, type: string): boolean {
  return isResource(site) && META_BLOCKS.includes(type);
}

function siteWithin(outer: Site, { type, labels, body }: Block, context: UpgradeContext): Site {
  const site = {
    body,
    place: outer.place ? `${outer.place}.${type}` : type,
    providerDefined: false,
    schema: undefined,
  };
  if (site.place === "module") return { ...site, call: labels[0] };
  if (isResource(site) || site.place === "provider") {
    const name = (type === "resource" ? labels : [type, ...labels]).join(".");
    return { ...site, providerDefined: true, schema: context.schemaOf(name) };
  }
  if (!outer.providerDefined || isMetaBlock(outer, type)) return site;
  if (type === "content" && outer.place.endsWith(".dynamic")) return { ...outer, body, place: site.place };
  const nested = outer.schema?.blocks.get(type === "dynamic" ? (labels[0] ?? "") : type);
  return { ...site, providerDefined: true, schema: nested?.block };
}
