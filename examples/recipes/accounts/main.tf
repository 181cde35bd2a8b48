variable "accounts" { type = set(string) }

provisioner "remote-exec" "account" {
  for_each    = var.accounts
  sudo        = true
  environment = { NAME = each.key }
  inline      = ["id \"$NAME\" 2> /dev/null || useradd \"$NAME\""]

  destroy {
    inline = ["userdel \"$NAME\""]
  }

  connection {
    host = terraform_data.web[0].output
    port = var.ssh_port
    user = var.ssh_user
  }
}
