import gettext
import re
import tomllib
from datetime import date
from html import unescape
from importlib import import_module
from pathlib import Path

import polib
import pytest
from django.apps import apps
from django.db import OperationalError
from django.test import Client
from django.urls import reverse

import evaluation
from clustering.core.figures import fonts, members
from clustering.core.figures.drawing import Drawing
from evaluation.judging.admission.entrances import public_link
from evaluation.judging.wording import Wording
from evaluation.languages import BLANK, SHIPPED
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.studies import drafting
from evaluation.studies.board import board_html
from evaluation.studies.facts import _protocol_notes
from evaluation.studies.pictures import draw_pictures, pictures_of
from evaluation.studies.sentences import all_sentences, judges_templates
from evaluation.studies.wording import in_use, read_wording, reworded, wording_file
from tagstudy.common.errors import InputError
from tests.evaluation.commands.test_launch import launched, tagstudy
from tests.support.forms import Browser
from tests.support.judging import make_study
from tests.support.studies import clusters, listed, small_protocol, stored_run, text_draft

pytestmark = pytest.mark.django_db
TRANSLATED = [language for language in SHIPPED if language != "en"]


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_sentence_is_translated_and_compiled(language):
    folder = Path(evaluation.__file__).parent / "locale" / language.replace("-h", "_H") / "LC_MESSAGES"
    written = {entry.msgid: entry.msgstr for entry in polib.pofile(folder / "django.po").translated_entries()}
    assert set(written) == set(all_sentences())
    with (folder / "django.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for english, text in written.items():
        assert compiled.pgettext("judge", english) == Wording(language).text(english) == text
        assert set(BLANK.findall(text)) == set(BLANK.findall(english))
        assert text != english or len(BLANK.sub("", english)) <= 3  # such as Jan


def test_no_judges_page_has_a_word_outside_the_translations():
    items = (judges_templates()[0].parents[1] / "jinja2").rglob("*.html")
    for path in [*judges_templates(), *items]:
        bare = re.sub(r"\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}|<kbd>Enter</kbd>", "", path.read_text("utf-8"), flags=re.S)
        read_aloud = re.findall(r'(?:alt|title|placeholder|aria-label)="([^"]*)"', bare)
        words = re.findall("[A-Za-z]+", " ".join([re.sub("<[^>]*>", "", bare), *read_aloud]))
        assert not words or path.name == "home.html", path  # an account's list of studies, which belongs to none


@pytest.mark.parametrize("design", ["paper", "topics"])
def test_the_boards_document_shows_no_english_on_any_judges_page(design):
    topics = listed(*([f"語{n}の{rank}" for rank in range(12)] for n in range(3)))
    html = board_html(drafting.create_study("Mine", topics, Protocol(design=design, language="Japanese")))
    screens = re.findall(r'<div class="screen" lang="ja" dir="ltr">(.*?)(?=</div><h3>|</div>\s*</section>)', html, re.S)
    text = re.sub(r"<[^>]*>|\{\w+\}|版 \w{8}", " ", " ".join(screens))
    assert len(screens) > 12 and set(re.findall("[A-Za-z]+", unescape(text))) <= {"ID", "EXAMPLE", "Enter"}
    assert "model-made" in html


def test_two_studies_speak_their_own_languages_and_the_researcher_reads_english(researcher_client):
    spanish, arabic = (Browser(public_link(make_study(language=code)).path) for code in ("es", "ar"))
    assert ">Acepto<" in spanish.html and '<html lang="ar" dir="rtl">' in arabic.html
    for headings in (["Instrucciones", "التعليمات"], ["Lote 1", "الدفعة 1"], ["Gracias", "شكرًا لك"]):
        assert [spanish.press().heading, arabic.press().heading] == headings
    assert "Set up a study" in researcher_client.get(reverse("studies:list"), headers={"Accept-Language": "es"}).text


def test_pages_without_a_study_keep_the_judges_language(monkeypatch):
    assert "Ce lien ne" in Client().get(reverse("judging:enter", args=["x"]), headers={"Accept-Language": "fr"}).text
    judge = Browser(public_link(make_study(language="de")).path).press().press()

    def fail(token):
        raise OperationalError

    monkeypatch.setattr("evaluation.judging.views.visit.judge_of", fail)
    assert judge.press().heading == "Bitte versuchen Sie es erneut"


def test_tags_and_the_researchers_own_texts_stay_as_written():
    topics = listed(*(["Close", "Right", "Start", *(f"w{n}{rank}" for rank in range(9))] for n in range(3)))
    study = drafting.create_study("Mine", topics, Protocol(design="topics", language="es", title="Monday"))
    judge = Browser(drafting.launch(study).path)
    assert judge.heading == "Monday"  # which Django's own catalogue knows
    assert re.search(r'<div translate="no"[^>]*>((?!</div>).)*<bdi>Right</bdi>', judge.press().press().html, re.S)


def test_a_researcher_rewords_a_sentence_which_stays_text_and_stays_with_its_language(researcher_client, researcher):
    study = text_draft(researcher, language="es")
    url, before = reverse("studies:language", args=[study.pk]), study.protocol
    page = researcher_client.get(url)
    assert "model-made" in page.text
    shown = {field.name: field.value() for field in page.context["form"] if field.name != "file"}
    name = {english: name for name, english in page.context["form"].english.items()}
    assert "Write {number} in it" in researcher_client.post(url, shown | {name["Batch {number}"]: "Tanda"}).text
    assert "was changed" in researcher_client.post(url, shown | {"language": "fr"}).text
    typed = {name["I agree"]: '<b>"Vale"</b>', name[before.consent]: "Uno\r\n\r\n<Dos>"}
    assert researcher_client.post(url, shown | typed).status_code == 302
    study.refresh_from_db()
    assert study.protocol.wording == {"es": {"I agree": '<b>"Vale"</b>', before.consent: "Uno\n\n<Dos>"}}
    assert len({each.consent_version for each in (study.protocol, before, Protocol())}) == 3
    assert in_use(study.protocol.changed({"language": "fr"}))["I agree"] == "J’accepte"
    html = Browser(drafting.launch(study).path).html
    assert "&lt;b&gt;&quot;Vale&quot;&lt;/b&gt;" in html and "<p>&lt;Dos&gt;</p>" in html
    assert "Spanish, in a model-made translation. We worded 2 sentences" in " ".join(_protocol_notes(study.protocol))
    assert "froze" in researcher_client.post(url, shown).text
    assert tomllib.loads(researcher_client.get(url + "?file").text) == in_use(study.protocol)


def test_a_language_is_added_by_a_file_and_only_when_whole(tmp_path):
    clusters().write_csv(table := tmp_path / "c.csv")
    file = tmp_path / "he.toml"
    assert tagstudy("wording", "he", "--out", file).exit_code == 0
    assert "exists" in tagstudy("wording", "he", "--out", file).stderr
    refused = tagstudy("launch", table, "--language", "he", "--wording", file)
    assert "your wording lacks" in refused.stderr and not Study.objects.exists()
    whole = {english: f"א {english}" for english in tomllib.loads(file.read_text("utf-8"))}
    file.write_text(wording_file(in_use(reworded(Protocol(language="he"), whole))), "utf-8-sig", newline="\r\n")
    html = Browser(public_link(launched(table, "--language", "he", "--wording", file)).path).html
    assert '<html lang="he" dir="rtl">' in html and ">א I agree<" in html
    assert "model-made" in tagstudy("launch", table, "--language", "pt_BR").stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no sentence"),
        (b"I agree = Vale", "not TOML"),
        (b'"I agre" = "Vale"', "No judge's page has"),
        (b'"I agree" = 1', "no text"),
        (b'"I agree" = "{name}"', "blanks"),
    ],
)
def test_a_bad_file_of_wording_names_its_fault(content, cause):
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        read_wording(content, "mine.toml")


