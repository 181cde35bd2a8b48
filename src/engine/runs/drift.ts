import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { messageOf, warning } from "../../diagnostics/diagnostic.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { FileFacts, RecordedHost, RunRecord, Sudo } from "../../state/run-record.ts";
import { hostId, hostLabel } from "../hosts/connection.ts";
import { acceptsNewKey } from "../hosts/hosts.ts";
import { append, memo } from "../model/maps.ts";
import type { CommandServices } from "../model/services.ts";
import type { Connection } from "../ports/transport.ts";
import { saltedDigest } from "./inputs.ts";

export interface DriftedFile {
  readonly path: string;
  readonly difference: string;
}

/** A plain hash would let anyone with the state guess at a short secret. */
export function saltedFacts<T extends FileFacts>(facts: T, salt: string): T {
  return { ...facts, sha256: facts.sha256 && saltedDigest(salt, facts.sha256) };
}

export function difference(recorded: FileFacts, found: FileFacts): string | undefined {
  if (found.sha256 === undefined || recorded.sha256 === undefined) {
    if (found.sha256 === recorded.sha256) return undefined;
    return found.sha256 === undefined ? "is gone" : "has appeared";
  }
  const changes = [
    found.sha256 !== recorded.sha256 && "content changed",
    found.mode !== recorded.mode && `mode changed from ${recorded.mode} to ${found.mode}`,
    found.owner !== recorded.owner && `owner changed from ${recorded.owner} to ${found.owner}`,
  ];
  return changes.filter(Boolean).join(", ") || undefined;
}

const loginOf = (host: RecordedHost): string => JSON.stringify([host.user, hostId(host), host.key, host.proxyCommand]);
const questionOf = (path: string, sudo: Sudo): string => JSON.stringify([sudo, path]);

interface Uploaded {
  readonly file: FileFacts;
  readonly salt: string;
  /** The blocks that its run came after. */
  readonly dependencies: readonly string[];
}

/** Reads uploaded files again: all of a host's at once, whichever run asks first. */
export class DriftReader {
  private readonly questions = new Map<string, { path: string; sudo: Sudo }[]>();
  private readonly uploads = new Map<string, Uploaded[]>();
  private readonly answers = new Map<string, Promise<Map<string, FileFacts | undefined>>>();

  constructor(
    private readonly session: CommandServices,
    instances: Iterable<StoredInstance>,
  ) {
    for (const { address, current } of instances) {
      if (address.mode !== "provisioner" || !current) continue;
      const { host, files, salt, sudo } = decodeRun(current, address);
      if (!host) continue;
      const [login, id] = [loginOf(host), hostId(host)];
      for (const file of files) {
        if (file.tracked) append(this.questions, login, { path: file.path, sudo });
        append(this.uploads, `${id} ${file.path}`, { file, salt, dependencies: current.dependencies });
      }
    }
  }

  async drifted(
    address: InstanceAddress,
    record: RunRecord,
    tracked: ReadonlySet<string>,
    connection: (host: RecordedHost) => Promise<Connection>,
  ): Promise<DriftedFile[]> {
    const { host, salt, sudo } = record;
    const files = record.files.filter((file) => file.tracked && tracked.has(file.path));
    if (!host || files.length === 0) return [];
    const answers = await memo(this.answers, loginOf(host), () =>
      this.session.runSlots.hold(async () => this.ask(address, host, await connection(host))),
    );
    return files.flatMap((file) => {
      const found = answers.get(questionOf(file.path, sudo));
      const differs = found && difference(file, saltedFacts(found, salt));
      return differs && !this.isOverridden(address, host, file.path, found)
        ? { path: file.path, difference: differs }
        : [];
    });
  }

  /** Whether the file is as a later run left it. Otherwise the two would take turns at it for ever. */
  private isOverridden(address: InstanceAddress, host: RecordedHost, path: string, found: FileFacts): boolean {
    return (this.uploads.get(`${hostId(host)} ${path}`) ?? []).some(
      ({ file, salt, dependencies }) =>
        dependencies.includes(formatStatic(address)) && !difference(file, saltedFacts(found, salt)),
    );
  }

  private async ask(
    address: InstanceAddress,
    host: RecordedHost,
    connection: Connection,
  ): Promise<Map<string, FileFacts | undefined>> {
    const { context, diagnostics } = this.session;
    const questions = this.questions.get(loginOf(host)) ?? [];
    const facts = await this.session.watch({ id: undefined, kind: "refresh", address }, async () => {
      try {
        const knownKey = acceptsNewKey(context, connection) ? undefined : host.key;
        const options = { stock: false, once: true, knownKey, signal: context.signal };
        return await (await context.transport.connect(connection, options)).inspect(questions);
      } catch (cause) {
        const detail = `${hostLabel(connection)}: ${messageOf(cause)}\nThe plan assumes that the files on it are unchanged.`;
        diagnostics.push(warning("Uploaded files could not be checked for drift", detail));
        return [];
      }
    });
    return new Map(questions.map(({ path, sudo }, index) => [questionOf(path, sudo), facts?.[index]]));
  }
}
