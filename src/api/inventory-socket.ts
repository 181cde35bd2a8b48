import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import type { InventoryHost } from "../engine/model/context.ts";

type Answer = { readonly hosts: readonly InventoryHost[] } | { readonly error: string };

export interface InventoryServer {
  readonly environment: ReadonlyMap<string, string>;
  close(): Promise<void>;
}

/** A socket's path may be about 100 bytes long. */
const LONGEST_FOLDER = 60;

/** Answers every connection with the hosts so far. Only this user can reach the socket's folder. */
export async function serveInventory(
  hosts: () => Promise<readonly InventoryHost[]>,
  workingDirectory: string,
): Promise<InventoryServer> {
  const folder = mkdtempSync(join(Buffer.byteLength(tmpdir()) > LONGEST_FOLDER ? "/tmp" : tmpdir(), "stemform-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.on("exit", remove);
  const path = join(folder, "inventory");
  const server = createServer(async (socket) => {
    socket.on("error", () => socket.destroy()).unref();
    const answer: Answer = await hosts().then(
      (found) => ({ hosts: found }),
      (cause: unknown) => ({ error: messageOf(cause) }),
    );
    socket.end(JSON.stringify(answer));
  });
  await once(server.listen(path).unref(), "listening");
  return {
    environment: new Map([
      ["STEMFORM_INVENTORY", path],
      ["STEMFORM_DIRECTORY", workingDirectory],
    ]),
    async close(): Promise<void> {
      server.close();
      process.off("exit", remove);
      remove();
    },
  };
}

/** Undefined when that apply has ended, as for a daemon that it started. */
export async function askInventory(path: string): Promise<readonly InventoryHost[] | undefined> {
  let text = "";
  try {
    for await (const chunk of connect(path).setEncoding("utf8")) text += chunk;
  } catch {
    return undefined;
  }
  if (text === "") return undefined;
  const answer: Answer = JSON.parse(text);
  return "hosts" in answer ? answer.hosts : fail("The running apply cannot list its hosts", answer.error);
}
