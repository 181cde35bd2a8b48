provisioner "remote-exec" "post_launch" {
  resource = terraform_data.web
  inline   = ["bin/post-launch.sh"]

  file {
    source      = "${path.module}/post-launch.sh"
    destination = "bin/post-launch.sh"
    mode        = "0755"
  }
}
