- hosts: terraform_data_web
  gather_facts: false
  tasks:
    - name: Record this machine's address in Stemform
      ansible.builtin.raw: echo {{ inventory_hostname | quote }} > ~/configured
