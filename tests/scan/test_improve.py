"""`improve`: what it may see, what it may claim, and what it may overwrite."""

import csv
import json
import random
import re
from pathlib import Path

import pytest

import core
from core.cases.prompt import PromptOptions
from core.common.errors import RunIncomplete, UserError
from core.methods.messages import Reply
from core.scan.improve.candidates import Example, can_be_shown, with_examples
from core.scan.improve.split import not_shown_in, own_text, split, without_near_copies
from core.scan.improve.target import Target
from core.scan.improve.writer import rewritten
from core.scan.protocol import ScanOptions, build_scan
from tests.scan.improve_simulation import LABELS, MODELS, distinct_rows, label, prompt, rows, simulated, subject
from tests.server import Raw, Server, openai_body
from tests.test_guide import commands_of

EXAMPLE = Path(__file__).parents[2] / "guide/example"
FAKE = ("improve", EXAMPLE / "tickets.csv", "--system", EXAMPLE / "tickets.txt", "--fake", "--max-calls", 800)
CASES = 90


def gains(number, case):
    return number == 1 or case % 3 == 0


def improve(tmp_path, ask, cases=None, **settings):
    usual = {"template": prompt(0), "candidate": [prompt(1)], "max_calls": 800, "edits": "politeness,padding"}
    return core.improve(cases or rows(CASES), ask, out=tmp_path, **usual | settings)


def target_of(cases, seed=0, sample=0, **wording):
    built = build_scan(cases, ScanOptions(edits="case", seed=seed, sample=sample), PromptOptions(**wording))
    return Target(built.protocol, built.layout)


def sides(cases, template=prompt(0), **settings):  # noqa: B008
    protocol = target_of(cases, template=template, **settings).protocol
    found = split(protocol, [template], 0, 3000)
    return [{own_text(case, protocol) for case in side} for side in (found.surveyed + found.raced, found.held_out)]


def held_out_numbers():
    return {int(text.split()[1]) for text in sides(rows(CASES))[1]}


