provisioner "local-exec" "playbook" {
  command = "ansible-playbook -i \"$(command -v stemform-inventory)\" ${path.module}/site.yml"

  triggers = {
    machines = terraform_data.web[*].id
    playbook = filesha256("${path.module}/site.yml")
  }
}
