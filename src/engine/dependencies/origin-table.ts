import { type Origins, summarising } from "../evaluate/origins/origins.ts";
import type { OriginTable, StoredOrigins } from "../model/member.ts";

/** Collects the origins that a plan keeps. */
export class OriginTableBuilder implements OriginTable {
  readonly parts: StoredOrigins[] = [];
  readonly values = new Map<string, number>();
  readonly provisioners = new Map<string, number>();
  readonly identities = new Map<string, number>();
  private readonly indexes = new Map<Origins, number>();

  add(what: "values" | "provisioners" | "identities", id: string, origins: Origins): void {
    if (hasInstances(origins)) this[what].set(id, this.indexOf(origins));
  }

  finish(): OriginTable {
    const { parts, values, provisioners, identities } = this;
    return { parts, values, provisioners, identities };
  }

  private indexOf(origins: Origins): number {
    let index = this.indexes.get(origins);
    if (index === undefined) {
      const { origin, known } = origins;
      const parts = origins.parts.filter(hasInstances).map((part) => this.indexOf(part));
      const instance = origin?.kind === "instance" ? origin.block.instance(origin.key) : undefined;
      index = this.parts.push({ instance, parts, known }) - 1;
      this.indexes.set(origins, index);
    }
    return index;
  }
}

const hasInstances = summarising<boolean>((origin, parts) => origin?.kind === "instance" || parts.includes(true));
