rule_files: [../../etc/prometheus/alerts.yml]
tests:
  - name: all is well for an hour, and then everything goes wrong
    interval: 1m
    input_series:
      - {series: tierd_last_sample_timestamp_seconds, values: 0+60x60 3600x500}
      - {series: 'tierd_device_health{uuid="u",devid="1",state="missing"}', values: 0x60 1x500}
      - {series: 'tierd_device_health{uuid="u",devid="2",state="slow"}', values: 0x60 1x500}
      - {series: 'tierd_placement_state{uuid="u",state="blocked"}', values: 0x60 1x500}
      - {series: 'tierd_managed{uuid="u"}', values: 1x560}
      - {series: 'tierd_ssd_headroom_bytes{uuid="u"}', values: 9000000000x60 1000x500}
      - {series: 'tierd_interrupted_move{uuid="u"}', values: 0x60 1x500}
      - {series: 'tierd_fence_trapped{uuid="u"}', values: 0x60 1x500}
      - {series: 'tierd_degraded{uuid="u"}', values: 0x60 1x500}
      - {series: 'tierd_kernel_feature{uuid="u",feature="hints"}', values: 1x60 0x500}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 59m, exp_samples: []}
    alert_rule_test:
      - alertname: TierdDown
        eval_time: 8h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'tierd is not running'}
      - alertname: TierdDiskStalledOrMissing
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, devid: '1', state: missing, severity: critical}
            exp_annotations: {summary: 'A disk is stalled or missing'}
      - alertname: TierdDiskSlow
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, devid: '2', state: slow, severity: warning}
            exp_annotations: {summary: 'A disk is slow'}
      - alertname: TierdPlacementStuck
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, state: blocked, severity: warning}
            exp_annotations: {summary: 'Chunks cannot be moved; see tierd status'}
      - alertname: TierdSsdsNearlyFull
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, severity: warning}
            exp_annotations: {summary: 'The SSDs have little room left for metadata'}
      - alertname: TierdMoveInterrupted
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, severity: critical}
            exp_annotations: {summary: 'A device may still be shrunk; run tierd restore'}
      - alertname: TierdFenceTrapped
        eval_time: 61m
        exp_alerts:
          - exp_labels: {uuid: u, severity: critical}
            exp_annotations: {summary: 'Devices are shrunk and cannot grow back yet; see tierd status'}
      - alertname: TierdPoolDegraded
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, severity: critical}
            exp_annotations: {summary: 'A disk is gone, stalled or counting new errors'}
      - alertname: TierdHintsLost
        eval_time: 8h
        exp_alerts:
          - exp_labels: {uuid: u, feature: hints, severity: warning}
            exp_annotations: {summary: 'This kernel has no allocator hints; run tierd migrate'}
