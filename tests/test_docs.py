"""Each page's Python examples run, in order, as a reader would paste them."""

import re

import pytest

from tests.support.servers import ROOT

PAGES = {
    page.name: code
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if (code := "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(compile(PAGES[page], page, "exec"), names)
    assert len(names) > 1


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"(?<![`\w])!?\[[^\]\n]*\]\((?!https?:|#)([\w./-]+\.\w+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
