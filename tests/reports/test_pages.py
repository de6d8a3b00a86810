import base64
import tomllib
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import regsim as rs
from regsim.views.headings import heading
from regsim.views.markup import TEMPLATES
from regsim.views.results import result_view
from regsim.views.sections import Section

ROOM, LOSS = "designs.target.max_n", "stakes.loss_ratio"
MARKUP = '<script>alert("x")</script> & $\\oops$'


class Page(HTMLParser):
    """What a browser would make of a report."""

    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.texts = path.read_text(encoding="utf-8"), [], []
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.tags[-1][0], data.strip()))

    def text_of(self, tag):
        return [text for inside, text in self.texts if inside == tag]

    @property
    def links(self):
        return [at[name] for _, at in self.tags for name in ("src", "srcset", "href") if name in at]

    @property
    def pictures(self):
        """For each, the texts that are drawn in it."""
        sources = (at["src"].partition(",")[2] for tag, at in self.tags if tag == "img")
        images = (ElementTree.fromstring(base64.b64decode(source)) for source in sources)
        return [[text.text for text in image.iterfind(".//{*}text")] for image in images]


def short(name, changes=None):
    return rs.read_scenario(name, {"rounds": 6} | (changes or {}))


def sweep(scenario, vary, out, exact=True):
    rs.sweep(scenario, vary, exact=exact, out=out, workers=1, progress=False)
    return Page(rs.report(out))


@pytest.mark.parametrize(
    ("play", "scenario", "figures"),
    [
        (rs.run, short("shopping"), 2),
        (rs.run, short("mixed", {"readers": [], "rounds": 1}), 1),
        (rs.compare, short("wrong-control"), 1),
    ],
    ids=["two regulators", "one round and no readers", "a comparison with a truth"],
)
def test_a_page_has_findings_figures_tables_and_the_scenario(play, scenario, figures, tmp_path):
    play(scenario, tmp_path / "out", progress=False)
    page, findings = Page(rs.report(tmp_path / "out")), rs.load(tmp_path / "out").findings
    assert page.text_of("p")[: len(findings)] == findings != []
    assert len(page.pictures) == figures
    assert "utility per drug" in " ".join(page.pictures[0])
    assert {"utility", "W", "false approval"} <= set(page.text_of("dt"))
    assert "tailored" not in page.text_of("dt")
    assert "false approvals" in page.text_of("th")
    assert rs.read_scenario(tomllib.loads(*page.text_of("pre"))) == scenario
    assert all(link.startswith("data:") for link in page.links)
    assert "url(" not in page.source
    assert "@import" not in page.source


def test_names_stay_text(tmp_path):
    changes = {"title": MARKUP, "regulators.0.name": MARKUP, "readers.0.name": MARKUP}
    run = rs.run(short("shopping", changes), progress=False)
    page = Page(rs.report(run, tmp_path / "page.html"))
    assert "script" not in [tag for tag, _ in page.tags]
    assert page.text_of("title") == page.text_of("h1") == [MARKUP]
    assert MARKUP in page.text_of("td")


def test_the_heading_says_what_was_changed_and_the_folder_keeps_the_title(tmp_path):
    scenario = short("alpha-limit", {"stakes.max_alpha": None, "regulators.0.name": MARKUP})
    page = sweep(scenario, {LOSS: [1, 2]}, tmp_path / "out")
    changed = f"rounds = 6, stakes.max_alpha, regulators.0.name = {MARKUP}"
    assert page.text_of("h1") == [f"A limit on type I error (changed: {changed}; varied: {LOSS})"]
    assert rs.load(tmp_path / "out").scenario["title"] == "A limit on type I error"


def test_a_heading_counts_the_changes_that_it_has_no_room_for():
    changes = dict.fromkeys("abcdef", 1)
    assert heading("T", changes) == "T (changed: a = 1, b = 1, c = 1, d = 1, and 2 more)"
    assert heading("T", {"a.n": 1, "ab": 2}, ["a"]) == "T (changed: ab = 2; varied: a)"
    assert heading("T", {"a": "x" * 500}) == "T (changed: a = …)"


