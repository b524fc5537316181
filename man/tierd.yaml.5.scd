tierd.yaml(5)

# NAME

tierd.yaml - the config of tierd

# DESCRIPTION

_/etc/tierd/tierd.yaml_ is read first, then _conf.d/\*.yaml_ beside it in byte
order of their names. *filesystems* and *hooks* add up; for any other key the
last value counts. *defaults* apply to every entry, whichever file has them.

An unknown or repeated key or a bad value is an error with its file and line.
The files may be 1 MiB long together and 32 levels deep, and a key or value
4096 bytes long. Aliases and *defaults* may expand to 2 MiB. Sizes are such as *10G* or
*10 GiB* (*GB* is decimal), and times such as *90s* or *1h30m*.

# TOP-LEVEL KEYS

*interval* (1s)
	How often the daemon reads each disk's statistics.

*filesystems*
	A list of entries. Only these are changed; all others are observed.

*defaults*
	Any key of an entry but *match*.

*metrics*
	*textfile* (auto) is the Prometheus file: a path, *off*, or *auto* for
	_/run/tierd/tierd.prom_. *interval* (15s) is how often it is replaced.

*hooks*
	A list. *command* is a program's absolute path and its arguments, as a list;
	it gets the event as JSON on standard input. It is killed after *timeout*
	(30s). *events* is *alerts* (the default: warnings and their all-clears) or
	*all*. No hook is run if anyone but root or the invoking user can write a
	config file or a folder above it.

# KEYS OF AN ENTRY

*match*
	A mount point, *UUID=*... or *LABEL=*....

*devices*
	From a devid or a device's path to a role, or to *role* and *class* (*ssd*,
	*hdd* or *unknown*). The roles are *prefer-data*, *prefer-metadata*,
	*metadata-only*, *data-only*, *prefer-none* and *none*. A device that is not
	listed keeps the hint that it has, or else is detected. An entry by devid
	stays with the disk that first had it.

*placement* (auto)
	*auto*, *hints-only* (never shrink a device or reserve space) or *off*.

*metadata_room* (auto)
	The SSD space that is kept for metadata to grow into: a size, or *auto* for
	a generous one that follows the sizes of the metadata and the pool.

*data*
	The keys below. Without *data*, file data may stay only on SSDs whose role
	was detected.

*standing_fence* (false)
	While the daemon runs, keep the devices not meant for data shrunk, so that
	striped data is not written twice.

*read_policy* (auto)
	*auto*, *off*, or one of *pid*, *round-robin*[:_BYTES_], *devid*:_N_, *queue*
	and *queue-adaptive*. Where the kernel lacks it, the nearest is set. Even
	with *off*, tierd switches from a queue policy to *pid* while a device is
	missing, and back afterwards.

*queue_safe_when_degraded* (false)
	This kernel's queue policies do not crash with a device missing, so one that
	is in force may stay. tierd still never sets one then.

*readahead_cap* (off)
	The filesystem's readahead window while a disk is slow or stalled, whatever
	*read_policy* says.

*acknowledge*
	Codes of known problems, as *tierd check* prints them, that should not count.

*mover*
	The keys below.

# KEYS OF DATA

*budget* (auto)
	The most SSD space for file data: a size, a percentage of the SSDs, *0*, or
	*auto* for all that is spare. Each byte counts once, however many copies it has.
	Files that tierd copies there count with their own size. All other data, which includes
	snapshotted and compressed files, counts in whole chunks of usually 1 GiB.

*small* (false)
	Keep extents of up to 128 KiB on the SSDs. It needs Linux 6.3, and an SSD
	for each copy of the data.

*fast*
	A list of files, folders and subvolumes to keep on the SSDs. A path is
	absolute, or relative to *match*. If *match* is a UUID or a label, it is looked for
	under each mount point, and is ignored with a warning if that finds two different
	files. It must not go through a symbolic link, and patterns are refused.

*slow*
	A list of paths that are worth nothing on the SSDs, however hot or small their files
	are. They still move along if they share a chunk with data that is.

*hot* (false)
	Have the daemon promote the files that keep the HDDs seeking, and demote those
	that have cooled.

*writes* (false)
	Let new data land on the SSDs, and drain it to the HDDs when its room is needed.

*write_room* (auto)
	The SSD space that *writes* keeps free for the next burst, once each for small, medium
	and large writes. *auto* is a twentieth of the spare space, between one chunk and 8 GiB.

*daily_writes* (100GiB)
	The most file data that tierd sends to the SSDs in a day, or *off*. It counts promotions,
	and new data that lands in the room that tierd keeps. It does not limit *tierd promote*, or
	*small* while that displaces nothing.

*settle_time* (1m)
	How long new data must stay unchanged before the daemon promotes it.

*allow_deduplicators* (false)
	Rewrite files although bees or btdu has the pool open, which can hang the kernel.

# KEYS OF MOVER

*min_free* (5GiB)
	The least free space in *df* while devices are shrunk or space is reserved.
	Where snapper prunes by free space, its FREE_LIMIT counts if that is higher,
	unless the pool is below it already. Its SPACE_LIMIT is respected too.

*allow_quotas* (false)
	Move although quota groups are on, which can make a move very slow.

The keys below apply to the daemon, but not to *tierd apply*.

*start_delay* (5m)
	The wait after the daemon's start, a mount, a resume or a change of members.

*duty_cycle* (100%)
	The largest share of its time that the daemon spends moving.

*max_defer* (30m)
	The longest wait before each move for readers that the last one slowed down,
	for the cleanup of deleted snapshots, or for the end of a burst of new data.

*windows*
	Local times in which moves may begin, such as *22:00-06:00*,
	*mon-fri 01:00-05:00* or *sat,sun*. By default, any time.

*daily_budget* (32GiB)
	The most to move in chunks in a day, or *off*. It does not limit the first
	migration, unless someone else's balance undoes part of that. Nor does it limit
	*fast*, *hot* and *writes*, which have *daily_writes*.

*asleep_after* (2m)
	HDDs idle for this long may be asleep, so a move of up to 512 MiB waits until
	something else wakes them. Or *off*.

*on_battery* (false)
	Move on battery power too.

# EXAMPLE

```
filesystems:
  - match: /srv/pool
    devices:
      1: prefer-data
      3: {role: prefer-metadata, class: ssd}
    data: {small: true, fast: [vm], budget: 80%}
    mover: {duty_cycle: 50%, windows: ['22:00-06:00']}
hooks:
  - command: [/usr/libexec/tierd/mail-root]
```

# SEE ALSO

*tierd*(8)
