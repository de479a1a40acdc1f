from django.dispatch import Signal

# Sent inside the tenant's transaction with `project_id` and `findings`: the new ones whose group is not muted.
findings_raised = Signal()
