#!/usr/bin/env bats
# For a kernel that was built without tracing.
load ../lib/files

@test "hot says why it cannot watch, and the daemon still moves a fast folder" {
  fast_pool
  exits 1 tierd hot "$pool" --for 1s
  says "$output" CONFIG_FTRACE
  says "$(tierd init "$pool")" 'small: true hot: false'
  manage 'data: {fast: [kept/fast], hot: true, settle_time: 1s}'
  start_daemon
  eventually 120 on_ssds "$fast"
  says "$(tierd status "$pool")" CONFIG_FTRACE
  stop_daemon
  metadata_on 3 4
  on_hdds "$other"
  unharmed
}