def test_a_heading_may_fold_at_its_dots_and_stays_text():
    html = TEMPLATES.get_template("section.html").render(section=Section("", [{"<b>.n": "1"}]))
    assert "&lt;b&gt;.<wbr>n" in html


def test_a_simulated_sweep_over_words_shows_each_value_with_errors(tmp_path):
    vary = {"sponsors.0.learns_from": ["record", "peers"]}
    page = sweep(short("mixed"), vary, tmp_path / "out", exact=False)
    assert {"record, peers", "record", "peers"} <= set(page.text_of("td"))
    assert ["two standard errors" in text for text in page.text_of("figcaption")] == [True, True]


def test_a_third_key_gets_a_map_for_each_value(tmp_path):
    vary = {ROOM: [80, 100], "designs.fixed.n": [20, 30], "stakes.max_alpha": [None, 0.01]}
    page = sweep("mixed", vary, tmp_path / "out")
    titles = [text for text in page.pictures[0] if text.startswith("stakes.max_alpha")]
    assert titles == ["stakes.max_alpha = null"] * 2 + ["stakes.max_alpha = 0.01"] * 2


def test_a_long_sweep_shows_every_row_and_says_which_panels_it_leaves_out(tmp_path):
    page = sweep(
        "mixed",
        {ROOM: list(range(61, 66)), LOSS: [1, 2, 3, 4], "seed": [1, 2, 3, 4]},
        tmp_path / "out",
    )
    assert sum(tag == "tr" for tag, _ in page.tags) == (1 + 3) + (1 + 80)
    assert "12 of the 16 settings" in page.text_of("figcaption")[-1]
    assert "points.parquet" in result_view(rs.load(tmp_path / "out"))[0].sentences[0]


def findings(vary, tmp_path):
    rs.sweep("mixed", vary, exact=True, out=tmp_path / "out", workers=1, progress=False)
    return rs.load(tmp_path / "out").findings


def test_a_key_that_cannot_matter_has_no_best_value(tmp_path):
    ban, _, idle = findings({"rounds": [10, 20], ROOM: [70, 150]}, tmp_path)
    assert ban.endswith(f"where {ROOM} is 70.")
    assert "rounds" not in ban
    assert idle == "Varying rounds changes no policy's utility."


def test_the_finding_says_where_the_ban_loses(tmp_path):
    sizes = [2, 3, 10, 60]
    solved = {n: rs.solve(rs.read_scenario("mixed", {"designs.fixed.n": n})) for n in sizes}
    assert [n for n in sizes if solved[n].verdict.ban.value < 0] == [2, 3, 10]
    ban, *_ = findings({"designs.fixed.n": sizes}, tmp_path)
    assert ban.endswith("It loses where designs.fixed.n is 2 to 10.")


def test_a_comparison_shows_its_schedules(tmp_path):
    small = {"schedules": True, "designs.fixed.n": 6, ROOM: 12, "endpoint.alternative": 0.8}
    rs.compare(short("mixed", small), tmp_path / "out", progress=False)
    page = Page(rs.report(tmp_path / "out"))
    assert {"blind", "tailored", "patients at the stop"} <= set(page.pictures[1])
    assert "The tailored schedule (p is one-sided and nominal)" in page.text_of("h2")
    assert "cannot win" in page.text_of("td")
    assert {"blind", "schedule"} <= set(page.text_of("dt"))


def test_the_open_game_shows_its_effects_and_sizes(tmp_path):
    run = rs.run(short("phase-three", {"readers": []}), progress=False)
    page = Page(rs.report(run, tmp_path / "page.html"))
    _, choices, effects = page.pictures
    assert {"target, n = 800", "no trial"} <= set(choices)
    assert {"approved", "worthwhile: 0.1"} <= set(effects)
    assert "profit" in page.text_of("th")
    assert "A higher effect is better." in page.text_of("p")
    assert any("van Zwet" in text for text in page.text_of("p"))


