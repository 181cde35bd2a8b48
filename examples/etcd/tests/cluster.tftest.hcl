# stemform test. The machines are mocked, so no command runs and no host is contacted.
mock_provider "restapi" {
  mock_resource "restapi_object" {
    defaults = { api_data = { address = "192.0.2.1" } }
  }
}

override_provisioner {
  target = module.cluster.provisioner.member
  output = { cluster = "ETCD_INITIAL_CLUSTER_STATE=existing" }
}

variables {
  cloud = "http://cloud.invalid"
  ssh   = { user = "admin", key_file = "tests/no-key", bastion_host = "bastion.invalid" }
}

run "forms" {
  assert {
    condition     = keys(output.endpoints) == ["a", "b", "c"] && output.endpoints.a == "https://192.0.2.1:2379"
    error_message = "Each member needs an endpoint."
  }
}

run "a_release_restarts_every_member_and_adds_none_again" {
  variables {
    release = "3.5"
  }

  assert {
    condition     = alltrue([for name, runs in output.runs : runs.server != run.forms.runs[name].server])
    error_message = "Every member must restart."
  }

  assert {
    condition     = alltrue([for name, runs in output.runs : runs.member == run.forms.runs[name].member])
    error_message = "A live member must not be added again."
  }
}

run "growing_leaves_the_members_alone" {
  variables {
    release = "3.5"
    members = ["a", "b", "c", "d", "e"]
  }

  assert {
    condition = length(output.runs) == 5 && alltrue([
      for name, runs in run.a_release_restarts_every_member_and_adds_none_again.runs : output.runs[name] == runs
    ])
    error_message = "Only the new members may run anything."
  }
}

run "a_new_machine_joins_afresh" {
  variables {
    image = "debian-2"
  }

  assert {
    condition     = alltrue([for name, runs in output.runs : runs.member != run.forms.runs[name].member])
    error_message = "Each replaced machine must be added to the cluster."
  }
}
