# shellcheck shell=bash
# What btrfs-progs says of the pool. Nothing here asks tierd.

fail() {
  echo "$*" >&2
  return 1
}

same() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }

# says TEXT PART: line breaks and indents count as one space
says() { [[ $(tr -s ' \n' ' ' <<<"$1") == *"${2:?}"* ]] || fail "expected '$2' in: $1"; }

# holds 'A < B'
holds() { awk "BEGIN {exit !($1)}" || fail "not so: $1"; }

# eventually SECONDS COMMAND...: the limit is a guard against hanging, and no speed target
eventually() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS <= deadline)) || { "$@" && return || fail "never came true: $*" || return; }
    sleep 0.1
  done
}

# holders 'Metadata|System' or Data: the devids that hold such chunks
holders() {
  btrfs device usage --raw "$pool" | awk -v kind="^($1)," '/, ID: / {id = $NF} $1 ~ kind && !seen[id]++ {print id}' |
    sort -n | paste -sd ' '
}
metadata_on() { same "$(holders 'Metadata|System')" "$*"; }
data_on() { same "$(holders Data)" "$*"; }

sizes() { btrfs filesystem show --raw "$pool" | awk '$1 == "devid" {printf "%s:%s ", $2, $4}'; }
sizes_are() { same "$(sizes)" "$1"; }
is_fenced() { [[ $(sizes) != "$sizes_before" ]]; }
free_gib() { df --output=avail -BG "$pool" | tr -dc 0-9; }

# `df` learns of allocations at a commit, so this forces one before each look.
watch_free_space() { while btrfs filesystem sync "$pool" && sleep 0.02; do echo "$(free_gib) GiB"; done; }
lowest_in() { awk 'NR == 1 || $1 < least {least = $1} END {print least}' "$1"; }

# chunks DATA|METADATA|SYSTEM: a line per chunk, with its start and its DEVID:OFFSET stripes
chunks() {
  btrfs filesystem sync "$pool"
  blockdev --flushbufs "${disks[@]}"
  btrfs inspect-internal dump-tree --noscan -t chunk "${disks[@]}" | awk -v kind="^($1)" '
    /CHUNK_ITEM.*itemoff/ {if (line) print line; line = ""; start = $6 + 0 == 0 ? 0 : substr($6, 1, length($6) - 1)}
    $1 == "length" && $8 ~ kind {line = start}
    $1 == "stripe" && line {line = line " " $4 ":" $6}
    END {if (line) print line}'
}

# share_on 'DEVID...' PATH...: by FIEMAP, the percentage of the files' bytes that lie on those devices and no other
share_on() {
  { chunks DATA && echo && find "${@:2}" -type f -exec filefrag -eb1 {} +; } | awk -v ids=" $1 " '
    !NF {files = 1}
    !files {start[++n] = $1; on[n] = 1; for (i = 2; i <= NF; i++) on[n] *= index(ids, " " int($i) " ") > 0}
    files && $1 ~ /^[0-9]+:/ && !/inline/ {
      gsub(/[.:]/, " ")
      for (i = n; start[i] > $4 + 0; i--);
      all += $6; there += on[i] * $6
    }
    END {printf "%.2f\n", 100 * there / all}'
}

sectors_written() { for disk in "${disks[@]}"; do awk '{print $7}' "/sys/class/block/${disk#/dev/}/stat"; done; }
requests() { for disk in "${disks[@]}"; do awk '{print $1, $5}' "/sys/class/block/${disk#/dev/}/stat"; done; }

contents() { (cd "$pool/kept" && find . -type f | sort | xargs cat | cksum && getfattr -Rd . | cksum); }

# Gives the pool something to lose.
fill_pool() {
  workload files "$pool/kept/small" 500
  workload metadata "$pool/kept/attributes" "${1:-4}"
  head -c 8M /dev/urandom >"$pool/kept/large"
  btrfs filesystem sync "$pool"
}

remember_pool() { sizes_before=$(sizes) contents_before=$(contents); }

nothing_left_over() {
  sizes_are "$sizes_before" && same "$(<"$sysfs/exclusive_operation")" none &&
    same "$(getfattr --absolute-names -d -m trusted "$pool")" '' &&
    same "$(getfattr --absolute-names -d -m trusted.tierd.audit "$pool/.tierd" 2>/dev/null)" ''
}

# Unmounts the pool to check it, and mounts it again.
unharmed() {
  nothing_left_over
  [[ $(findmnt -no FS-OPTIONS "$pool") == rw* ]] || fail 'the pool is read-only'
  umount "$pool"
  btrfs check "${disks[0]}" &>"$scratch/check" || fail "$(<"$scratch/check")"
  mount_pool
  same "$(contents)" "$contents_before"
}

# sparse_data GIB: up to that many data chunks, each nearly empty and so cheap to move
sparse_data() {
  local index piece folder=$pool/sparse$RANDOM
  mkdir "$folder"
  for ((index = 0; index < $1; index++)); do
    # In short pieces, since longer ones leave a gap beside a superblock in which all the kept files would gather.
    for ((piece = 0; piece < 29; piece++)); do fallocate -l 35M "$folder/filler$index-$piece"; done
    fallocate -l 9M "$folder/$index"
  done
  rm "$folder"/filler*
  btrfs filesystem sync "$pool"
}

# allocate_file NAME GIB: in pieces, since the cleaner can remove the empty chunks of one huge request as they are made
allocate_file() {
  local at
  for ((at = 0; at < $2; at += 10)); do
    # As a batch job, so that its fsync does not overtake the kernel worker that makes the last chunk.
    chrt --batch 0 fallocate -o "${at}G" -l "$(($2 - at < 10 ? $2 - at : 10))G" "$pool/$1"
  done
}

# delete_and_free FILE...: leaves holes where their chunks were
delete_and_free() {
  rm "$@"
  btrfs filesystem sync "$pool"
  btrfs -q balance start -dusage=0 "$pool"
}

# age_pool FILES GIB_EACH: every other file is deleted
age_pool() {
  local index
  for ((index = 1; index <= $1; index++)); do allocate_file "aged$((index % 2))-$index" "$2"; done
  delete_and_free "$pool"/aged0-*
}

# follow TEXT PART: runs the command in backquotes that contains the part, exactly as it is written
follow() {
  local command
  # shellcheck disable=SC2016
  command=$(grep -o '`[^`]*`' <<<"$1" | grep -F -m 1 -- "$2") || fail "no command with '$2' in: $1" || return
  eval "${command//\`/}"
}
