from nlprepro.common.runs.figures import new_figure
from nlprepro.common.runs.report import (
    Bullets,
    Facts,
    Headline,
    Plot,
    Section,
    Table,
    write_report,
)


def page_of(tmp_path, sections, title="Title"):
    write_report(tmp_path / "report.html", title, title, sections)
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_markup_stays_text_in_every_place(tmp_path):
    text = "<script>한글\x1b\udc80"
    blocks = [
        text,
        Table([text], [[text]], text),
        Plot(new_figure()[0], text),
        Bullets([text]),
        Headline({text: text}),
        Facts(text, {text: text}),
    ]
    page = page_of(tmp_path, [Section(text, blocks)], text)
    assert "<script" not in page
    assert page.count("&lt;script&gt;한글\\x1b\\udc80") == 16
    assert page.count("<svg") == 1


def test_tables_mark_rows_numbers_and_gaps(tmp_path):
    table = Table(["Model", "F1"], [["ours", 0], ["theirs", None]], numeric=[1], muted=[1])
    page = page_of(tmp_path, [Section("Scores", [table]), Section("Nothing here", [])])
    assert '<tr><td>ours</td><td class="number">0</td></tr>' in page
    assert '<tr class="muted"><td>theirs</td><td class="number">–</td></tr>' in page
    assert "Nothing here" not in page
