import { formatInstance } from "../../addresses/address.ts";
import { memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";

/** Enough to tell a list from a reference to one other member. */
const MOST_COUNTED = 3;

/** The first few members that an operation's values come from. */
export class MembersRead<Member> {
  private readonly ofPart = new Map<number, readonly Member[]>();

  constructor(
    private readonly plan: Plan,
    private readonly onlyUnknown: boolean,
    private readonly memberAt: (id: string) => Member | undefined,
  ) {}

  by({ task }: Operation): readonly Member[] {
    const id =
      "change" in task ? formatInstance(task.change.address) : "key" in task && task.block.instanceId(task.key);
    const index = id ? this.plan.origins.values.get(id) : undefined;
    return index === undefined ? [] : this.inPart(index);
  }

  private inPart(index: number): readonly Member[] {
    return memo(this.ofPart, index, () => {
      const { instance, parts = [], known } = this.plan.origins.parts[index] ?? {};
      if (known && this.onlyUnknown) return [];
      const own = instance && this.memberAt(formatInstance(instance));
      return own ? [own] : [...new Set(parts.flatMap((part) => this.inPart(part)))].slice(0, MOST_COUNTED);
    });
  }
}
