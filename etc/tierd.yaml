# As it stands, tierd only observes. `tierd init /srv/pool --write` adds a pool in conf.d/.
# Every key is in `man tierd.yaml`; `tierd config check` shows what is in effect.

#filesystems:
#  - match: /srv/pool            # a path, UUID=... or LABEL=...
#    devices:                    # optional: those not listed are detected
#      1: prefer-data
#      /dev/disk/by-id/nvme-example: prefer-metadata
#    read_policy: auto
#    placement: auto
#    data:
#      small: true               # keep small files on the SSDs too
#      fast: [vm]                # and these folders
#      hot: true                 # and files that keep the HDDs seeking
#      writes: true              # let new data land there, and drain it later
#      budget: auto
#    mover:
#      start_delay: 5m
#      windows: ['22:00-06:00']

#hooks:
#  - command: [/usr/libexec/tierd/mail-root]

#metrics:
#  textfile: /var/lib/prometheus/node-exporter/tierd.prom
