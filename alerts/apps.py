from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "alerts"

    def ready(self) -> None:
        from insights.findings.signals import findings_raised

        from alerts.rules.incidents import report_findings

        findings_raised.connect(report_findings)
