/** Every Terraform 0.11 form, with numbered comments that an upgrade must keep. */
export const OLD = `# note 1
variable "app_version" {
  type    = "string" # note 2
  default = "1"
}

variable "commands" {
  type    = "list"
  default = ["echo one >> log", "echo two >> log"]
}

variable "zones" {
  type = "map"
  default { # note 3
    "eu west" = "a"
  }
}

variable "shell" {
  default = ["sh", "-c"]
}

resource "null_resource" "single" {
  count = 1
  triggers {
    # note 4
    "name/\${var.app_version}" = "\${lookup(var.zones, "eu west")}"
    "plain"                   = "\${join(",", list("a", "b"))}"
  }
  lifecycle = { ignore_changes = ["*"], create_before_destroy = true } // note 5
}

resource "null_resource" "app" {
  depends_on = "\${var.app_version}" # note 6
  provisioner "local-exec" {
    interpreter = ["\${var.shell}"] # note 7
    command     = "echo $WORD >> log"
    environment {
      WORD = "made"
    }
    on_failure = "continue"
  }
  provisioner "local-exec" {
    when    = "destroy"
    command = "echo gone >> log"
  }
}

resource "null_resource" "remote" {
  count      = 0
  provider   = "null"
  depends_on = ["null_resource.app" /* note 8 */]
  connection = {
    "host"   = "127.0.0.1", # note 9
    key_file = "\${path.module}/main.tf"
  }
  provisioner "remote-exec" {
    inline = <<EOT
echo one
echo two
EOT
  }
  provisioner "remote-exec" {
    inline = ["\${var.commands}", "echo three"]
  }
  lifecycle {
    ignore_changes = ["triggers.%"]
  }
}

output "triggers" {
  value = "\${null_resource.single.triggers}"
}

output "map" {
  value = "\${map(
    "k", list("v"), # note 10
    var.app_version, list("w", "x"),
  )}"
}

output "nested" {
  value = ["\${var.commands}"]
}
`;
