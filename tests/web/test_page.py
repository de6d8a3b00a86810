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

    tab.slide("LR_t", 0.75)  # about 1,000, and deterrence begins at 206
    tab.expect_drawn("shares", "target", "data.at(-1)[1] == 0")
    tab.expect_drawn("shares", "fixed", "data.at(-1)[1] == 100")
    tab.expect_drawn("sponsors", "selfish: fixed", "data.length == 50")
    expect(tab.status).to_contain_text("since round")

    tab.press("Pause")
    tab.press("Reset")
    expect(tab.status).to_contain_text("Round 0.")
    tab.page.wait_for_timeout(1000)  # three rounds, if it were still playing
    assert tab.round == 0


def test_the_policy_in_force_is_shown_and_a_lifted_ban_gives_it_back(open_tab):
    tab = open_tab("todays-practice")
    in_force = tab.page.get_by_text("Policy in force")
    ban = tab.page.get_by_role("switch", name="ban target")
    expect(in_force).to_have_text("Policy in force: own")
    ban.click()
    tab.expect_value("LR_t", "banned")
    expect(in_force).to_contain_text("your thresholds")
    ban.click()
    tab.expect_value("LR_t", "O'Brien-Fleming spending at 0.025")
    expect(in_force).to_have_text("Policy in force: own")
    tab.press("ban")
    expect(ban).to_be_checked()
    tab.press("own")
    expect(ban).not_to_be_checked()
    expect(tab.page.get_by_role("button", name="own", exact=True, pressed=True)).to_be_visible()


def test_a_reload_keeps_the_settings_and_the_title_follows_them(open_tab):
    tab = open_tab()
    expect(tab.page.locator(".description")).to_contain_text("Half the sponsors")
    tab.slider("Share of selfish").press("End")
    expect(tab.page.locator("h1")).to_have_text("mixed, with your changes")
    tab.press("ban")
    tab.expect_value("LR_t", "banned")
    tab.slider("LR_f").press("ArrowRight")
    tab.page.wait_for_url(re.compile("ratio.fixed=10"))
    tab.page.reload()
    for label, value in {"Share of selfish": "1", "LR_f": "10", "LR_t": "banned"}.items():
        tab.expect_value(label, value)
    expect(tab.page.locator(".board")).not_to_contain_text("Half the sponsors")


def test_a_slider_that_is_touched_while_another_scenario_loads_does_nothing(open_tab):
    tab = open_tab()
    tab.page.evaluate(
        """() => {
            const menu = document.querySelector(".scenario select");
            const slider = document.querySelector("[aria-label='Patients in fixed']");
            menu.value = "paper";
            menu.dispatchEvent(new Event("change"));
            slider.value = 20;
            slider.dispatchEvent(new Event("change"));
        }"""
    )
    expect(tab.page.locator("h1")).to_have_text("The paper's 3/7 against 6/7")
    tab.step()
    tab.expect_value("Patients in fixed", "10")
    expect(tab.message).to_be_empty()


def test_a_student_can_follow_an_experiment_and_ask_for_help(open_tab):
    tab = open_tab("paper")
    expect(tab.page.get_by_text("You are the regulator.")).to_be_visible()
    tab.press("Does a penalty pay?")
    tab.expect_drawn("shares", "target", "data.at(-1)[1] == 50")
    tab.press("Next")
    tab.expect_drawn("shares", "target", "data.at(-1)[1] == 0 && data[0][1] == 50")
    tab.press("Pause")
    expect(tab.page.locator(".downloads")).to_contain_text("will not reproduce")
    tab.press("About Loss ratio W")
    expect(tab.page.locator(".controls .help")).to_contain_text("true approvals")
    tab.press("About How the readers fare")
    expect(tab.page.locator(".panel .help")).to_contain_text("Brier score: ")
    tab.press("Glossary")
    expect(tab.page.locator("dt", has_text="LR_f")).to_be_visible()


def test_it_fits_a_phone_a_laptop_a_projector_and_paper(open_tab):
    tab = open_tab(scenario=None, size=(390, 800))
    tab.step()
    page = tab.page
    assert "scalable" not in page.locator("meta[name=viewport]").get_attribute("content")
    for width, media in (390, "screen"), (1366, "screen"), (1920, "screen"), (680, "print"):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            """width => [...document.querySelectorAll("canvas")].every(each => {
                const box = each.getBoundingClientRect();
                return box.width > 300 && box.height > 120 && box.right <= width;
            })""",
            arg=width,
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        key, chart = (page.locator(f".trials .{part}").bounding_box() for part in ("key", "chart"))
        assert key["y"] + key["height"] <= chart["y"] + 1


def test_the_command_line_reproduces_the_page_from_its_downloads(open_tab):
    tab = open_tab("pilots")
    tab.page.get_by_role("textbox", name="Seed").fill("77")
    tab.page.keyboard.press("Enter")
    tab.slide("Loss ratio", 0.5)
    tab.step(3)

    run = rs.run(tab.download("Scenario file"))
    assert (run.scenario["seed"], run.scenario["rounds"]) == (77, 3)
    assert run.scenario["stakes"]["loss_ratio"] > 4
    log = pd.read_csv(tab.download("Trial log"))
    pd.testing.assert_frame_equal(log, run.trials, check_dtype=False, check_categorical=False)
    shown = float(re.search(r"per drug: (\S+)", tab.status.inner_text())[1].replace("−", "-"))
    assert abs(shown - run.trials.regulator_utility.mean()) < 0.0051


def test_an_invalid_setting_keeps_the_last_good_state_and_tabs_are_independent(open_tab):
    other, tab = open_tab(), open_tab()
    tab.step(2)
    effect = tab.slider("Effect")
    place = effect.input_value()
    effect.fill("49")  # the fiftieth stop, which is the null
    expect(tab.message).to_contain_text("cannot be 0.5, because that is the effect of a useless")
    expect(effect).to_have_value(place)
    tab.expect_value("Effect", "0.65")
    seed = tab.page.get_by_role("textbox", name="Seed")
    seed.fill("lucky")
    seed.press("Enter")
    expect(tab.message).to_contain_text("The seed has to be a whole number")
    expect(seed).to_have_value("1")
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
