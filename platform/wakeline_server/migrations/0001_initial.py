import secrets

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def generate_secret(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    schema_editor.execute("INSERT INTO wakeline_secret VALUES (%s)", [secrets.token_urlsafe(50)])


class Migration(migrations.Migration):
    operations = [
        migrations.RunSQL("CREATE TABLE wakeline_secret (secret text PRIMARY KEY)", "DROP TABLE wakeline_secret"),
        migrations.RunPython(generate_secret, migrations.RunPython.noop),
    ]
