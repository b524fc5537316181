tierd(8)

# NAME

tierd - keep btrfs metadata and small files on SSDs, and steer reads away from slow disks

# SYNOPSIS

*tierd* [*--config* _FILE_] [*--state-dir* _DIR_] [*--runtime-dir* _DIR_] _COMMAND_

# DESCRIPTION

For a btrfs filesystem that mixes SSDs and HDDs, tierd moves metadata to the
SSDs and keeps it there, and small files too if the config asks. It finds slow
and stalled disks, and steers reads around them where the kernel offers a
choice. When unsure, it does nothing and says why.

SSDs added to a pool are members, not a cache. On a kernel without allocator
hints, a move shrinks other devices for a moment; a very large allocation in
that moment can fail.

_FS_ is any path on the filesystem, *UUID=*... or *LABEL=*.... Without it,
*apply* and *migrate* work on the filesystems that the config lists, and other
commands on all that are mounted.

# COMMANDS

*run* [*--dry-run*]
	The daemon, in the foreground. It changes only the filesystems that the
	config lists. SIGHUP reloads; a bad config keeps the old one. SIGTERM undoes
	every temporary change and exits.

*status* [_FS_] [*--json*] [*--watch*]
	Whether all is well, what to do if not, and the devices. Finding a slow disk
	needs the daemon, or *--watch*, which shows latencies and shares of reads each second.

*plan* [_FS_] [*--json*] [*--add* _DISKS_]
	What would be done and why, how low *df* would go, and how large the SSDs
	should be with and without small data. Writes nothing.
	*--add ssd:500G,ssd:500G* plans as if those disks were added.

*where* _PATH_... [*--json*]
	How much of each file or folder is on SSDs and on HDDs, and by which rule.
	Beneath _PATH_ it follows no link and enters no other mount. It needs root.

*apply* [_FS_] [*--json*]
	Converges now. It skips the daemon's schedule, but no safety check and no
	pause. Ctrl-C undoes the current step.

*init* [_FS_] [*--write*]
	Prints a config made from the live state, adopting hints already set. Roles
	that were only detected appear as comments.
	*--write* saves it, in _conf.d_ if there is a config, and overwrites nothing.

*restore* [_FS_] [*--json*]
	Undoes every temporary change, also after a crash and with no database.

*migrate* [_FS_] [*--dry-run*] [*--json*]
	After a kernel change: reports what was gained and lost, sets hints and the
	read policy, and moves strays. Safe to repeat or interrupt.

*migrate --check-kernel* _RELEASE_ [*--root* _DIR_] [*--json*]
	Looks at an installed kernel before the reboot. Exits 3 if it would lose
	a feature or reject a *btrfs.read_policy=* parameter, and 1 if that cannot be
	told. With no btrfs mounted, it compares with the kernel last on record.

*pause* [_FS_] [*--for* _DURATION_], *resume* [_FS_]
	*pause* returns once no move runs and no device is shrunk. It lasts across a
	reboot.

*pin* _FS_ _POLICY_ [*--for* _DURATION_], *unpin* [_FS_]
	Holds the read policy until *unpin*, an unmount or a stop of the service.
	*unpin* also hands back a policy that someone else wrote to sysfs.

*history* [_FS_] [*--since* _WHEN_] [*--json*]
	Every decision, with its reason and numbers; the latest 20000 are kept.
	_WHEN_ is a time ago such as *2h*, or a local date and time.

*check* [_FS_]
	One line, and a Nagios exit code: 0 OK, 1 warning, 2 critical, 3 unknown.

*config check* [_FILE_]
	Validates the config, or _FILE_ alone, and prints the effective settings. No
	filesystem needs to be mounted.

*hooks test*
	Sends each hook a test event.

# EXIT STATUS

Except for *check*: 0 done, 1 failed, 2 bad usage or config, 3 goal not reached
(the reason is printed, and nothing was harmed).

# FILES

_/etc/tierd/tierd.yaml_, _/etc/tierd/conf.d/\*.yaml_
	The config.

_/usr/libexec/tierd/tierd_
	A link to the *tierd* command.

_/var/lib/tierd/tierd.db_
	History, baselines, pauses, and a copy of each undo record.

_/run/tierd_
	The control socket, the metrics, and the read settings to go back to.

_/run/tierd-locks_
	Keeps two tierd processes from acting on one filesystem, and records which
	devices are shrunk.

# SEE ALSO

*tierd.yaml*(5), *btrfs-balance*(8), and the pages in _/usr/share/doc/tierd_
