variable "shared_folder" { default = "/mnt/cluster/members" }

provisioner "remote-exec" "join" {
  resource    = terraform_data.web
  working_dir = var.shared_folder
  timeout     = "10m"
  inline = [
    "touch ${self.output}",
    "until [ $(ls | wc -l) -ge ${length(var.web_hosts)} ]; do sleep 1; done",
  ]
}
