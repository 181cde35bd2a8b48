import type { Evaluator } from "../../evaluate/evaluator.ts";
import type { DelegateSetting } from "../../hosts/delegates.ts";
import type { ChangeServices } from "../../model/services.ts";
import type { StateRecorder } from "../../model/state-recorder.ts";

/** Sees each instance as the state has it at this moment of an apply, and one that is yet to be made as planned. */
export class PresentValues {
  private evaluator: Evaluator | undefined;

  constructor(
    private readonly session: ChangeServices,
    private readonly recorder: StateRecorder,
    private readonly planned: Evaluator,
  ) {}

  now(): ReturnType<DelegateSetting["now"]> {
    const { planned, recorder, session } = this;
    this.evaluator ??= planned.quietCopy(
      (block, key) =>
        session.storedValue(recorder.writer.state.instances.get(block.instanceId(key))) ??
        planned.blockAt(block.address)?.value(key),
    );
    return { state: recorder.writer.state, evaluator: this.evaluator };
  }

  forget(): void {
    this.evaluator = undefined;
  }
}
