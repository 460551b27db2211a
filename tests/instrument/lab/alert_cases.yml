# For `promtool test rules`: instrument "ill" has every trouble, and "well" has none.
rule_files: [../../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="ill",product="motiscope"}', values: 0x130}
      - {series: 'up{job="well",product="motiscope"}', values: 1x128 0 0}
      - {series: 'up{job="a printer"}', values: 0x130}
      - {series: 'motiscope_fault{job="ill",part="stage"}', values: 1x130}
      - {series: 'motiscope_fault{job="well",part="stage"}', values: 0x129 1}
      - {series: 'motiscope_qc_state{job="ill",state="failed"}', values: 1x130}
      - {series: 'motiscope_qc_state{job="ill",state="overdue"}', values: 1x130}
      - {series: 'motiscope_qc_state{job="well",state="failed"}', values: 0x130}
      - {series: 'motiscope_qc_state{job="well",state="overdue"}', values: 0x100 1x29}
      - {series: 'motiscope_outbox_stuck{job="ill"}', values: 2x130}
      - {series: 'motiscope_outbox_stuck{job="well"}', values: 0x130}
      - {series: 'motiscope_calibration_state{job="ill",state="calibrated"}', values: 0x130}
      - {series: 'motiscope_calibration_state{job="well",state="calibrated"}', values: 1x130}
      - {series: 'motiscope_disk_free_bytes{job="ill"}', values: 100000000x130}
      - {series: 'motiscope_disk_free_bytes{job="well"}', values: 500000000x130}
      - {series: 'motiscope_time_seconds{job="ill"}', values: 600+60x130}
      - {series: 'motiscope_time_seconds{job="well"}', values: 5+60x130}
      - {series: 'motiscope_exams_total{job="ill",outcome="failed"}', values: 0x120 1+1x9}
      - {series: 'motiscope_exams_total{job="well",outcome="failed"}', values: 9x120 0 1x8}
      - {series: 'motiscope_frames_dropped_total{job="ill"}', values: 0x120 7x9}
      - {series: 'motiscope_frames_dropped_total{job="well"}', values: 7x130}
      - {series: 'process_start_time_seconds{job="ill",product="motiscope"}', values: 0+60x130}
      - {series: 'process_start_time_seconds{job="well",product="motiscope"}', values: 0x120 9x9}
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertstate="firing"})
        eval_time: 130m
        exp_samples: [{labels: '{job="ill"}', value: 11}]