def test_days_and_regional_forms():
    days = [Wording(code).day(date(2031, 6, 30)) for code in ("es", "ja", "qu")]
    assert days == ["30 de junio de 2031", "2031年6月30日", "2031-06-30"]
    assert Wording("pt-br").text("I agree") == "Concordo"


def test_pictures_follow_the_language_and_need_its_font(monkeypatch):
    written = set()

    def picture(drawing):
        for axes in drawing.figure().axes:
            ticks = axes.get_xticklabels() if axes.axison else ()
            written.update(each.get_text() for each in (*axes.texts, axes.xaxis.label, axes.yaxis.label, *ticks))
        return b"png"

    monkeypatch.setattr(Drawing, "picture", picture)
    study = drafting.create_study("Mine", stored_run(None), small_protocol())
    draw_pictures(study)
    assert members.PEAKS in written and pictures_of(study)
    written.clear()
    drafting.revise(study, study.protocol.changed({"language": "zh"}))
    assert not pictures_of(study)
    draw_pictures(study)
    assert {"1月", "一年中的时间"} < written and not re.search("[A-Za-z]", "".join(written))
    monkeypatch.setattr(fonts, "family_with", lambda letter: None)
    assert "Install Noto Sans CJK" in drafting.problems(study)[0]


@pytest.mark.parametrize("launched_by", ["this release", "an earlier one"])
def test_an_upgrade_does_not_reword_a_launched_study(researcher_client, researcher, monkeypatch, launched_by):
    study = text_draft(researcher, language="es", wording={"es": {"Start": "Vamos"}})
    link = drafting.launch(study).path
    if launched_by == "an earlier one":
        Study.objects.update(frozen_wording={})
        import_module("evaluation.migrations.0009_frozen_wording").freeze_launched_studies(apps, None)
    monkeypatch.setattr("evaluation.judging.wording.shipped", lambda language, english: "REWORDED")
    judge = Browser(link)
    pages = [judge.html, judge.press().html, judge.press().html]
    pages += [
        researcher_client.get(reverse(f"studies:{name}", args=[study.pk])).text for name in ("preview", "language")
    ]
    pages.append(researcher_client.get(reverse("studies:language", args=[study.pk]) + "?file").text)
    assert ">Acepto<" in pages[0] and ">Vamos<" in pages[1] and not any("REWORDED" in page for page in pages)
    assert "REWORDED" in Browser(drafting.launch(text_draft(researcher, language="es")).path).html
