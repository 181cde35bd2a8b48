variable "web_hosts" { type = list(string) }
variable "db_hosts" { default = [] }
variable "ssh_user" { default = "admin" }
variable "ssh_port" { default = 22 }

resource "terraform_data" "web" {
  count            = length(var.web_hosts)
  input            = var.web_hosts[count.index]
  triggers_replace = var.web_hosts[count.index]

  connection {
    host = self.output
    port = var.ssh_port
    user = var.ssh_user
  }
}

resource "terraform_data" "db" {
  count            = length(var.db_hosts)
  input            = var.db_hosts[count.index]
  triggers_replace = var.db_hosts[count.index]

  connection {
    host = self.output
    port = var.ssh_port
    user = var.ssh_user
  }
}
