# The leader makes a token that only it and the workers ever see.
provisioner "remote-exec" "init" {
  resource  = aws_instance.leader
  sensitive = true
  inline = [
    "umask 077 && mkdir -p ~/cluster",
    "[ -s ~/cluster/token ] || od -An -N16 -tx1 /dev/urandom | tr -d ' ' > ~/cluster/token",
    "cp ~/cluster/token \"$STEMFORM_OUTPUT/token\"",
  ]
}

# One run for each worker. Adding a worker runs it on that one alone.
provisioner "remote-exec" "join" {
  resource    = aws_instance.worker
  environment = { TOKEN = provisioner.init.output.token }

  file {
    destination = "~/cluster/node.conf"
    content     = "name=${self.tags.Name}\nleader=${aws_instance.leader.private_ip}\n"
  }

  inline = ["umask 077 && echo \"$TOKEN\" > ~/cluster/token"]

  # Runs before the worker is terminated.
  destroy {
    inline = ["rm ~/cluster/token"]
  }
}

verify "joined" {
  resource = aws_instance.worker
  inline   = ["test -s ~/cluster/token"]
  timeout  = "30s"
}

# The leader lists its workers once all of them have passed.
provisioner "file" "members" {
  resource    = aws_instance.leader
  destination = "~/cluster/members"
  content     = join("", formatlist("%s\n", aws_instance.worker[*].private_ip))
  depends_on  = [verify.joined]
}

output "leader" {
  value = aws_instance.leader.private_ip
}

output "workers" {
  value = aws_instance.worker[*].private_ip
}
