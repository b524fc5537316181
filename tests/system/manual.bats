#!/usr/bin/env bats
# The manual and the completions keep up with the program.
load ../lib/tierd

@test "every example config is valid, and the default one only observes" {
  says "$(tierd config check etc/tierd.yaml)" 'filesystems: []'
  sed -n 's/^#\([a-z]*:\|  \)/\1/p' etc/tierd.yaml >"$scratch/example0"
  sed -n '/^```/,/^```/{/^```/!p}' man/tierd.yaml.5.scd >"$scratch/example00"
  awk -v to="$scratch/example" '/^```/ {inside = /yaml/; count++; next} inside {print >(to count)}' README.md docs/*.md docs/guides/*.md
  for example in "$scratch"/example*; do exits 0 tierd config check "$example"; done
}

@test "every config key is documented" {
  echo '{filesystems: [{match: /a, devices: {1: {role: none, class: ssd}}, data: {}}], hooks: [command: [/a]]}' >"$config"
  for key in $(tierd config check | grep -v '^#' | grep -o '[a-z_]\+:' | tr -d : | sort -u); do
    grep -qF "*$key*" man/tierd.yaml.5.scd || fail "$key is not documented"
  done
}

@test "every command and option is in the man page and in each completion" {
  for command in $(tierd --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\).*/\1/p'); do
    for word in "$command" $(tierd "$command" --help | sed -n 's/^  --\([a-z-]*\).*/\1/p'); do
      for file in man/tierd.8.scd etc/completions/*; do grep -qw -- "$word" "$file" || fail "$file lacks $word"; done
    done
  done
  zsh -n etc/completions/_tierd
  says "$(fish -c 'source etc/completions/tierd.fish; complete -C "tierd stat"')" status
  # shellcheck source=etc/completions/tierd.bash
  source etc/completions/tierd.bash
  COMP_WORDS=(tierd migrate --ch) COMP_CWORD=2
  _tierd
  same "${COMPREPLY[*]}" --check-kernel
}

@test "conf.d is merged in the order of its names" {
  mkdir "$scratch/etc/conf.d"
  printf 'interval: 2s\nfilesystems: [match: /a]\n' >"$config"
  printf 'interval: 4s\ndefaults: {placement: off}\n' >"$scratch/etc/conf.d/b.yaml"
  printf 'interval: 3s\nfilesystems: [match: /b]\n' >"$scratch/etc/conf.d/a.yaml"
  exits 0 tierd config check
  says "$output" 'interval: 4s'
  same "$(grep -c 'placement: off' <<<"$output")" 3
}
