#!/usr/bin/env bats
# Small data through kernel changes and power cuts. It runs on the host.
load ../lib/tierd

@test "a pool written by 6.1 gets its small files sorted out, through power cuts on stock and hinted kernels" {
  tests/vm/boot --keep "$scratch" stock-6.1 tests/vm/small-guest write
  exits 75 tests/vm/boot --keep "$scratch" stock-6.12 tests/vm/small-guest cut-in-balance
  exits 75 tests/vm/boot --keep "$scratch" stand-in tests/vm/small-guest cut-under-hints
  exits 75 tests/vm/boot --keep "$scratch" stock-6.12 tests/vm/small-guest cut-under-fence
  tests/vm/boot --keep "$scratch" stand-in tests/vm/small-guest finish
}
