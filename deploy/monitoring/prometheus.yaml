rule_files: [alerts.yaml]

scrape_configs:
  - job_name: chainvane
    scrape_interval: 15s
    # When admin.token is set:
    # authorization: { credentials_file: /etc/prometheus/chainvane-admin-token }
    static_configs:
      - targets: ['127.0.0.1:8081']
