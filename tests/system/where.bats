#!/usr/bin/env bats
# Which files are where and why, and what `status` shows at a glance.
load ../lib/files

why() { tierd where --json "$1" | jq -r '[.paths[0].parts[] | select(.on == "hdd") | .why] | join(" ")'; }
why_is() { same "$(why "$1")" "$2"; }

@test "where lists files and folders by what lies on the HDDs, and names stay text" {
  fast_pool
  odd=$other/$'new\nline "quoted" \e[31m'
  random_file 12M "$odd"
  exits 0 tierd apply
  list() { tierd where --json "$@" | jq -c "[.paths[0].entries[] | [(.path | ltrimstr(\"$pool/kept/\")), .hdd_bytes, .ssd_bytes]]"; }
  sum=$(du -sB1 "$fast" | cut -f1)
  same "$(list "$pool/kept" --depth 1)" "[[\"other\",$((sum + (12 << 20))),0],[\"fast\",0,$sum]]"
  same "$(list "$pool/kept" --depth 2 | jq length)" 4
  same "$(list "$pool/kept" --files --limit 2 | jq -r '.[][0]')" "${odd#"$pool/kept/"}"$'\nother/sub/9000000'
  same "$(list "$pool/kept" --files | jq length)" 9
  exits 0 tierd where "$pool/kept" --files
  [[ $output != *$'\e'* && $(grep -c "$pool/kept/" <<<"$output") == 9 ]]
  exits 2 tierd where "$pool" --sort hdd
  exits 2 tierd where "$pool" --depth 0
  exits 1 tierd where "$pool" --files --sort heat
}

@test "where gives the one reason why a chosen file is not on the SSDs" {
  fast_pool
  why_is "$fast" no-daemon
  manage 'data: {fast: [kept/fast], settle_time: 1s}' 'mover: {start_delay: 1h}'
  start_daemon
  eventually 30 why_is "$fast" resting
  exits 0 tierd where "$fast"
  says "$output" "resting until $(date -d "@$(shown .placement.waiting_until)" +%H:%M)"
  tierd pause "$pool"
  eventually 30 why_is "$fast" blocked
  tierd resume "$pool"
  stop_daemon

  manage 'data: {fast: [kept/fast], settle_time: 1h}'
  start_daemon
  eventually 60 on_ssds "$fast"
  random_file 20M "$fast/new" && sync -f "$pool"
  why_is "$fast/new" settling
  stop_daemon

  manage 'data: {fast: [kept/fast], budget: 10M}'
  exits 3 tierd apply
  says "$output" 'full: '
  [[ $output != *impossible* ]]
  shows '.placement | [.state, .full]' '["impossible",true]'
  says "$(tierd where "$fast/new")" 'the budget is short by 20.0 MiB'
  cp --reflink=always "$fast/new" "$other/clone"
  why_is "$fast/new" reflinked
}

@test "hot and where answer from the daemon's heat, by folder, and plan predicts from it" {
  fast_pool
  btrfs -q subvolume create "$pool/live"
  numbered_files "$pool/live/load: a" 30 2M
  btrfs -q subvolume snapshot -r "$pool/live" "$pool/snapshot"
  manage "data: {hot: true, $copies_only}"
  start_daemon
  in_background file-user skewed "$pool/live/load: a" 14 1 600 500 >/dev/null
  eventually 120 why_is "$pool/live/load: a/15" budget
  says "$(tierd where "$pool/live/load: a/15")" 'shared with snapshots'
  says "$(tierd where "$other/sub/9000000")" 'It has had 0 of the 3 repeated reads'
  same "$(tierd where --json "$pool/live" --files --sort heat --limit 3 | jq -r '[.paths[0].entries[].path | sub(".*/"; "")] | sort | join(" ")')" '14 15 16'
  same "$(tierd hot "$pool" --json | jq -c '[.seconds < 1, (.filesystems[0] | .from_daemon, .folders[0].path)]')" "[true,true,\"$pool/live/load: a\"]"
  holds "$(tierd plan "$pool" --add ssd:100G --json | jq '.filesystems[0].sizing.predictions[-1].read_share') > 0.8"

  # The lines that it prints are a config as they stand.
  suggested=$(tierd hot "$pool" | sed -n '/^    data:/,$p')
  finish "$job"
  stop_daemon
  manage && echo "$suggested" >>"$config"
  exits 0 tierd apply
  on_ssds "$pool/live"
}

@test "plan --add tells small files from compressed bulk, and predicts from a watch of its own" {
  make_pool raid1/raid1 hdd:256G hdd:256G
  mount -o remount,compress=zstd:1 "$pool"
  workload sources "$pool/src" 20
  head -c 30M /dev/urandom | base64 >"$pool/dump"
  numbered_files "$pool/load" 30 2M
  in_background file-user skewed "$pool/load" 14 1 600 500 >/dev/null
  sizing=$(tierd plan "$pool" --add ssd:500G,ssd:500G --for 2s --json | jq '.filesystems[0].sizing')
  holds "($(jq .compressed_bulk_bytes <<<"$sizing") / $(disk_usage "$pool/dump") - 1)^2 < 0.04"
  holds "$(jq '.predictions | length' <<<"$sizing") == 4 && $(jq '.predictions[2].read_share' <<<"$sizing") > 0.8"
  says "$(tierd plan "$pool" --add ssd:500G,ssd:500G)" 'is small files'
}

@test "status fits one screen, draws the SSDs, and everyday output has no terms of the methods" {
  fast_pool
  manage 'data: {fast: [kept/fast], small: true, hot: true, writes: true}'
  said=$(tierd plan "$pool" && tierd apply && tierd where "$pool/kept")
  start_daemon
  workload read "$fast/sub/9000000" 1 1 >/dev/null
  is_drawn() { tierd status "$pool" | grep -E '\[#+\.*\] [0-9]+% of disk reads came from SSDs'; }
  eventually 60 is_drawn
  exits 0 tierd status "$pool"
  holds "$(wc -l <<<"$output") <= 24 && $(wc -L <<<"$output") <= 80"
  same "$(grep -cE '^ +\[M+F+S*W+O*m+\.+\]$' <<<"$output")" 2
  says "$(tierd status "$pool" --verbose)" 'UNALLOCATED'
  same "$(grep -hiwE '(fence|plug|reserve|claim|floor|hole)s?' - docs/guides/*.md docs/faq.md <<<"$said$output" || true)" ''
}
