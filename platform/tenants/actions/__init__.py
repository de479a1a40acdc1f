"""Every change to tenants. Each action owns its transaction and audit entry, and refuses with a ValidationError."""
