# shellcheck shell=bash
_tierd() {
  local word command='' current=${COMP_WORDS[COMP_CWORD]} choices
  local commands='run status plan where apply restore migrate pause resume pin unpin history init check config hooks'
  commands+=' measure hot promote demote drain help'
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -n $command || " $commands " != *" $word "* ]] || command=$word
  done
  case $command in
    '') choices="$commands --config --state-dir --runtime-dir --help --version" ;;
    config) choices=check ;;
    hooks) choices='test' ;;
    run) choices='--dry-run' ;;
    status) choices='--json --verbose --watch' ;;
    plan) choices='--json --add --for' ;;
    where) choices='--json --files --depth --sort --limit' ;;
    restore | measure) choices='--json' ;;
    apply | promote | demote) choices='--json --dry-run' ;;
    hot) choices='--json --for' ;;
    drain) choices='--json --dry-run --cancel' ;;
    help) choices=$commands ;;
    migrate) choices='--json --dry-run --check-kernel --root' ;;
    pause) choices='--for' ;;
    pin) choices='--for pid round-robin devid: queue queue-adaptive' ;;
    history) choices='--json --since --kind --limit' ;;
    init) choices='--write' ;;
  esac
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --check-kernel) choices=$(ls /lib/modules) ;;
    --sort) choices='hdd heat' ;;
    --config | --*-dir | --root) choices='' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _tierd tierd
