import { fail } from "../diagnostics/diagnostic.ts";

/** With this variable OpenTofu encrypts states and plans, and we would write them in clear text. */
export function refuseEncryption(environment: NodeJS.ProcessEnv): void {
  if (!environment.TF_ENCRYPTION?.trim()) return;
  fail(
    "Unsupported feature: TF_ENCRYPTION",
    "Stemform can neither read nor write an encrypted state or plan. Use the encryption of the state's storage, and unset TF_ENCRYPTION.",
  );
}
