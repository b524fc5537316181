complete -c tierd -l config -r -d 'The config file'
complete -c tierd -l state-dir -r -d 'Where the database is'
complete -c tierd -l runtime-dir -r -d 'Where the control socket is'
complete -c tierd -f -n __fish_use_subcommand -a run -d 'Run the daemon in the foreground'
complete -c tierd -f -n __fish_use_subcommand -a status -d 'Say whether all is well'
complete -c tierd -f -n __fish_use_subcommand -a plan -d 'Show what would be done and why'
complete -c tierd -f -n __fish_use_subcommand -a where -d 'Say how much of a file or folder is on SSDs'
complete -c tierd -f -n __fish_use_subcommand -a apply -d 'Move everything to where it belongs'
complete -c tierd -f -n __fish_use_subcommand -a measure -d 'Time cold reads'
complete -c tierd -f -n __fish_use_subcommand -a hot -d 'List the files that cost the HDDs most'
complete -c tierd -f -n __fish_use_subcommand -a promote -d 'Move files to the SSDs'
complete -c tierd -f -n __fish_use_subcommand -a demote -d 'Move files to the HDDs'
complete -c tierd -f -n __fish_use_subcommand -a drain -d 'Empty a device'
complete -c tierd -f -n __fish_use_subcommand -a help -d 'Show the help of a command'
complete -c tierd -f -n __fish_use_subcommand -a restore -d 'Undo every temporary change'
complete -c tierd -f -n __fish_use_subcommand -a migrate -d 'Catch up after a kernel change'
complete -c tierd -f -n __fish_use_subcommand -a pause -d 'End any move, and start none'
complete -c tierd -f -n __fish_use_subcommand -a resume -d 'End a pause'
complete -c tierd -f -n __fish_use_subcommand -a pin -d 'Hold the read policy'
complete -c tierd -f -n __fish_use_subcommand -a unpin -d 'Hand the read policy back'
complete -c tierd -f -n __fish_use_subcommand -a history -d 'Show every decision'
complete -c tierd -f -n __fish_use_subcommand -a init -d 'Make a config from the live state'
complete -c tierd -f -n __fish_use_subcommand -a check -d 'One line and a Nagios exit code'
complete -c tierd -f -n __fish_use_subcommand -a config -d 'Validate the config'
complete -c tierd -f -n __fish_use_subcommand -a hooks -d 'Test the hooks'
complete -c tierd -n '__fish_seen_subcommand_from plan' -l add -r
complete -c tierd -n '__fish_seen_subcommand_from migrate' -l check-kernel -r
complete -c tierd -n '__fish_seen_subcommand_from run apply migrate promote demote drain' -l dry-run
complete -c tierd -n '__fish_seen_subcommand_from pause pin hot plan' -l for -r
complete -c tierd -n '__fish_seen_subcommand_from status plan where apply restore migrate history measure hot promote demote drain' -l json
complete -c tierd -n '__fish_seen_subcommand_from migrate' -l root -r
complete -c tierd -n '__fish_seen_subcommand_from history' -l since -r
complete -c tierd -n '__fish_seen_subcommand_from history' -l kind -r
complete -c tierd -n '__fish_seen_subcommand_from history where' -l limit -r
complete -c tierd -n '__fish_seen_subcommand_from drain' -l cancel
complete -c tierd -n '__fish_seen_subcommand_from status' -l watch
complete -c tierd -n '__fish_seen_subcommand_from init' -l write
complete -c tierd -f -n '__fish_seen_subcommand_from config' -a check
complete -c tierd -f -n '__fish_seen_subcommand_from hooks' -a test
complete -c tierd -n '__fish_seen_subcommand_from pin' -a 'pid round-robin devid: queue queue-adaptive'
complete -c tierd -n '__fish_seen_subcommand_from status' -l verbose
complete -c tierd -n '__fish_seen_subcommand_from where' -l files
complete -c tierd -n '__fish_seen_subcommand_from where' -l depth -r
complete -c tierd -n '__fish_seen_subcommand_from where' -l sort -x -a 'hdd heat'
