variable "db_port" { default = 8400 }
variable "patience" { default = "2m" }

provisioner "remote-exec" "database" {
  resource = terraform_data.db
  inline   = ["node db.mjs ${self.output} ${var.db_port} > db.log 2>&1 &", "echo $! > db.pid"]

  file {
    source      = "${path.module}/db.mjs"
    destination = "db.mjs"
  }

  destroy {
    inline     = ["kill $(cat db.pid)"]
    on_failure = continue
  }
}

verify "database" {
  resource = terraform_data.db
  timeout  = var.patience

  http {
    url = "http://${self.output}:${var.db_port}/"
  }
}

provisioner "file" "web" {
  resource    = terraform_data.web
  depends_on  = [verify.database]
  content     = "databases=${join(",", terraform_data.db[*].output)}\n"
  destination = "web.conf"
}
