from django.db import migrations, models


def freeze_launched_studies(apps, schema_editor):
    from evaluation.judging.wording import shipped
    from evaluation.languages import is_english, is_shipped
    from evaluation.studies.sentences import all_sentences

    for study in apps.get_model("evaluation", "Study").objects.exclude(state="draft"):
        language = study.protocol_json.get("language", "en")
        if is_shipped(language) and not is_english(language):
            translated = {english: shipped(language, english) for english in all_sentences()}
            study.frozen_wording = translated | study.protocol_json.get("wording", {}).get(language, {})
            study.save(update_fields=["frozen_wording"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0008_survey_withdrawal_and_plan")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="frozen_wording",
            field=models.JSONField(blank=True, default=dict, help_text="The translations as launching froze them."),
        ),
        migrations.RunPython(freeze_launched_studies, migrations.RunPython.noop),
    ]
