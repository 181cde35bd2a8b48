// A configuration that hands secrets to every kind of step, and commands that are careless with them.

/** Prints its arguments' values whole, in two pieces and to standard error, and notes the processes that it can see. */
export const CARELESS = `
spill() {
  for name; do
    eval "text=\\$$name"
    printf '%s is %s\\n' "$name" "$text"
    printf 'on stderr: %s\\n' "$text" >&2
    rest=\${text#????????}
    printf 'split %s' "\${text%"$rest"}"; sleep 0.02; printf '%s\\n' "$rest"
  done
  ps -A -ww -o args= >> "$SEEN"
}`;

const ALL = "TOKEN LINES_ FLEETING GENERATED MINTED";
const KEPT = "TOKEN LINES_ GENERATED MINTED";

export function configuration(place: { host: string; port: number; user: string; keyPath: string; seen: string }) {
  return `
    variable "token" { sensitive = true }
    variable "lines" { sensitive = true }
    variable "fleeting" { ephemeral = true }
    variable "password" { ephemeral = true }
    variable "status" { default = 0 }
    variable "round" { default = 1 }

    resource "random_password" "generated" {
      length  = 24
      special = false
    }

    locals {
      prelude = "SEEN=${place.seen}; \${file("careless.sh")}"
      kept = {
        TOKEN     = var.token
        LINES_    = var.lines
        GENERATED = random_password.generated.result
        MINTED    = provisioner.mint.output.minted
      }
      all = merge(local.kept, { FLEETING = var.fleeting })
      assignments = join("\\n", [for name, text in local.all : "\${name}='\${text}'"])
    }

    provisioner "local-exec" "mint" {
      sensitive = true
      command   = "od -An -N12 -tx1 /dev/urandom | tr -d ' \\\\n' | tee $STEMFORM_OUTPUT/minted"
    }

    resource "terraform_data" "machine" {
      connection {
        host        = "${place.host}"
        port        = ${place.port}
        user        = "${place.user}"
        password    = var.password
        private_key = file("${place.keyPath}")
      }
      provisioner "remote-exec" {
        inline = [local.prelude, local.assignments, "spill ${ALL}"]
      }
    }

    resource "terraform_data" "nested" {
      triggers_replace = [var.round, var.token]
      provisioner "local-exec" {
        environment = local.all
        command     = "\${local.prelude}\\nspill ${ALL}; exit \${var.status}"
      }
      provisioner "remote-exec" {
        connection {
          host        = "${place.host}"
          port        = ${place.port}
          user        = "${place.user}"
          private_key = file("${place.keyPath}")
        }
        inline = ["echo \${var.token}"]
      }
    }

    provisioner "remote-exec" "remote" {
      resource    = terraform_data.machine
      triggers    = [var.round, var.token]
      environment = local.all
      retries     = 1
      retry_delay = "1ms"
      file {
        destination = "~/uploaded"
        content     = local.assignments
        mode        = "0600"
      }
      inline = [local.prelude, "spill ${ALL}", "cat ~/uploaded", "echo '\${var.token}' && (exit \${var.status})"]
      destroy {
        inline = [local.prelude, "spill ${KEPT}", "echo '\${var.token}' && test ! -e ~/refuse", "rm ~/uploaded"]
      }
    }

    provisioner "remote-exec" "terminal" {
      resource    = terraform_data.machine
      triggers    = var.round
      pty         = var.privileged
      sudo        = var.privileged
      environment = local.all
      inline      = "\${local.prelude}\\nspill ${ALL}\\nexit \${var.status}"
    }
    variable "privileged" { type = bool }

    provisioner "local-exec" "local" {
      triggers = var.round
      command  = "\${local.prelude}\\n\${local.assignments}\\nspill ${ALL}\\nexit \${var.status}"
      destroy { command = "echo '\${var.token}' '\${random_password.generated.result}'" }
    }

    verify "remote" {
      environment = local.all
      inline      = [local.prelude, "spill TOKEN FLEETING MINTED", "test ! -e ~/refuse"]
      timeout     = var.patience
      interval    = "1m"
      connection {
        host        = "${place.host}"
        port        = ${place.port}
        user        = "${place.user}"
        private_key = file("${place.keyPath}")
      }
    }
    variable "patience" { default = "1m" }

    output "token" {
      value     = local.kept
      sensitive = true
    }`;
}

/** Each kind of step that goes through sudo. The commands note every process's arguments and variables, and /tmp. */
export function sudoConfiguration(login: string, passwordPath: string) {
  return `
    locals {
      look = "(cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; find /tmp -type f -exec cat {} +) >>/srv/seen 2>&1 || :"
    }

    resource "terraform_data" "machine" {
      connection {
        ${login}
        sudo_password = file("${passwordPath}")
      }
    }

    provisioner "remote-exec" "root" {
      resource = terraform_data.machine
      sudo     = true
      file {
        destination = "/srv/uploaded"
        content     = "text"
      }
      inline = [local.look, "chmod 666 /srv/seen", "cat"]
      destroy { inline = [local.look, "echo undone by $(id -un)"] }
    }

    provisioner "remote-exec" "terminal" {
      resource   = terraform_data.machine
      depends_on = [provisioner.root]
      run_as     = "app"
      pty        = true
      inline     = [local.look, "timeout --foreground 0.2 cat || :"]
    }

    verify "root" {
      resource = terraform_data.machine
      sudo     = true
      inline   = [local.look]
    }`;
}
