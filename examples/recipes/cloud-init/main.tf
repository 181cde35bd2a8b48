provisioner "remote-exec" "cloud_init" {
  resource = terraform_data.web
  sudo     = true
  timeout  = "15m"
  retries  = 2
  inline   = ["cloud-init status --wait --long || [ $? = 2 ]"]
}

provisioner "remote-exec" "app" {
  resource   = terraform_data.web
  depends_on = [provisioner.cloud_init[count.index]]
  inline     = ["docker run --detach --restart=always nginx"]
}
