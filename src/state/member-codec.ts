import type { Json } from "../values/json.ts";
import type { Fields } from "./fields.ts";
import type { RecordedMember } from "./run-record.ts";

export function memberFields(member: RecordedMember): Record<string, Json | undefined> {
  return {
    name: member.name,
    machine: member.machine,
    follows_machine: member.followsMachine,
    host: member.host,
    host_machine: member.hostMachine,
    paced_with: member.pacedWith,
    rolled: member.rolled || undefined,
    succeeds: member.succeeds || undefined,
    owns: member.owns?.length ? [...member.owns] : undefined,
    guessed: member.guessed || undefined,
  };
}

export function readMember(fields: Fields): RecordedMember {
  return {
    name: fields.text("name"),
    machine: fields.optionalText("machine"),
    followsMachine: fields.flag("follows_machine"),
    host: fields.optionalText("host"),
    hostMachine: fields.optionalText("host_machine"),
    pacedWith: fields.optionalText("paced_with"),
    rolled: fields.flag("rolled") || undefined,
    succeeds: fields.flag("succeeds") || undefined,
    owns: fields.raw("owns") === undefined ? undefined : fields.texts("owns"),
    guessed: fields.flag("guessed") || undefined,
  };
}

/** The member after instances have moved. `renamed` gives the present address for any former one. */
export function renameInMember(member: RecordedMember, renamed: (id: string) => string): RecordedMember {
  const { name, machine, hostMachine, pacedWith, owns } = member;
  return {
    ...member,
    name: renamed(name),
    machine: machine && renamed(machine),
    hostMachine: hostMachine && renamed(hostMachine),
    pacedWith: pacedWith && renamed(pacedWith),
    owns: owns?.map(renamed),
  };
}

export function addressesInMember({ name, machine, hostMachine, pacedWith, owns = [] }: RecordedMember): string[] {
  return [name, machine, hostMachine, pacedWith, ...owns].filter((id) => id !== undefined);
}
