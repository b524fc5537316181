# shellcheck shell=bash
# A pool as owners have it, and the real programs that benchmarks run on it.
# shellcheck source=tests/lib/seeking.bash
source "${BASH_SOURCE[0]%/*}/seeking.bash"
PATH+=:$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
pool_options=compress=zstd

snapshot() { btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshots/${1:-$EPOCHREALTIME}"; }
as_nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups env -C / PGHOST="$scratch/socket" "$@"; }

start_database() {
  install -d -o nobody "$scratch/socket"
  as_nobody pg_ctl -sD "$pool/live/db" -l /dev/null -o "-k $scratch/socket -h ''" start
}
stop_database() { [[ ! -e $pool/live/db/postmaster.pid ]] || as_nobody pg_ctl -sD "$pool/live/db" stop; }

make_database() {
  install -d -o nobody "$pool/live/db"
  as_nobody initdb -A trust --no-sync "$pool/live/db" >/dev/null
  start_database
  as_nobody pgbench -iqs "$1" postgres 2>/dev/null
  stop_database
}

make_image() { mkdir -p "$pool/live/vm" && head -c "$1" /dev/urandom >"$pool/live/vm/image"; }

# make_trees FILES: `aged` and `fresh` have the same contents, and each is a git checkout
make_trees() {
  local tree
  aged_tree "$pool/live/aged" "$1"
  tree_files "$1" | tar -C /usr/include/boost -cf "$scratch/tree.tar" -T -
  mkdir "$pool/live/fresh" && tar -xf "$scratch/tree.tar" -C "$pool/live/fresh"
  for tree in aged fresh; do
    git_in "$tree" init -q && git_in "$tree" add . && git_in "$tree" commit -qm tree && git_in "$tree" gc -q
  done
}
git_in() { git -C "$pool/live/$1" --git-dir="../$1.git" --work-tree=. -c user.name=- -c user.email=- -c gc.auto=0 "${@:2}"; }

make_subvolume() { btrfs -q subvolume create "$pool/live" && mkdir "$pool/snapshots"; }

# The oldest snapshot is alone in holding a third tree, so that deleting it has work to do.
fill_like_an_owner() {
  make_subvolume
  aged_tree "$pool/live/gone" 2000
  snapshot oldest
  rm -r "$pool/live/gone"
  make_trees 6000
  snapshot
  make_database 10
  make_image 256M
  snapshot
}

# Each job prints its figure. The first four take the name of a tree.
job_du() { timed du -s "$pool/live/$1"; }
job_rsync() { timed rsync -an "$pool/live/$1/" "$scratch/nowhere"; }
job_git-status() { timed git_in "$1" --no-optional-locks status; }
job_grep() { timed grep -rc include "$pool/live/$1"; }

# `subvolume sync` looks only once a second.
delete_oldest() {
  btrfs -q subvolume delete "$pool/snapshots/oldest"
  btrfs filesystem sync "$pool"
  while [[ -n $(btrfs subvolume list -d "$pool") ]]; do sleep 0.02; done
  sync -f "$pool"
}
job_delete-snapshot() { timed delete_oldest; }

unpack() { mkdir "$pool/live/unpacked" && tar -xf "$scratch/tree.tar" -C "$pool/live/unpacked" && sync -f "$pool"; }
job_untar() { timed unpack; }

# transactions SECONDS: in a second
transactions() { as_nobody pgbench -nc 4 -T "$1" postgres | awk '$1 == "tps" {print $3}'; }
job_pgbench() {
  start_database
  transactions 6
  full_speed
  stop_database
}

# image_requests SECONDS [FIO_OPTION...]: in a second. Seven in ten are reads, and every eighth write is synced.
image_requests() {
  fio --name=image --filename="$pool/live/vm/image" --direct=1 --rw=randrw --rwmixread=70 --bs=16k --fsync=8 --numjobs=2 \
    --norandommap --randrepeat=0 --time_based --runtime="$1" --group_reporting --output-format=json "${@:2}" |
    jq '.jobs[0] | .read.iops + .write.iops'
}
job_image() { image_requests 4; }

copy_in() { cp "$image_folder/film" "$pool/live" && sync -f "$pool"; }
job_copy() { touch_memory 3072 && timed copy_in; }
