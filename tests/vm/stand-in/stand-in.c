// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stand-in for the out-of-tree allocator hint and read policy patches, for tests only. It has their interface and
 * none of their code. Where they crash, it logs WOULD CRASH, which fails the test.
 * hooks.patch includes this file in volumes.c.
 */
#include <linux/part_stat.h>

static bool old_hints;
module_param(old_hints, bool, 0644);	/* a lone SSD competes with the HDDs by free space */
static bool series_6_12;
module_param(series_6_12, bool, 0644);	/* data-only ranks last for data, and ties under queue go to the first stripe */

enum { BY_PID, ROUND_ROBIN, QUEUE, QUEUE_ADAPTIVE, BY_DEVID, MODES };
static const char *const mode_names[MODES] = { "pid", "round-robin", "queue", "queue-adaptive", "devid" };

#define DATA_ONLY 3
#define LAST 5
#define NEVER 9

static int rank_of(const struct btrfs_device_info *offer, u64 chunk_type)
{
	static const int for_metadata[8] = { 3, 2, 1, NEVER, 4, NEVER, 3, 3 };
	static const int for_data[8] = { 2, 3, NEVER, 1, 4, NEVER, 2, 2 };

	if (series_6_12 && (chunk_type & BTRFS_BLOCK_GROUP_DATA) && (offer->dev->type & 7) == DATA_ONLY)
		return LAST;
	return (chunk_type & BTRFS_BLOCK_GROUP_DATA ? for_data : for_metadata)[offer->dev->type & 7];
}

/* The offers come sorted by free space. Returns how many stay. */
static int stand_in_admit(struct btrfs_device_info *offers, int count, u64 chunk_type, int needed)
{
	int last_rank, admitted = 0, i, j;

	if ((chunk_type & BTRFS_BLOCK_GROUP_DATA) && (chunk_type & BTRFS_BLOCK_GROUP_METADATA))
		return count;
	for (last_rank = 0; last_rank < LAST && admitted < needed; ) {
		last_rank++;
		for (i = 0; i < count; i++)
			admitted += rank_of(&offers[i], chunk_type) == last_rank;
	}
	for (i = j = 0; i < count; i++)
		if (rank_of(&offers[i], chunk_type) <= last_rank)
			offers[j++] = offers[i];
	/* raid10 takes pairs, and the odd one out is the least roomy, whatever its rank. */
	if (chunk_type & BTRFS_BLOCK_GROUP_RAID10)
		admitted &= ~1;
	for (i = 1; i < admitted && !old_hints; i++)
		for (j = i; j > 0 && rank_of(&offers[j], chunk_type) < rank_of(&offers[j - 1], chunk_type); j--)
			swap(offers[j], offers[j - 1]);
	/* The caller sizes every stripe by the last offer that it takes, so that one must not be the roomier. */
	for (i = 1; i < admitted; i++)
		offers[i].max_avail = min(offers[i].max_avail, offers[i - 1].max_avail);
	return admitted;
}

static struct btrfs_device *device_of(struct kobject *object)
{
	return container_of(object, struct btrfs_device, devid_kobj);
}

noinline ssize_t btrfs_devinfo_type_show(struct kobject *object, struct kobj_attribute *file, char *text)
{
	return sysfs_emit(text, "0x%08llx\n", device_of(object)->type);
}

noinline ssize_t btrfs_devinfo_type_store(struct kobject *object, struct kobj_attribute *file, const char *text,
					  size_t length)
{
	struct btrfs_device *device = device_of(object);
	struct btrfs_trans_handle *transaction;
	int error;
	u64 hint;

	if (!device->fs_info || !test_bit(BTRFS_FS_OPEN, &device->fs_info->flags)) {
		pr_err("stand-in: WOULD CRASH: type written during the mount\n");
		return -EBUSY;
	}
	if (kstrtoull(text, 0, &hint) || hint > 7)
		return -EINVAL;
	if (sb_rdonly(device->fs_info->sb))
		return -EROFS;
	transaction = btrfs_start_transaction(device->fs_info->chunk_root, 1);
	if (IS_ERR(transaction))
		return PTR_ERR(transaction);
	device->type = hint;
	pr_info("stand-in: hint of devid %llu written\n", device->devid);
	error = btrfs_update_device(transaction, device);
	return btrfs_commit_transaction(transaction) ?: error ?: length;
}

ssize_t btrfs_devinfo_read_stats_show(struct kobject *object, struct kobj_attribute *file, char *text)
{
	struct btrfs_device *device = device_of(object);
	struct stand_in_reads *reads = &device->stand_in;
	u64 ios, wait;

	if (!device->bdev) {
		pr_err("stand-in: WOULD CRASH: read_stats of a missing device\n");
		return -ENODEV;
	}
	ios = part_stat_read(device->bdev, ios[STAT_READ]);
	wait = part_stat_read(device->bdev, nsecs[STAT_READ]);
	return sysfs_emit(text, "ios %llu wait %llu avg %llu age 0 ignored 0 health avg %llu ago %u score %llu vetoed %llu overflow %llu\n",
			  ios, wait, wait / (ios ?: 1), reads->latency, jiffies_to_msecs(jiffies - reads->refreshed),
			  100 * (wait / (ios ?: 1)) / (reads->latency ?: U64_MAX), reads->vetoed, reads->overflow);
}