def write_rows(cases):
    with open("cases.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*cases[0]])
        writer.writeheader()
        writer.writerows(cases)
    return "cases.csv"


def test_a_search_offers_no_reuse_of_an_earlier_scan(cli):
    cli("scan", EXAMPLE / "tickets.csv", "--system", EXAMPLE / "tickets.txt", "--fake", "--edits", "typos")
    assert "--reuse" not in cli(*FAKE).err


def test_the_fake_is_improved_and_its_scans_are_ordinary_runs(cli):
    result = cli(*FAKE, "--write", "better.txt", "--html", "page.html")
    assert result.code == 0
    assert result.out.startswith("Improved: on 44 cases that the search never saw")
    assert "The winner holds the texts of 5 of your cases" in result.out
    assert "input tokens a call" in result.out
    assert "synthetic" in result.out
    assert Path("better.txt").read_text().startswith((EXAMPLE / "tickets.txt").read_text() + "\nExamples:\n")
    before, after = sorted(Path("runs").glob("*held-out*"))
    assert cli("audit", after).code == 0
    assert cli("compare", before, after).out.startswith("Improved")
    assert core.load_result(after).verdict == "inconclusive"  # it never flipped, but each kind had few cases
    assert Path("runs/searches/.gitignore").read_text() == "*\n"


def test_a_second_search_is_told_and_may_replace_only_an_unedited_output_that_is_not_in_use(cli):
    assert "earlier search" not in cli(*FAKE, "--write", "better.txt").out
    second = cli(*FAKE, "--write", "better.txt", "--seed", 1)
    assert second.code == 0
    assert "have served 1 earlier search" in second.out
    assert "up to 5.0%" in second.out
    written = Path("better.txt").read_text()
    Path("copy.txt").write_text(written)
    in_use = (*FAKE[:3], "better.txt", *FAKE[4:], "--write", "better.txt")
    refused = [cli(*in_use), cli(*FAKE, "--candidate", "better.txt", "--write", "better.txt")]
    refused.append(cli(*FAKE, "--write", "copy.txt"))
    Path("better.txt").write_text(written + "Mine.")
    refused.append(cli(*FAKE, "--write", "better.txt"))
    for result in refused:
        assert (result.code, "is not an earlier output" in result.err, "Improving" in result.err) == (2, True, False)


def test_the_guides_command(cli):
    (command,) = commands_of("improve.md")
    words = [EXAMPLE.parents[1] / word if word.startswith("guide/") else word for word in command.split()[1:]]
    assert cli(*words).code == 0
    assert Path("better.txt").exists()


@pytest.mark.parametrize(
    "wording",
    [
        {"template": "Route.\n\nPlan: {plan}\nBody: {text}\nTeam:"},
        {
            "request": {
                "system": [{"type": "text", "text": "Route."}],
                "messages": [{"role": "user", "content": "{text}"}],
            }
        },
        {"request": {"instructions": "Route.", "input": "{text}"}},
    ],
)
def test_examples_reach_the_subject_in_any_form_of_prompt(tmp_path, wording):
    with (EXAMPLE / "tickets.csv").open(encoding="utf-8") as file:
        cases = [each | {"plan": "pro"} for each in csv.DictReader(file)]
    found = core.improve(cases, provider="fake", edits="case", max_calls=800, out=tmp_path, **wording)
    assert (found.verdict, found.after.accuracy) == ("improved", 100)


def test_a_dry_run_asks_and_writes_nothing(cli):
    result = cli(*FAKE, "--dry-run", "--write", "better.txt")
    assert (result.code, list(Path().iterdir())) == (0, [])
    assert "in at most 800 calls" in result.out
    assert "the options in reverse order" in result.out
    assert re.search(r"input tokens +about [\d,]+", result.out)


def test_a_cases_side_depends_on_its_own_words_alone():
    searched, held_out = sides(rows(CASES))
    shouted = [each | {"text": f" {each['text'].upper()}!!"} for each in rows(CASES + 30)][::-1]
    other = sides(shouted + rows(10), template="Route {text}", seed=3, sample=5)
    assert searched < other[0]
    assert held_out < other[1]
    assert len(other[0]) + len(other[1]) == CASES + 30


def test_a_case_that_a_prompt_holds_is_never_scored():
    searched, held_out = sides(rows(CASES), template=f"{rows(1)[0]['text'].upper()} -> billing\n\n{{scenario}}")
    assert len(searched | held_out) == CASES - 1
    assert not any(text.startswith("ticket 0 ") for text in searched | held_out)


@pytest.mark.parametrize(
    "example",
    ["Subject: {subject}\nBody: {body}\nTeam: a", "{subject} -> a", "Ticket: {body}", "Here {shortened} is a"],
)
def test_a_prompt_shows_a_case_by_any_column_or_by_a_near_copy(example):
    draw = random.Random(0)

    def text(length):
        return " ".join("".join(draw.choices("abcdefgh", k=6)) for _ in range(length))

    cases = [{"subject": text(2), "body": text(5), "plan": "free", "label": "ab"[n % 2]} for n in range(100)]
    options = ScanOptions(edits="case", text=["subject", "body", "plan"])
    protocol = build_scan(cases, options, PromptOptions(template="{subject} {body} {plan}")).protocol
    examples = [example.format(**case, shortened=case["body"].partition(" ")[2]) for case in cases[:5]]
    candidate = "\n".join(["Most plans are free.", *examples])
    wanted = {case["body"] for case in cases[:5]}
    unshown = not_shown_in(candidate, protocol["scenarios"], protocol)
    assert {case["columns"]["body"] for case in protocol["scenarios"] if case not in unshown} == wanted
    found = split(protocol, [candidate], 0, 3000)
    kept = {case["columns"]["body"] for case in found.surveyed + found.raced + found.held_out}
    assert kept == {case["body"] for case in cases[5:]}


def test_the_search_never_sees_a_held_out_case(tmp_path):
    asked, held_out = [], held_out_numbers()

    def is_right(number, case):
        asked.append(case)
        return gains(number, case)

    found = improve(tmp_path, subject(is_right))
    proof = found.before.measurement["calls"] + found.after.measurement["calls"]
    assert (found.verdict, found.prompt) == ("improved", prompt(1))
    assert held_out.isdisjoint(asked[:-proof])
    assert held_out.issuperset(asked[-proof:])
    edits = [
        [{kind: edit.text for kind, edit in case.edits.items()} for case in scan.cases]
        for scan in (found.before, found.after)
    ]
    assert edits[0] == edits[1]
    assert {*map(len, edits[0])} == {1}


def test_a_gain_on_the_searchs_cases_alone_is_not_proved(tmp_path):
    held_out = held_out_numbers()
    found = improve(
        tmp_path, subject(lambda n, case: case % 3 > 0 or (n == 1 and case not in held_out)), write=tmp_path / "new"
    )
    assert (found.verdict, found.prompt, (tmp_path / "new").exists()) == ("not_proved", prompt(0), False)
    assert re.search(r"one of up to \d+\.\d points could have been missed", str(found).replace("\n", " "))


def test_a_gain_that_loses_a_label_is_not_improved(tmp_path):
    found = improve(tmp_path, subject(lambda n, case: (case % 4 == 0) != (n == 1)), rows(160), max_calls=1400)
    assert found.p_value < 0.001
    assert (found.verdict, found.prompt) == ("regressed", prompt(0))


def test_no_held_out_case_is_spent_if_nothing_is_better(cli):
    Path("router.py").write_text("def route(text):\n    return 'billing'\n")
    result = cli(
        "improve",
        write_rows(rows(CASES)),
        "--function",
        "router.py:route",
        "--template",
        prompt(0),
        "--candidate",
        prompt(1),
        "--json",
    )
    assert (result.code, json.loads(result.out)["verdict"]) == (1, "none_better")
    assert [path.name for path in Path("runs").iterdir() if path.is_dir()] == ["searches"]


def test_the_proof_fits_the_calls_even_if_every_case_flips(tmp_path):
    originals, made = {each["text"] for each in rows(CASES)}, []

    def route(text):
        made.append(text)
        is_original = text.partition("\n\n")[2] in originals
        return subject(lambda number, case: number == 1)(text) if is_original else "other"

    found = improve(tmp_path, route, options=[*LABELS, "other"], max_calls=700)
    assert found.after.measurement["calls"] == 6 * len(found.after.cases) == found.before.measurement["calls"]
    assert len(made) <= 700


def test_absent_replies_count_for_the_present_prompt(cli):
    held_out = held_out_numbers()

    def script(call):
        number, case = map(int, re.findall(r"\d+", call.prompt)[:2])
        if case in held_out and number == 0 and case % 3 == 0:
            return Raw(400, {"error": {"message": "Not this one."}})
        return label(case if number == 1 or case in held_out else case + 1)

    with Server(script) as server:
        model = ("--openai", "--model", "m", "--base-url", server.url, "--accept-missing", "--json")
        prompts = ("--template", prompt(0), "--candidate", prompt(1), "--edits", "case")
        result = cli("improve", write_rows(rows(CASES)), *model, *prompts)
    found = json.loads(result.out)
    assert (result.code, found["verdict"], found["before_pct"], found["after_pct"]) == (1, "not_proved", 100, 100)


def interrupted(asked, at, is_right=gains):
    def marked(number, case):
        if len(asked) == at:
            raise KeyboardInterrupt
        asked.append((number, case))
        return is_right(number, case)

    return subject(marked)


@pytest.mark.parametrize("at", [20, 80, 200, 320])  # in the survey, the race, and each scan
def test_an_interrupted_search_goes_on_and_pays_only_for_the_check(tmp_path, at):
    whole, asked = [], []
    expected = improve(tmp_path / "whole", interrupted(whole, None))
    with pytest.raises(KeyboardInterrupt):
        improve(tmp_path, interrupted(asked, at))
    found = improve(tmp_path, interrupted(asked, None), resume=True)
    assert (found.verdict, found.p_value) == ("improved", expected.p_value)
    assert len(whole) < len(asked) <= len(whole) + 40
    assert "earlier search" not in str(found)


def test_a_search_does_not_go_on_with_a_changed_subject(tmp_path):
    asked, is_changed = [], []
    route = interrupted(asked, 80, lambda number, case: gains(number, case) != bool(is_changed))
    with pytest.raises(KeyboardInterrupt):
        improve(tmp_path, route)
    asked.append(None)
    is_changed.append(True)
    with pytest.raises(RunIncomplete, match="prompts that were asked again got another decision"):
        improve(tmp_path, route, resume=True)
    assert len(asked) <= 81 + 20


def test_a_search_does_not_go_on_with_other_code(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        improve(tmp_path, interrupted([], 80))
    with pytest.raises(RunIncomplete, match="source of route have changed"):
        improve(tmp_path, interrupted([], None, lambda number, case: True), resume=True)


def test_a_winner_that_does_no_better_than_guessing_is_invalid(tmp_path):
    found = improve(tmp_path, subject(lambda number, case: number == 1 and case % 16 < 4))
    assert found.p_value < 0.05
    assert (found.verdict, found.prompt) == ("invalid", prompt(0))


def test_a_near_copy_of_an_example_is_not_scored():
    texts = ["Please refund my order 17, which came late.", "Please refund my order 18, which came late.", "Refund it."]
    protocol = target_of(
        [{"text": text, "label": label(at)} for at, text in enumerate(texts)], template=prompt(0)
    ).protocol
    example, *others = sorted(protocol["scenarios"], key=lambda case: case["row"])
    assert without_near_copies(others, [example], protocol) == others[1:]


def test_a_requests_system_message_is_improved_and_the_writer_gets_no_header_of_the_subjects(cli, monkeypatch):
    monkeypatch.setenv("TEAM", "team-secret")
    messages = [{"role": "system", "content": "Route by rule 0."}, {"role": "user", "content": "{text}"}]
    Path("body.json").write_text(json.dumps({"model": "m", "top_p": 0.5, "messages": messages}))

    def script(call):
        return subject(gains)("\n".join(message["content"] for message in call.body["messages"]))

    with Server(script) as server, Server(lambda call: "<prompt>Route by rule 1.</prompt>") as writer:
        model = ("--request", "body.json", "--openai", "--base-url", server.url, "--header", "X-Team: $TEAM")
        writing = ("--writer", "w", "--writer-url", writer.url, "--rewrites", 2, "--write", "better.json")
        result = cli("improve", write_rows(rows(CASES)), *model, *writing, "--edits", "case")
    assert result.code == 0
    messages[0]["content"] = "Route by rule 1."
    assert json.loads(Path("better.json").read_text()) == {"model": "m", "top_p": 0.5, "messages": messages}
    assert [call.body["model"] for call in writer.calls] == ["w", "w"]
    assert "team-secret" in str(server.calls[0].headers)
    assert "team-secret" not in str(writer.calls)


@pytest.mark.parametrize("form", ['{"route": {"team": "LABEL"}}', '{"decision": "LABEL", "reason": "It is so."}'])
def test_examples_have_the_form_of_the_subjects_own_replies(tmp_path, form):
    def route(text):
        case = int(re.findall(r"\d+", text)[-1])
        return form.replace("LABEL", label(case if "Examples:" in text or case % 3 == 0 else case + 1))

    found = improve(tmp_path, route, distinct_rows(CASES), candidate=[], edits="case")
    assert found.verdict == "improved"
    labels = {each["text"]: each["label"] for each in distinct_rows(CASES)}
    examples = re.findall(r"Input: (.*)\nReply: (.*)", found.prompt)
    assert len(examples) > 2
    assert [answer for _, answer in examples] == [form.replace("LABEL", labels[text]) for text, _ in examples]


def test_a_winner_whose_replies_have_another_form_is_not_improved(tmp_path):
    def route(text):
        decision = subject(gains)(text)
        return decision if "rule 1" in text else json.dumps({"decision": decision, "reason": "It is so."})

    found = improve(tmp_path, route)
    assert (found.verdict, found.prompt) == ("invalid", prompt(0))
    assert "Most lack the member decision, the member reason." in " ".join(str(found).split())


def test_a_model_that_changes_between_the_two_scans_proves_nothing(cli):
    held_out = held_out_numbers()

    def script(call):
        number, case = map(int, re.findall(r"\d+", call.prompt)[:2])
        model = "new" if number == 1 and case in held_out else "old"
        return Raw(200, openai_body(label(case if gains(number, case) else case + 1)) | {"model": model})

    with Server(script) as server:
        prompts = ("--template", prompt(0), "--candidate", prompt(1), "--edits", "case")
        result = cli("improve", write_rows(rows(CASES)), "--openai", "--model", "m", "--base-url", server.url, *prompts)
    assert result.code == 1
    assert "The model changed between the two scans" in " ".join(result.out.split())


def test_the_subject_and_the_writer_may_both_be_lambdas(tmp_path):
    found = improve(tmp_path, lambda text: subject(gains)(text), candidate=[], writer=lambda text: prompt(1))
    assert (found.verdict, found.prompt) == ("improved", prompt(1))


def test_a_prompt_shows_a_near_copy_in_a_script_without_spaces():
    texts = ["我的包裹还没有收到请帮忙查询1001。", "账号密码错误无法登录1002。"]
    cases = [{"text": text, "label": label(at)} for at, text in enumerate(texts)]
    protocol = build_scan(cases, ScanOptions(edits="padding"), PromptOptions(template=prompt(0))).protocol
    (left,) = not_shown_in("我的包裹还没有收到请帮忙查询9999", protocol["scenarios"], protocol)
    assert left["columns"]["text"] == texts[1]


def test_the_best_wording_is_joined_with_the_best_examples(tmp_path):
    cases = distinct_rows(CASES)

    def route(text):
        case = int(re.findall(r"\d+", text)[-1])
        is_right = {0: "rule 1" in text, 1: "Examples:" in text, 2: True}[case % 3]
        return label(case if is_right else case + 1)

    found = improve(tmp_path, route, cases, max_calls=1200, edits="case")
    assert found.verdict == "improved"
    assert found.prompt.startswith("Route this message by rule 1.\n\nExamples:\n\nInput: Ticket")
    assert found.prompt.endswith("End of the examples.\n\n{scenario}")


def test_a_candidate_that_differs_is_not_dropped_for_a_bad_start(tmp_path):
    first = []

    def is_right(number, case):
        if number != 1:
            return case % 3 > 0
        first.append(case)
        return len(first) > 3

    found = improve(tmp_path, subject(is_right), candidate=[*map(prompt, range(1, 8))])
    assert found.prompt == prompt(1)


def test_examples_repeat_the_last_lines_of_a_template():
    target = target_of(
        [{"text": "Hi", "label": "a"}, {"text": "Ho", "label": "b"}], template="Sort.\n\nIn: {text}\nOut:"
    )
    case = next(each for each in target.protocol["scenarios"] if each["label"] == "a")
    assert (
        with_examples(target, target.text, [Example(case, "a", None)]) == "Sort.\n\nIn: Hi\nOut: a\n\nIn: {text}\nOut:"
    )


@pytest.mark.parametrize("text", ["Fill {scenario}", "Dear {{ name }}", "${HOME}", r"a \{b}", "long " * 200])
def test_a_text_that_a_prompt_would_change_is_no_example(text):
    assert can_be_shown({"columns": {"text": '{"a": 1}'}})
    assert not can_be_shown({"columns": {"text": text}})


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply("Choose billing or sales."), "lost {text}"),
        (Reply("Choose billing: {text}"), "lost sales"),
        (Reply("<prompt>\nIs it billing or sales? {text}\n</prompt>"), "the present prompt again"),
        (Reply("Choose billing or sales: {text} {label}"), "the right answer"),
        (Reply("Choose billing or sales: {text} and", "max_tokens"), "cut off"),
    ],
)
def test_a_rewrite_that_loses_something_is_dropped(reply, why):
    target = target_of(rows(2), template="Is it billing or sales? {text}")
    assert rewritten(target, Reply("```\nSales, or billing? {text}\n```")) == "Sales, or billing? {text}"
    with pytest.raises(UserError, match=re.escape(why)):
        rewritten(target, reply)


