/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BTRFS_STAND_IN_H
#define BTRFS_STAND_IN_H

struct btrfs_device;
struct btrfs_fs_devices;

struct stand_in_policy {
	int mode;
	u64 turn;
	u64 devid;
};

struct stand_in_reads {
	u64 ios, wait, latency, last_used, vetoed, overflow;
	unsigned long refreshed;
};

ssize_t stand_in_show_policy(struct btrfs_fs_devices *pool, char *text);
ssize_t stand_in_store_policy(struct btrfs_fs_devices *pool, const char *text, size_t length);
ssize_t btrfs_devinfo_type_show(struct kobject *object, struct kobj_attribute *file, char *text);
ssize_t btrfs_devinfo_type_store(struct kobject *object, struct kobj_attribute *file, const char *text, size_t length);
ssize_t btrfs_devinfo_read_stats_show(struct kobject *object, struct kobj_attribute *file, char *text);

#endif
