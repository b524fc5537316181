groups:
  - name: tierd
    rules:
      - alert: TierdDown
        expr: time() - tierd_last_sample_timestamp_seconds > 300 or absent(tierd_last_sample_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: 'tierd is not running'}
      - alert: TierdDiskStalledOrMissing
        expr: tierd_device_health{state=~"stalled|missing"} == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'A disk is stalled or missing'}
      - alert: TierdDiskSlow
        expr: tierd_device_health{state="slow"} == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'A disk is slow'}
      - alert: TierdPlacementStuck
        expr: tierd_placement_state{state=~"blocked|impossible"} == 1 and on (uuid) tierd_managed == 1
        for: 6h
        labels: {severity: warning}
        annotations: {summary: 'Chunks cannot be moved; see tierd status'}
      - alert: TierdSsdsNearlyFull
        expr: tierd_ssd_headroom_bytes < 4 * 2^30
        for: 1h
        labels: {severity: warning}
        annotations: {summary: 'The SSDs have little room left for metadata'}
      - alert: TierdMoveInterrupted
        expr: tierd_interrupted_move == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: 'A device may still be shrunk; run tierd restore'}
      - alert: TierdFenceTrapped
        expr: tierd_fence_trapped == 1
        labels: {severity: critical}
        annotations: {summary: 'Devices are shrunk and cannot grow back yet; see tierd status'}
      - alert: TierdPoolDegraded
        expr: tierd_degraded == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'A disk is gone, stalled or counting new errors'}
      - alert: TierdHintsLost
        expr: tierd_kernel_feature{feature="hints"} == 0 and max_over_time(tierd_kernel_feature{feature="hints"}[1d]) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'This kernel has no allocator hints; run tierd migrate'}
