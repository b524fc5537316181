#!/usr/bin/env bats
# The loops that take space to make the kernel open a chunk, while the pool changes under them.
load ../lib/files

# hold_at_piece NUMBER COMMAND...: until $scratch/calls.go exists
hold_at_piece() {
  faulty wait fallocate "$1"
  in_background "${faulty[@]}" "${@:2}" &>>"$scratch/log"
  eventually 60 awk "END {exit NR < $1}" "$scratch/calls"
}

pieces() { wc -l <"$scratch/calls"; }

# one_file_pool HDD_SIZE SSD_SIZE: with one small file to promote
one_file_pool() {
  make_pool raid1/raid1 "hdd:$1" "hdd:$1"
  short_chunks
  fast=$pool/kept/fast
  random_file 100K "$fast/file"
  sync -f "$pool"
  add_disks "ssd:$2" "ssd:$2"
  remember_pool
  manage 'data: {settle_time: 1s}'
  tierd apply >/dev/null
}

@test "the opener stops at the chunk that it needs, although a small-file writer shares it on roomy SSDs" {
  one_file_pool 16G 64G
  # A little past the room in the chunks that are there.
  hold_at_piece $(($(<"$sysfs/allocation/data/total_bytes") / 2 ** 17 + 100)) promote "$fast"
  workload sources "$pool/writer" 8
  sync -f "$pool"
  on_ssds "$pool/writer"
  touch "$scratch/calls.go"
  wait "$job"
  same "$(tierd history "$pool" --json | jq '[.events[] | select(.kind == "open") | .numbers.chunks] | max')" 1
  on_ssds "$fast"
  unharmed
}

@test "the opener stops when asked, and gives its space back" {
  one_file_pool 256G 32G
  used=$(data_used)
  hold_at_piece 5 promote "$fast"
  kill -TERM "$job"
  sleep 0.5
  touch "$scratch/calls.go"
  wait "$job" || true
  same "$(pieces)" 5
  same "$(data_used)" "$used"
  unharmed
}

@test "a chunk that takes the address of a deleted one is known as new" {
  one_file_pool 256G 32G
  allocate_file doomed 2
  last=$(chunks 'DATA|METADATA|SYSTEM' | awk 'END {print $1}')
  hold_at_piece 1 promote "$fast"
  delete_and_free "$pool/doomed"
  touch "$scratch/calls.go"
  wait "$job"
  on_ssds "$fast"
  same "$(chunks DATA | grep -c ' 3:')" 1
  holds "$(chunks DATA | awk '/ 3:/ {print $1}') <= $last"
  unharmed
}

@test "an audit beside a busy writer finds nothing to tell" {
  small_pool 20
  in_background workload churn "$pool/churn" 600 0
  writer=$job
  in_background workload commit "$pool" 600 5
  run tierd apply
  finish "$job"
  finish "$writer"
  says "$output" 'moved'
  same "$(grep -c 'the kernel recorded' <<<"$output")" 0
  [[ ! -e /run/tierd-locks/$uuid.audit ]]
}