ssize_t stand_in_show_policy(struct btrfs_fs_devices *pool, char *text)
{
	const struct stand_in_policy *policy = &pool->stand_in;
	int length = 0, mode;

	for (mode = 0; mode < MODES; mode++) {
		length += sysfs_emit_at(text, length, "%s%s", mode == policy->mode ? "[" : "", mode_names[mode]);
		if (mode == ROUND_ROBIN || mode == BY_DEVID)
			length += sysfs_emit_at(text, length, ":%llu", mode == BY_DEVID ? policy->devid : policy->turn);
		length += sysfs_emit_at(text, length, "%s%c", mode == policy->mode ? "]" : "", mode == MODES - 1 ? '\n' : ' ');
	}
	return length;
}

ssize_t stand_in_store_policy(struct btrfs_fs_devices *pool, const char *text, size_t length)
{
	u64 value = 0;
	int mode;

	for (mode = 0; mode < MODES; mode++)
		if (sysfs_streq(text, mode_names[mode]) || (str_has_prefix(text, mode_names[mode]) && text[strlen(mode_names[mode])] == ':'))
			break;
	if (mode == MODES || (strchr(text, ':') && (kstrtoull(strchr(text, ':') + 1, 10, &value) || !value)))
		return -EINVAL;
	if ((mode == QUEUE || mode == QUEUE_ADAPTIVE) && pool->missing_devices)
		pr_err("stand-in: WOULD CRASH: %s set on a degraded pool\n", mode_names[mode]);
	if (value)
		*(mode == BY_DEVID ? &pool->stand_in.devid : &pool->stand_in.turn) = value;
	pool->stand_in.mode = mode;
	return length;
}

static long in_flight(struct btrfs_device *device)
{
	long requests = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		requests += part_stat_local_read_cpu(device->bdev, in_flight[READ], cpu) +
			    part_stat_local_read_cpu(device->bdev, in_flight[WRITE], cpu);
	return requests;
}

/* At most once a second, and only after 256 reads. */
static void refresh_latency(struct btrfs_device *device)
{
	struct stand_in_reads *reads = &device->stand_in;
	const u64 ios = part_stat_read(device->bdev, ios[STAT_READ]);
	const u64 wait = part_stat_read(device->bdev, nsecs[STAT_READ]);
	const u64 more = ios - reads->ios;

	if (more < 256 || (reads->refreshed && time_before(jiffies, reads->refreshed + HZ)))
		return;
	reads->latency = (wait - reads->wait) / more;
	reads->ios = ios;
	reads->wait = wait;
	reads->refreshed = jiffies;
}

static int shortest_queue(struct btrfs_io_stripe *copies, int count, bool adaptive)
{
	struct btrfs_device *fastest = NULL;
	int chosen = -1, i;

	for (i = 0; i < count && adaptive; i++) {
		refresh_latency(copies[i].dev);
		if (copies[i].dev->stand_in.latency && (!fastest || copies[i].dev->stand_in.latency < fastest->stand_in.latency))
			fastest = copies[i].dev;
	}
	for (i = 0; i < count; i++) {
		struct btrfs_device *device = copies[i].dev;
		long lead;

		if (fastest && device->stand_in.latency > 4 * fastest->stand_in.latency) {
			const long margin = clamp_t(long, device->stand_in.latency / fastest->stand_in.latency, 2, 16);

			if (in_flight(fastest) - in_flight(device) <= margin) {
				device->stand_in.vetoed++;
				continue;
			}
			device->stand_in.overflow++;
		}
		lead = chosen < 0 ? 1 : in_flight(copies[chosen].dev) - in_flight(device);
		/* Ties go to the longest unused, as in every series that has queue-adaptive. */
		if (lead > 0 || (lead == 0 && !series_6_12 && device->stand_in.last_used < copies[chosen].dev->stand_in.last_used))
			chosen = i;
	}
	chosen = max(chosen, 0);
	copies[chosen].dev->stand_in.last_used = ktime_get_ns();
	return chosen;
}

/* Which of the copies to read; `by_pid` is the stock kernel's choice. */
static int stand_in_choose(const struct stand_in_policy *policy, struct btrfs_io_stripe *copies, int count, int by_pid)
{
	u64 bytes = 0;
	int i;

	for (i = 0; i < count && policy->mode != BY_PID; i++) {
		if (!copies[i].dev->bdev)
			return by_pid;
		if (policy->mode == BY_DEVID && copies[i].dev->devid == policy->devid)
			return i;
		bytes += part_stat_read(copies[i].dev->bdev, sectors[STAT_READ]) << SECTOR_SHIFT;
	}
	if (policy->mode == ROUND_ROBIN)
		return bytes / policy->turn % count;
	if (policy->mode == QUEUE || policy->mode == QUEUE_ADAPTIVE)
		return shortest_queue(copies, count, policy->mode == QUEUE_ADAPTIVE);
	return policy->mode == BY_PID ? by_pid : 0;
}
