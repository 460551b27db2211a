# One job for each instrument, because each has its own token and certificate.
# Files are looked for beside this one. The rules go by the label product="motiscope".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: bench-1
    scheme: https
    authorization: {credentials_file: bench-1.token}
    tls_config: {ca_file: bench-1.crt}
    static_configs:
      - targets: ["bench-1:8443"]
        labels: {product: motiscope}

  - job_name: bench-2
    scheme: https
    authorization: {credentials_file: bench-2.token}
    tls_config: {ca_file: bench-2.crt}
    static_configs:
      - targets: ["bench-2:8443"]
        labels: {product: motiscope}
