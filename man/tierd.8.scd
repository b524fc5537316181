tierd(8)

# NAME

tierd - keep btrfs metadata and chosen files on SSDs, and steer reads away from slow disks

# SYNOPSIS

*tierd* [*--config* _FILE_] [*--state-dir* _DIR_] [*--runtime-dir* _DIR_] _COMMAND_

# DESCRIPTION

For a btrfs filesystem that mixes SSDs and HDDs, tierd moves metadata to the
SSDs and keeps it there, and small, chosen, hot and new files too if the config asks.
It finds slow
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
	Runs the daemon in the foreground. It changes only the filesystems that the
	config lists. SIGHUP reloads; a bad config keeps the old one. SIGTERM undoes
	every temporary change and exits.

*status* [_FS_] [*--json*] [*--verbose*] [*--watch*]
	Says whether all is well and what to do if not. It shows the progress of a
	migration, what that gained, and what each SSD's space is allocated to.
	*--verbose* adds the kernel, the read policy and tables of the devices. Finding a slow disk
	needs the daemon, or *--watch*, which shows latencies and shares of reads each second.

*plan* [_FS_] [*--json*] [*--add* _DISKS_ [*--for* _DURATION_]]
	Shows what would be done and why, how low *df* would go, and how large the
	SSDs should be. It writes nothing. During a migration it shows the steps that
	remain. With *--add ssd:500G,nvme:1T,hdd:8T* it plans as if those disks had
	been added. It then predicts the share of reads that SSDs of several sizes would serve,
	from the daemon's heat, or with *--for* from a watch of that length.

*measure* [_FS_] [*--json*]
	Reads a sample of real metadata blocks, small files and large files straight
	from the devices, for up to ten seconds, and says how long one cold read takes
	under the present read policy. It keeps the result for *status*. A first
	migration measures by itself, before and after.

*hot* [_FS_] [*--for* _DURATION_] [*--json*]
	Lists the files and folders that cost the HDDs the most seeks, says how much SSD space would
	take what share of the reads, and prints the config lines for them. It answers from the
	daemon's heat if there is any. Otherwise, or with *--for*, it watches the reads itself, for 30
	seconds by default. It changes nothing, and needs no config and no SSD.

*promote* _PATH_... [*--dry-run*] [*--json*], *demote* _PATH_... [*--dry-run*] [*--json*]
	Moves the data of files, folders or subvolumes to the SSDs or to the HDDs,
	once. Their contents, inodes, times and attributes stay as they are. Shared and
	compressed data moves in whole chunks, so other data can move along. Each
	names what it skips. It exits 3 if any file stays where it is, except those
	in a read-only snapshot beneath a _PATH_.

*drain* _DEVICE_ [_FS_] [*--dry-run*] [*--cancel*] [*--json*]
	Moves everything off a device, and keeps it empty until it is removed or the
	drain is cancelled. _DEVICE_ is a path, or a devid of _FS_.

*where* _PATH_... [*--files* | *--depth* _COUNT_] [*--sort* hdd|heat] [*--limit* _COUNT_] [*--json*]
	Says how much of each file or folder is on SSDs and on HDDs, why, and what would change that.
	*--files* lists each file, and *--depth* the folders down to that depth. What has the most
	on the HDDs comes first, or with *--sort heat* what the daemon has seen most seeks in.
	It counts space on the disks, and shared data once.
	Beneath _PATH_ it follows no link and enters no other mount. It needs root.

*apply* [_FS_] [*--dry-run*] [*--json*]
	Moves everything to where it belongs, now. It skips the daemon's schedule, but
	no safety check and no pause. Ctrl-C undoes the current step. With
	*--dry-run* it is *plan*.

*init* [_FS_] [*--write*]
	Prints a config made from the live state, adopting hints already set. Roles
	that were only detected appear as comments. It turns on *small* and *hot* where they fit
	and cost no redundancy, and says what it chose.
	*--write* saves it, in _conf.d_ if there is a config, and overwrites nothing.

*restore* [_FS_] [*--json*]
	Undoes every temporary change and frees the room that was kept for files, also
	after a crash and with no database.

*migrate* [_FS_] [*--dry-run*] [*--json*]
	Reports which features a new kernel has gained and lost, sets the allocator
	hints and the read policy, and moves what is on the wrong devices. It is safe
	to repeat or interrupt.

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

*history* [_FS_] [*--since* _WHEN_] [*--kind* _KINDS_] [*--limit* _COUNT_] [*--json*]
	Shows every decision, with its reason and numbers. The latest 20000 are kept.
	_KINDS_ is a list such as *move,promote,health*. *--limit* shows only the latest.
	_WHEN_ is a time ago such as *2h*, or a local date and time.

*check* [_FS_]
	Prints one line with perfdata, and exits as Nagios expects: 0 OK, 1 warning, 2 critical, 3 unknown.

*config check* [_FILE_]
	Validates the config, or _FILE_ alone, and prints the effective settings. No
	filesystem needs to be mounted. It warns of a hook that cannot run and of a
	metrics file that cannot be written.

*hooks test*
	Has the daemon send each hook a test event, from inside its sandbox. Without a
	daemon that has loaded this config, it runs the hooks itself.

*help* [_COMMAND_]
	Shows a command's options, with examples.

# EXIT STATUS

Every command but *check* exits 0 when it is done, 1 when it has failed, and 2 for
bad usage or a bad config. It exits 3 when its goal was not reached. It then prints
the reason, and nothing was harmed.

# FILES

_/etc/tierd/tierd.yaml_, _/etc/tierd/conf.d/\*.yaml_
	The config.

_/var/lib/tierd/tierd.db_
	The history, the usual latency of each disk, measurements, the heat of files,
	pauses, drains, and a copy of each undo record.

_.tierd_, at the top level of a pool
	A subvolume that keeps room on the SSDs for promoted files and new data.

_/run/tierd_
	The control socket, the metrics, and the read settings to go back to.

_/run/tierd-locks_
	Keeps two tierd processes from acting on one filesystem, and records which
	devices are shrunk and which new chunks are still to be checked.

# SEE ALSO

*tierd.yaml*(5), *btrfs-balance*(8), and the pages in _/usr/share/doc/tierd_
