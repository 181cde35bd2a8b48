import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { type FileFacts, type RecordedHost, type RunRecord, type Sudo, uploadHost } from "../../state/run-record.ts";
import { hostId } from "../hosts/connection.ts";
import { append, memo } from "../model/maps.ts";
import type { CommandServices } from "../model/services.ts";
import { ConnectError, type Connection, type Upload } from "../ports/transport.ts";
import type { HostReader } from "./host-reader.ts";
import { saltedDigest } from "./inputs.ts";

export interface DriftedFile {
  readonly found: FileFacts;
  readonly difference: string;
  readonly recorded: FileFacts;
}

/** The way to a host, and the key that it must show. */
export interface Reached {
  readonly connection: Connection;
  readonly key: string | undefined;
}

type Answers = ReadonlyMap<string, FileFacts | undefined>;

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

/** The paths of the files whose mode or owner has drifted, where the uploads do not say what it should be. */
export function unrestored(drifted: readonly DriftedFile[], uploads: readonly Upload[]): string[] {
  const byPath = new Map(uploads.map((upload) => [upload.destination, upload]));
  return drifted.flatMap(({ found, recorded }) => {
    const { mode, owner, group } = byPath.get(found.path) ?? {};
    const [was, now] = [recorded.owner?.split(":"), found.owner?.split(":")];
    const stays =
      (found.mode !== recorded.mode && !mode) || (was?.[0] !== now?.[0] && !owner) || (was?.[1] !== now?.[1] && !group);
    return stays && found.sha256 !== undefined && recorded.sha256 !== undefined ? found.path : [];
  });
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
  private readonly answers = new Map<string, Promise<Answers | undefined>>();

  constructor(
    private readonly session: CommandServices,
    private readonly reader: HostReader,
    instances: Iterable<StoredInstance>,
  ) {
    for (const { address, current } of instances) {
      if (address.mode !== "provisioner" || !current) continue;
      const record = decodeRun(current, address);
      const { files, salt, sudo } = record;
      const host = uploadHost(record);
      if (!host) continue;
      const [login, id] = [loginOf(host), hostId(host)];
      for (const file of files) {
        if (file.tracked) append(this.questions, login, { path: file.path, sudo });
        append(this.uploads, `${id} ${file.path}`, { file, salt, dependencies: current.dependencies });
      }
    }
  }

  /** `isShown` says that the run has a step of its own in the progress already. */
  async drifted(
    address: InstanceAddress,
    record: RunRecord,
    files: readonly FileFacts[],
    reached: Reached,
    isShown: boolean,
  ): Promise<DriftedFile[]> {
    const { salt, sudo } = record;
    const host = uploadHost(record);
    if (!host || files.length === 0) return [];
    const { session } = this;
    const ask = (): Promise<Answers> => this.ask(host, reached);
    const answers = await memo(this.answers, loginOf(host), () =>
      session.runSlots.hold(() => (isShown ? ask() : session.watch({ id: undefined, kind: "refresh", address }, ask))),
    );
    return files.flatMap((file) => {
      const found = answers?.get(questionOf(file.path, sudo));
      const differs = found && difference(file, saltedFacts(found, salt));
      return differs && !this.isOverridden(address, host, file.path, found)
        ? { found, recorded: file, difference: differs }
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

  private async ask(recorded: RecordedHost, { connection, key }: Reached): Promise<Answers> {
    const questions = this.questions.get(loginOf(recorded)) ?? [];
    const host = await this.reader.reach(connection, key);
    const facts = host instanceof ConnectError ? host.message : await host.inspect(questions).catch(messageOf);
    if (typeof facts !== "string")
      return new Map(questions.map(({ path, sudo }, index) => [questionOf(path, sudo), facts[index]]));
    this.reader.noteUnread(connection, "files", facts);
    return new Map();
  }
}