@pytest.mark.parametrize(("losses", "drawn"), [([2, 3], True), ([3], False)])
def test_failed_points_are_reported(losses, drawn, tmp_path, monkeypatch):
    def payoff(self, stakes):
        if stakes.loss_ratio == 3:
            raise ValueError("<no payoff>")
        return rs.Payoff(1, 1)

    monkeypatch.setattr(rs.Selfish, "payoff", payoff)
    page = sweep("mixed", {ROOM: [80, 100], LOSS: losses}, tmp_path / "out")
    assert any("2 points failed" in text and "<no payoff>" in text for text in page.text_of("p"))
    assert bool(page.pictures) == drawn


def test_an_assessment_opens_with_its_verdicts(tmp_path):
    scenario = short("mixed", {"regulators.0.policy": {"fixed": 8, "target": 80}})
    found = rs.assess({"n": 60, "successes": 38}, scenario=scenario)
    page = Page(rs.report(found, tmp_path / "page.html"))
    ratio, fixed, target = page.text_of("p")[:3]
    assert f"the alternative by a factor of {1.3**38 * 0.7**22:.4g}" in ratio
    assert "regulator approves under the design fixed" in fixed
    assert "does not approve under the design target" in target
    assert len(page.pictures) == 1
    assert tomllib.loads(*page.text_of("pre"))["endpoint"]["alternative"] == 0.65


def test_a_named_page_is_replaced_only_with_force(tmp_path):
    found = rs.assess({"n": 60, "successes": 20}, scenario="mixed")
    (path := tmp_path / "page.html").write_text("mine")
    with pytest.raises(rs.InputError, match="already exists"):
        rs.report(found, path)
    assert path.read_text() == "mine"
    assert "favour the null" in Page(rs.report(found, path, force=True)).text_of("p")[0]


def test_a_report_replaces_its_own_page_but_not_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rs.run(short("mixed"), "~draft")
    page = rs.report("~draft")
    assert rs.report("~draft") == page
    page.write_text("mine")
    with pytest.raises(rs.InputError, match="already exists"):
        rs.report("~draft")
    assert page.read_text() == "mine"


def test_a_bare_table_is_not_reported():
    with pytest.raises(rs.InputError, match="not a DataFrame"):
        rs.report(rs.compare(short("mixed")))


@pytest.mark.parametrize(
    ("data", "arguments", "phrases"),
    [
        (
            "indo_rct",
            {"outcome": "pancreatitis", "arm": "arm", "treated": "indomethacin"}
            | {"design": rs.Target(max_n=900, looks=[400, 602]), "threshold": {"p": 0.005}},
            ["pancreatitis", "(placebo) 52 of 307", "after 400, 602 and 900", "p_design is the"],
        ),
        (
            "magnesium",
            {"counts": ["deaths_treated", "n_treated", "deaths_control", "n_control"]},
            ["from Morton to ISIS-4", "Capital is what", "bettor is convinced when"],
        ),
    ],
)
def test_an_assessment_stands_alone(tmp_path, data, arguments, phrases):
    found = rs.assess(data, rs.Rates(null=0.1, alternative=0.05), **arguments)
    text = " ".join(Page(rs.report(found, tmp_path / "page.html")).text_of("p"))
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_spending_rule_is_drawn_look_by_look():
    design, endpoint = rs.Target(max_n=300, looks=3), rs.Normal(null=0, alternative=0.3, sd=1)
    rule = rs.Spending(alpha=0.025, spending="obrien-fleming")
    (panel,) = rs.plots.evidence(rs.assess({"n": 100, "mean": 0.1}, endpoint, design, rule)).axes
    (marks,) = (line for line in panel.lines if len(line.get_xdata()) == 3)
    n, z = design.schedule(), rs.evaluate(design, endpoint, rule).critical
    assert marks.get_ydata() == pytest.approx(0.3 * z * n**0.5 - 0.045 * n)
    assert marks.get_linestyle() == "None"
