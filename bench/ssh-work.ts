// The same two uploads and three commands, written for each tool.
import type { Hosts } from "../test/rig/sshd.ts";
import type { Files } from "./project.ts";

export const UPLOADS = { "app.conf": "workers = 4\n".repeat(100), "motd.txt": "Welcome\n" };
const COMMANDS = ["mkdir -p app", "cat app.conf motd.txt > app/joined", "echo done >> app/log"];

/** What each host's home folder holds afterwards. */
export const RESULT = { ...UPLOADS, "app/joined": Object.values(UPLOADS).join(""), "app/log": "done\n" };

const UPLOAD_ARGUMENTS = Object.keys(UPLOADS).map((name) => `source = "${name}"\ndestination = "${name}"`);
// OpenSSH's default key exchange costs many times that of the other tools, and would flatter them.
const SSH_OPTIONS = [
  "-F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
  "-o KexAlgorithms=curve25519-sha256",
].join(" ");

function machines({ hosts, user, privateKeyPath }: Hosts, provisioners: string): string {
  return `
resource "terraform_data" "host" {
  for_each = toset(${JSON.stringify(hosts.map((host) => host.address))})
  input    = each.key
  connection {
    host        = self.input
    port        = ${hosts[0]?.port}
    user        = "${user}"
    private_key = file("${privateKeyPath}")
  }
  ${provisioners}
}`;
}

export function stockFiles(hosts: Hosts): Files {
  const uploads = UPLOAD_ARGUMENTS.map((text) => `provisioner "file" {\n${text}\n}`);
  const commands = `provisioner "remote-exec" { inline = ${JSON.stringify(COMMANDS)} }`;
  return { ...UPLOADS, "main.tf": machines(hosts, [...uploads, commands].join("\n")) };
}

export function namedFiles(hosts: Hosts): Files {
  const provisioner = `
provisioner "remote-exec" "set_up" {
  resource = terraform_data.host
  ${UPLOAD_ARGUMENTS.map((text) => `file {\n${text}\n}`).join("\n")}
  inline = ${JSON.stringify(COMMANDS)}
}`;
  return { ...UPLOADS, "main.tf": machines(hosts, "") + provisioner };
}

export function ansibleFiles({ hosts, user, privateKeyPath }: Hosts): Files {
  const tasks = [
    ...Object.keys(UPLOADS).map((name) => ({ copy: { src: name, dest: `{{ home }}/${name}` } })),
    ...COMMANDS.map((cmd) => ({ shell: { cmd, chdir: "{{ home }}" } })),
  ];
  const variables = (home: string) => `home=${home} ansible_remote_tmp=${home}/.ansible`;
  return {
    ...UPLOADS,
    "play.yml": JSON.stringify([{ hosts: "all", gather_facts: false, tasks }]),
    inventory: hosts.map((host) => `${host.address}:${host.port} ${variables(host.home)}\n`).join(""),
    "ansible.cfg": `[defaults]
inventory = inventory
forks = ${hosts.length}
remote_user = ${user}
private_key_file = ${privateKeyPath}
host_key_checking = false
interpreter_python = auto_silent
[ssh_connection]
pipelining = true
control_path = %(directory)s/%%h
ssh_args = ${SSH_OPTIONS} -o ControlMaster=auto -o ControlPersist=60s
`,
  };
}

export function bareFiles({ hosts, user, privateKeyPath }: Hosts): Files {
  const uploads = Object.entries(UPLOADS).map(([name, text]) => `cat > ${name} <<'END'\n${text}END`);
  const logins = hosts.map(
    ({ address, port }) => `ssh ${SSH_OPTIONS} -i ${privateKeyPath} -p ${port} ${user}@${address} sh -e < steps &`,
  );
  return { steps: [...uploads, ...COMMANDS, ""].join("\n"), "all.sh": [...logins, "wait", ""].join("\n") };
}
