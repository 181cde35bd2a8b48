import type { TestResult } from "../../api/test.ts";
import type { TestFile } from "../../config/tests/model.ts";
import type { ProviderCatalog } from "../../engine/ports/provider.ts";
import type { TestEvent } from "../../engine/testing/model.ts";
import type { Holding } from "../test-holdings.ts";

/** How `stemform test` is shown: as text, or as a `-json` stream. */
export interface TestView {
  start(files: readonly TestFile[]): void;
  event(event: TestEvent, providers: ProviderCatalog): Promise<void>;
  /** The process is about to leave without cleaning up. */
  abandoned(file: TestFile, holdings: readonly Holding[]): void;
  end(result: TestResult): void;
}
