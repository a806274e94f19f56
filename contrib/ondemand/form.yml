---
cluster: "my_cluster"
form:
  - input
  - baseline
  - bc_account
  - bc_queue
  - bc_num_hours
  - cores
  - portal
  - setup
  - bind
attributes:
  # Set these three, and `cluster` above, for your site. Users do not see them.
  # The name of the portal in the browser's address bar.
  portal: "ondemand.example.edu"
  # Shell code that puts `wakeline` on PATH, such as "module load wakeline".
  setup: ""
  # The node's address to listen on. The portal must be able to reach it.
  bind: "0.0.0.0"

  input:
    label: "Trace"
    help: "A file, a folder or a glob. A relative path starts in your home folder."
    required: true
    display: true
  baseline:
    label: "Compare with"
    help: "An earlier run, to show above this one. Leave it empty to see one run."
  bc_num_hours:
    value: 2
  cores:
    widget: "number_field"
    label: "Cores"
    value: 4
    min: 1
    max: 16
