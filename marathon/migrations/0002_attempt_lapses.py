from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("marathon", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="lapses",
            field=models.PositiveIntegerField(
                default=0, help_text="Leases that ran out since it last got on."
            ),
        ),
    ]
