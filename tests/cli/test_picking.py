import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sourcepick as sp
from sourcepick.cli.app import app

PICK = "pick gains max_episode_steps=60 --env CartPole-v1 --loader race_gains:load --episodes 8"


@pytest.fixture(autouse=True)
def gains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("race_gains.py").write_text(
        "def load(path):\n    gain = float(path.read_text())\n"
        "    return lambda seen: int(gain * (seen[2] + seen[3]) > 0)\n"
    )
    Path("gains").mkdir()
    for name, text in {"good.txt": "1", "backwards.txt": "-1", "idle.txt": "0", "notes.md": "hello"}.items():
        Path("gains", name).write_text(text)


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_a_folder_is_raced_and_the_winner_handed_over():
    result = json.loads(run(f"{PICK} --save-policy best.txt --plot race.svg --history races --json"))
    assert (result["source"], result["ranking"][0]["observed"]) == ("good", 60)
    assert list(result["set_aside"]) == ["notes.md"]
    assert Path("best.txt").read_text() == "1"
    assert "backwards" in Path("race.svg").read_text()
    Path("gains/good.txt").write_text("-2")
    run(f"{PICK} --history races")
    assert sp.read_table("races").transfers.query("source == 'good'")["benefit"].max() < 30


def test_outputs_may_be_written_again_beside_the_policies_and_the_history():
    for _ in range(2):
        run(f"{PICK} --history races --plot gains/race.svg --save-policy races/best.txt")
    assert Path("races/best.txt").read_text() == "1"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save-policy gains/idle.txt", "being read"),
        ("--plot race.xyz", "format"),
        ("lenght=2", "Did you mean 'length'"),
    ],
)
def test_mistakes_are_refused_before_any_episode(options, message):
    with pytest.raises(sp.InputError, match=message):
        run(f"{PICK} --history races {options}")
    assert not Path("races").exists()


def test_a_study_brings_its_policies_family_and_prior(undisturbed):
    result = json.loads(run(f"pick {undisturbed.folder} goal=3.1 --episodes 4 --json"))
    assert result["source"] == "goal=3"


def test_trials_are_asked_for_and_told_one_command_at_a_time():
    Path("guesses.csv").write_text("source,estimate\nhop,1\nwalk,2\ntrot,3\n")
    result = json.loads(
        run(
            "race start r.race walk,trot,hop slope=3 --episodes 5 --history races --estimates guesses.csv --json"
        )
    )
    assert result["trial"]["source"] == "trot"
    while trial := result["trial"]:
        assert json.loads(run("race ask r.race --json"))["trial"] == trial
        with pytest.raises(sp.InputError, match="is waiting"):
            run(f"race tell r.race {trial['number'] - 1} 0")
        value = {"walk": -1.5, "trot": -4, "hop": -9}[trial["source"]]
        result = json.loads(run(f"race tell r.race {trial['number']} {value} --json"))
    assert (result["source"], result["episodes"]) == ("walk", 5)
    assert run("race result r.race").startswith("Pick walk")
    assert run("race ask r.race --episodes 6").startswith("Trial 6 of at most 6")
    assert sp.read_table("races").tasks["slope"].iloc[0] == 3
    with pytest.raises(sp.InputError, match="not a race"):
        run("race start guesses.csv a,b")


def test_files_may_be_listed_as_a_shell_does():
    Path("gains/idle.txt").rename("gains/gain=0.txt")
    Path("max_episode_steps=60").mkdir()
    listed = PICK.replace("gains", "gains/gain=0.txt gains/good.txt gains/notes.md", 1)
    result = json.loads(run(f"{listed} --json"))
    assert [row["source"] for row in result["ranking"]] == ["good", "gain=0"]
    assert (result["ranking"][0]["observed"], list(result["set_aside"])) == (60, ["notes.md"])
    race = sp.Race(Path("gains").glob("[bg][ao][co]*"), loader="race_gains:load")
    assert race.ask().source in ("good", "backwards")


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("race start a.race walk, trot hop", "as in walk,trot,hop"),
        (PICK.replace("race_gains", "./race_gains.py"), "'race_gains:load'"),
        (PICK.replace("CartPole-v1", "ferry.Ferry"), "module:factory"),
    ],
)
def test_a_slip_is_answered_with_what_to_type(line, remedy):
    with pytest.raises(sp.InputError, match=remedy):
        run(line)


def test_a_list_of_names_may_be_longer_than_a_files_name():
    names = ",".join(f"gait{number}" for number in range(80))
    assert "play gait" in run(f"race start many.race {names}")
