groups:
  - name: motiscope
    rules:
      - alert: MotiscopeUnreachable
        expr: up{product="motiscope"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} is off, or its token or certificate no longer holds."

      - alert: MotiscopeFault
        expr: motiscope_fault == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has a {{ $labels.part }} fault."

      - alert: MotiscopeQcFailed
        expr: motiscope_qc_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} failed its quality control."

      - alert: MotiscopeResultsStuck
        expr: motiscope_outbox_stuck > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has results that the laboratory system has not accepted."

      - alert: MotiscopeQcOverdue
        expr: motiscope_qc_state{state="overdue"} == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is overdue for quality control."

      - alert: MotiscopeNotCalibrated
        expr: motiscope_calibration_state{state="calibrated"} == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has no calibration that holds."

      # Video gives way at 500 MB, so less than that is the database or something else.
      - alert: MotiscopeDiskLow
        expr: motiscope_disk_free_bytes < 400e6
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is running out of disk."

      - alert: MotiscopeClockWrong
        expr: >-
          motiscope_clock_behind == 1
          or abs(motiscope_time_seconds - timestamp(motiscope_time_seconds)) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has the wrong time."

      - alert: MotiscopeExamsFailing
        expr: increase(motiscope_exams_total{outcome="failed"}[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has failed three exams or more within an hour."

      - alert: MotiscopeDroppingFrames
        expr: increase(motiscope_frames_dropped_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} cannot keep up with its camera."

      - alert: MotiscopeRestarting
        expr: changes(process_start_time_seconds{product="motiscope"}[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps restarting."
