import re
import socket
import subprocess
import sys

import pandas as pd
from playwright.sync_api import expect

import regsim as rs


def test_sponsors_leave_the_target_design_while_it_plays(open_tab):
    tab = open_tab()
    tab.press("Play")
    tab.expect_drawn("shares", "target", "data.length > 2 && data.at(-1)[1] == 50")
    tab.expect_drawn("sponsors", "selfish: target", "data.length == 50")

    tab.slide(".threshold", "LR_t", 0.75)  # about 1,000, and deterrence begins at 206
    tab.expect_drawn("shares", "target", "data.at(-1)[1] == 0")
    tab.expect_drawn("shares", "fixed", "data.at(-1)[1] == 100")
    tab.expect_drawn("sponsors", "selfish: fixed", "data.length == 50")
    expect(tab.status).to_contain_text("since round")

    tab.press("Pause")
    tab.press("Reset")
    expect(tab.status).to_contain_text("Round 0.")
    tab.page.wait_for_timeout(1000)  # three rounds, if it were still playing
    assert tab.round == 0


def test_policy_buttons_and_the_ban_switch(open_tab):
    tab = open_tab()
    target = tab.page.locator(".threshold", has_text="LR_t")
    for policy, shown in {"optimal": "83.6", "ban": "banned", "uniform": "28.8"}.items():
        tab.press(policy)
        expect(target).to_contain_text(f"target: {shown}")
    target.get_by_text("ban", exact=True).click()
    expect(target).to_contain_text("target: banned")
    target.get_by_text("ban", exact=True).click()
    expect(target).to_contain_text("target: 28.8")


def test_the_command_line_reproduces_the_page_from_its_downloads(open_tab):
    tab = open_tab("pilots")
    tab.page.get_by_label("Seed").fill("77")
    tab.page.keyboard.press("Enter")
    tab.slide(".settings .v-input__slider", "Loss ratio", 0.5)
    expect(tab.page.locator(".settings")).not_to_contain_text("Loss ratio W: 2")
    tab.step(3)

    run = rs.run(tab.download("Scenario"))
    assert (run.scenario["seed"], run.scenario["rounds"]) == (77, 3)
    assert run.scenario["stakes"]["loss_ratio"] > 4
    log = pd.read_csv(tab.download("Trial log"))
    pd.testing.assert_frame_equal(log, run.trials, check_dtype=False, check_categorical=False)
    shown = float(re.search(r"per drug: (\S+)", tab.status.inner_text())[1].replace("−", "-"))
    assert abs(shown - run.trials.regulator_utility.mean()) < 0.0051


def test_an_invalid_setting_keeps_the_last_good_state_and_tabs_are_independent(open_tab):
    other, tab = open_tab(), open_tab()
    tab.step(2)
    tab.slide(".settings .v-input__slider", "Effect", 0.5)  # onto the null
    expect(tab.message).to_contain_text("null and alternative must differ")
    assert tab.round == 2
    tab.step()
    expect(tab.message).to_be_empty()
    assert other.round == 0


def test_titles_and_names_stay_text(open_tab):
    tab = open_tab(scenario=None)
    tab.step()
    expect(tab.page.locator("h1")).to_have_text("<img src=x onerror=alert(1)> <b>{{ 6 * 7 }}</b>")
    expect(tab.page.locator(".readers")).to_contain_text("<b>reader</b>")
    expect(tab.page.locator(".settings")).to_contain_text("Patients in <b>a.b</b>: 60")
    expect(tab.page.locator(".page b, .page img")).to_have_count(0)
    assert set(pd.read_csv(tab.download("Trial log")).design) == {"'=1+1"}


def refusal(program, *arguments):
    program += "; from regsim.cli import main; main()"
    command = [sys.executable, "-c", program, "serve", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    return done.stderr


def test_a_busy_port_says_what_to_do():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = refusal("pass", "--port", str(taken.getsockname()[1]))
    assert "already in use" in message
    assert "--port" in message


def test_a_missing_extra_says_what_to_install():
    assert "[web]" in refusal("import sys; sys.modules['solara'] = None", "--port", "0")
