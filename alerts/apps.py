from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "alerts"

    def ready(self) -> None:
        from alerts.rules.incidents import report_findings
        from insights.findings.signals import findings_raised

        findings_raised.connect(report_findings)
