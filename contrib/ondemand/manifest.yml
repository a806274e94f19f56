---
name: Wakeline
category: Interactive Apps
subcategory: Performance
role: batch_connect
icon: fa://chart-bar
description: |
  Shows the timeline of a GPU or MPI job. The trace is read on a compute node and stays on the cluster.
