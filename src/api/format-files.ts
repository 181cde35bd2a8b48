import { chmodSync, readdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, join, normalize, relative, resolve } from "node:path";
import { compareText } from "../addresses/text-order.ts";
import { isIgnoredFile } from "../config/module-files.ts";
import { type Diagnostics, error, messageOf } from "../diagnostics/diagnostic.ts";

const FORMATTABLE = /\.(?:tf|tofu|tfvars|tftest\.hcl|tofutest\.hcl|tfmock\.hcl|tfquery\.hcl)$/;

/** The files that a target of `fmt` stands for, by their paths from the working directory. */
export function formattableFiles(
  target: string,
  workingDirectory: string,
  recursive: boolean,
  diagnostics: Diagnostics,
): string[] {
  const within = (directory: string): string[] =>
    readdirSync(resolve(workingDirectory, directory), { withFileTypes: true })
      .filter(({ name }) => !isIgnoredFile(name))
      .sort((left, right) => compareText(left.name, right.name))
      .flatMap((entry) => {
        const path = join(directory, entry.name);
        if (entry.isDirectory()) return recursive ? within(path) : [];
        return FORMATTABLE.test(path) ? [path] : [];
      });
  const path = isAbsolute(target) ? relative(workingDirectory, target) : normalize(target);
  try {
    const stats = statSync(resolve(workingDirectory, path), { throwIfNoEntry: false });
    if (stats?.isDirectory()) return within(path);
    if (stats && FORMATTABLE.test(path)) return [path];
    diagnostics.push(
      stats
        ? error(`Cannot format ${path}`, "fmt takes .tf, .tofu, .tfvars and test files. It leaves JSON alone.")
        : error(`No file or directory at ${path}`, "Check the path."),
    );
  } catch (cause) {
    diagnostics.push(error(`Cannot read ${path}`, messageOf(cause)));
  }
  return [];
}

/** Goes through a new file, so that a full disk cannot leave half a configuration. Keeps links and permissions. */
export function rewriteFile(path: string, workingDirectory: string, bytes: Uint8Array, diagnostics: Diagnostics): void {
  let staged: string | undefined;
  try {
    const real = realpathSync(resolve(workingDirectory, path));
    staged = `${real}.${process.pid}.tmp`;
    writeFileSync(staged, bytes, { mode: 0o600 });
    chmodSync(staged, statSync(real).mode);
    renameSync(staged, real);
  } catch (cause) {
    if (staged) rmSync(staged, { force: true });
    diagnostics.push(error(`Failed to write ${path}`, `It is unchanged. ${messageOf(cause)}`));
  }
}
