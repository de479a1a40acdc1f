# Change the host, the project and the two secret files. Any one web process answers for all, so list one target a job.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  # One job for each project, with a key that has the read scope.
  - job_name: acme/shop
    metrics_path: /api/v1/projects/acme/shop/metrics
    authorization:
      credentials_file: project.key
    static_configs:
      - targets: ["127.0.0.1:8000"]

  # The file holds the value of WAKELINE_METRICS_TOKEN.
  - job_name: wakeline
    metrics_path: /api/metrics
    authorization:
      credentials_file: platform.token
    static_configs:
      - targets: ["127.0.0.1:8000"]