@pytest.mark.parametrize(
    ("cases", "settings", "why"),
    [
        (rows(40), {}, r"each side needs 30\..* add about \d+"),
        (rows(CASES), {"max_calls": 100}, r"need --max-calls 6\d\d at least"),
        ([{"text": each["text"]} for each in rows(CASES)], {"options": LABELS}, "needs the right answers"),
        (rows(CASES), {"edits": "prompt", "template": "Teams:\n- billing\n- sales\n\n{text}"}, "leaves none"),
        (rows(CASES), {"template": None}, "Give the prompt to improve"),
        (rows(CASES), {"candidate": "Say {label}: {scenario}"}, "candidate 1 cannot be the template"),
    ],
)
def test_what_cannot_work_is_refused_before_a_call(tmp_path, cases, settings, why):
    with pytest.raises(UserError, match=why):
        improve(tmp_path, lambda text: pytest.fail("It was called."), cases, **settings)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_slice_of_the_simulation():
    verdicts = [simulated(MODELS["steady_by_prompt"], seed, 90, 900)[0] for seed in range(8)]
    assert verdicts.count("not_proved") >= 4  # the race nearly always has a lucky winner
    assert verdicts.count("improved") <= 1  # at a rate of 2.5%, more has a chance of 1.6%
    assert simulated(MODELS["gain"], 0)[:2] == ("improved", True)


def test_the_report_says_what_was_spent_with_the_writer_at_its_own_prices(cli):
    with Server(lambda call: Raw(200, openai_body("billing") | {"usage": {"prompt_tokens": 1000}})) as server:
        command = [*FAKE[:4], "--max-calls", 800, "--openai", "--model", "m", "--base-url", server.url, "--writer", "w"]
        command += ["--price", "m", 1, 0, "--max-cost", 100]
        assert "--price w IN OUT" in cli(*command).err
        assert not server.calls
        said = " ".join(cli(*command, "--price", "w", 1000, 0).out.split())
        rewrites = sum(call.body["model"] == "w" for call in server.calls)
        assert rewrites == 3
        assert f"This command spent {rewrites + (len(server.calls) - rewrites) / 1000:.4f}," in said


def test_examples_that_mend_a_single_case_are_not_worth_their_length(tmp_path):
    mended = []

    def route(text):
        number, case = int(re.search(r"rule (\d)", text)[1]), int(re.findall(r"\d+", text)[-1])
        is_right = (number == 1 and case % 5 > 0) or case % 3 == 0
        if "Examples:" in text and not is_right:
            mended.append(text.rpartition("examples.")[2])
            is_right = mended[-1] == mended[0]
        return label(case if is_right else case + 1)

    found = improve(tmp_path, route, distinct_rows(CASES), max_calls=1200, edits="case")
    assert mended
    assert (found.verdict, found.prompt) == ("improved", prompt(1))


def test_a_winner_may_drop_the_talk_around_its_json(tmp_path):
    def route(text):
        return ("" if "rule 1" in text else "Sure! Here it is: ") + json.dumps({"decision": subject(gains)(text)})

    assert improve(tmp_path, route).verdict == "improved"
